package spec

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const schemaFile = "../../schemas/spec.schema.json"

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// A shapeSchema is the part of a JSON Schema that says which keys and words go where.
type shapeSchema struct {
	Ref         string `json:"$ref"`
	AnyOf       []shapeSchema
	Enum        []string
	Properties  map[string]shapeSchema
	Additional  json.RawMessage `json:"additionalProperties"`
	Definitions map[string]shapeSchema
}

// walk visits every part of the schema, with the keys that lead to it.
func (root shapeSchema) walk(s shapeSchema, path []string, visit func([]string, shapeSchema)) {
	if s.AnyOf != nil {
		s = s.AnyOf[1] // a lone item, in place of a list
	}
	if s.Ref != "" {
		s = root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
	}
	visit(path, s)
	for key, child := range s.Properties {
		root.walk(child, append(slices.Clip(path), key), visit)
	}
	var child shapeSchema
	if s.Properties == nil && json.Unmarshal(s.Additional, &child) == nil {
		root.walk(child, append(slices.Clip(path), "x"), visit)
	}
}

// refusal returns what Parse says of a spec that has only this value, at this path.
func refusal(path []string, value string) string {
	for _, key := range slices.Backward(path) {
		value = "{" + key + ": " + value + "}"
	}
	if _, err := Parse([]byte("{name: default, " + value[1:])); err != nil {
		return err.Error()
	}
	return ""
}

// Parse lists the keys or words that it knows when it meets a strange one.
func TestTheSchemaAndTheManualHaveTheParsersKeys(t *testing.T) {
	var root shapeSchema
	if err := json.Unmarshal([]byte(readFile(t, schemaFile)), &root); err != nil {
		t.Fatal(err)
	}
	manual := readFile(t, "../../docs/spec.md")
	root.walk(root, nil, func(path []string, s shapeSchema) {
		where := strings.Join(path, ".")
		if s.Properties != nil {
			_, known, _ := strings.Cut(refusal(path, "{qqqqqqqq: 1}"), "out of: ")
			equal(t, "keys of "+where, slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(strings.SplitSeq(known, ", ")))
		}
		for key := range s.Properties {
			if !strings.Contains(manual, "`"+key+"`") {
				t.Errorf("the manual lacks the key %s of %s", key, where)
			}
		}
		if s.Enum != nil {
			_, known, _ := strings.Cut(refusal(path, "qqqqqqqq"), "one of [")
			known, _, _ = strings.Cut(known, "]")
			words := slices.DeleteFunc(slices.Clone(s.Enum), func(w string) bool { return strings.HasPrefix(w, "list<") })
			equal(t, "words of "+where, slices.Sorted(slices.Values(words)), slices.Sorted(strings.FieldsSeq(known)))
		}
	})
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(schemaFile)
	if err != nil {
		t.Fatal(err)
	}
	manual := readFile(t, "../../docs/spec.md") + readFile(t, "../../docs/scheduling.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1)
	if len(examples) == 0 {
		t.Fatal("no examples")
	}
	for _, example := range examples {
		source := example[1]
		if !strings.Contains("\n"+source, "\nname:") {
			source = "name: default\n" + source
		}
		if _, err := Parse([]byte(source)); err != nil {
			t.Errorf("%v, in\n%s", err, source)
		}
		var document any
		if err := yaml.Unmarshal([]byte(source), &document); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(document); err != nil {
			t.Errorf("%v, in\n%s", err, source)
		}
	}
}
