package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/invopop/jsonschema"

	"trawl/internal/control"
)

// The parts of OpenAPI 3.1 that the routes need.
type (
	document struct {
		OpenAPI    string                              `json:"openapi"`
		Info       map[string]string                   `json:"info"`
		Security   []map[string][]string               `json:"security"`
		Paths      map[string]map[string]*operationDoc `json:"paths"`
		Components components                          `json:"components"`
	}
	components struct {
		Schemas         jsonschema.Definitions       `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	operationDoc struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Parameters  []parameter        `json:"parameters,omitempty"`
		RequestBody *payload           `json:"requestBody,omitempty"`
		Responses   map[string]payload `json:"responses"`
	}
	parameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required,omitempty"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema,omitempty"`
	}
)

// OpenAPI returns the description of every operation.
var OpenAPI = sync.OnceValues(func() ([]byte, error) {
	doc := document{
		OpenAPI:  "3.1.0",
		Info:     map[string]string{"title": "trawl", "version": "1"},
		Security: []map[string][]string{{"token": {}}, {}},
		Paths:    map[string]map[string]*operationDoc{},
		Components: components{
			Schemas:         jsonschema.Definitions{},
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}},
		},
	}
	for _, rt := range routes {
		if doc.Paths[rt.path] == nil {
			doc.Paths[rt.path] = map[string]*operationDoc{}
		}
		doc.Paths[rt.path][strings.ToLower(rt.method)] = doc.describe(rt)
	}
	text, err := json.MarshalIndent(doc, "", " ")
	return []byte(strings.ReplaceAll(string(text), `"#/$defs/`, `"#/components/schemas/`) + "\n"), err
})

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	text, err := OpenAPI()
	if err != nil {
		fail(w, err)
		return
	}
	w.Header().Set("Content-Type", mediaJSON)
	_, _ = w.Write(text) // the caller has gone
}

var answerForms = map[string]string{mediaJSON: "The answer.", mediaLines: "One such value on each line.", mediaBytes: "A file."}

func (d *document) describe(rt *route) *operationDoc {
	op := &operationDoc{ID: rt.id(), Summary: rt.summary, Responses: map[string]payload{
		"200":     {answerForms[rt.media], map[string]media{rt.media: {d.schema(rt.out)}}},
		"default": {"What went wrong.", map[string]media{mediaJSON: {d.schema(reflect.TypeFor[control.Error]())}}},
	}}
	in := (&jsonschema.Reflector{Anonymous: true, DoNotReference: true}).ReflectFromType(rt.in)
	body := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema}
	for name, schema := range in.Properties.FromOldest() {
		switch required := slices.Contains(in.Required, name); {
		case strings.Contains(rt.path, "{"+name+"}"):
			op.Parameters = append(op.Parameters, parameter{name, "path", true, schema})
		case !rt.takesJSON():
			op.Parameters = append(op.Parameters, parameter{name, "query", required, schema})
		default:
			if body.Properties.Set(name, schema); required {
				body.Required = append(body.Required, name)
			}
		}
	}
	if rt.upload {
		op.RequestBody = &payload{"A file.", map[string]media{mediaBytes: {}}}
	} else if body.Properties.Len() > 0 {
		op.RequestBody = &payload{"The arguments.", map[string]media{mediaJSON: {body}}}
	}
	return op
}

// id names an operation for generated clients: GET /v1/crawls/{crawl}/page/body is get_crawl_page_body.
func (rt *route) id() string {
	return strings.ToLower(rt.method) + strings.NewReplacer("/v1", "", "s/{crawl}", "", "s/{topic}", "", "/", "_").Replace(rt.path)
}

// schema describes an answer, and adds the types that it names to the components.
func (d *document) schema(t reflect.Type) *jsonschema.Schema {
	if t == nil {
		return nil
	}
	s := (&jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, Namer: schemaName}).ReflectFromType(t)
	maps.Copy(d.Components.Schemas, s.Definitions)
	s.Version, s.Definitions = "", nil
	return s
}

// schemaName keeps the types of different packages apart.
func schemaName(t reflect.Type) string {
	if pkg := path.Base(t.PkgPath()); t.Name() != "" && pkg != "control" {
		return pkg + "." + t.Name()
	}
	return ""
}
