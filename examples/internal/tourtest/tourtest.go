// Package tourtest runs an example in a test.
package tourtest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"trawl/examples/internal/tour"
	"trawl/internal/cli"
	"trawl/internal/trawltest"
)

// patience bounds an example, far above what a loaded machine needs.
const patience = 4 * time.Minute

// Main is for TestMain.
func Main(m *testing.M) {
	tour.ActAsTrawl()
	trawltest.Main(m, cli.Main)
}

// A Transcript is all that an example printed.
type Transcript struct {
	t    *testing.T
	Text string
}

// Run takes an example's steps on an installation, and fails the test if one fails.
func Run(t *testing.T, tr *trawltest.Trawl, steps func(*tour.Tour)) Transcript {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var out strings.Builder
	env := slices.Concat([]string{"TRAWL_KAFKA=", "TRAWL_CASSANDRA=", "TRAWL_DATA=", "GORACE=atexit_sleep_ms=0"}, tr.Env)
	example := tour.New(ctx, tr.Dir, env, &out)
	defer example.Close()
	steps(example)
	t.Log(out.String())
	if err := example.Err(); err != nil {
		t.Fatal(err)
	}
	return Transcript{t, out.String()}
}

// Of returns what each command that starts with these words printed.
func (s Transcript) Of(command string) (outputs []string) {
	s.t.Helper()
	for _, rest := range strings.Split(s.Text, "\n$ "+command)[1:] {
		_, output, _ := strings.Cut(rest, "\n")
		output, _, _ = strings.Cut(output, "\n$ ")
		output, _, _ = strings.Cut(output, "\n# ")
		outputs = append(outputs, output)
	}
	if len(outputs) == 0 {
		s.t.Fatalf("the example did not run %s", command)
	}
	return outputs
}

// Contains fails the test unless text holds each of the parts.
func Contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
