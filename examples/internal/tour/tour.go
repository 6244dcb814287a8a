// Package tour is what the examples share: it serves their sample sites, and runs commands as you would, printing each.
package tour

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"trawl/internal/cli"
)

// asTrawl makes an example's own program act as trawl, so that nothing has to be installed.
const asTrawl = "EXAMPLE_AS_TRAWL"

// A Tour is one run of an example. After its first failure its steps do nothing, and Err says why.
type Tour struct {
	ctx     context.Context
	dir     string    // the working folder, which also holds an embedded store
	env     []string  // added to the environment of each command
	out     io.Writer // the transcript
	err     error
	servers []*httptest.Server
	origins []string // pairs of a real origin and the sample that stands in for it
}

// New returns a tour whose commands are stopped when ctx ends.
func New(ctx context.Context, dir string, env []string, out io.Writer) *Tour {
	return &Tour{ctx: ctx, dir: dir, env: env, out: out}
}

// ActAsTrawl does not return in a process that a tour started as trawl.
func ActAsTrawl() {
	if os.Getenv(asTrawl) != "" {
		os.Exit(cli.Main())
	}
}

// Main is the whole of an example's main function.
func Main(name string, steps func(*Tour)) {
	ActAsTrawl()
	stay := flag.Bool("stay", false, "keep the sample sites up afterwards, until Ctrl-C")
	flag.Parse()
	if err := run(name, steps, *stay); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
}

func run(name string, steps func(*Tour), stay bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "trawl-"+name+"-")
	if err != nil {
		return err
	}
	// A store of its own, whatever the environment names, keeps the example away from real crawls.
	namespace := "example_" + name + "_" + strings.ToLower(rand.Text()[:6])
	t := New(ctx, dir, []string{"TRAWL_DATA=", "TRAWL_NAMESPACE=" + namespace}, os.Stdout)
	defer t.Close()
	if steps(t); t.err != nil {
		return t.err
	}
	if t.Kafka() != nil {
		t.Say("The crawl is in the namespace %s.", namespace)
	}
	t.Say("The files are in %s", dir)
	if stay {
		t.Say("The sample sites are up until Ctrl-C.")
		<-ctx.Done()
	}
	return nil
}

// Err returns the failure that ended the tour, if any.
func (t *Tour) Err() error { return t.err }

// Close stops the sample sites.
func (t *Tour) Close() {
	for _, s := range t.servers {
		s.Close()
	}
}

// Say adds a remark to the transcript.
func (t *Tour) Say(format string, args ...any) {
	if t.err == nil {
		fmt.Fprintf(t.out, "\n# "+format+"\n", args...)
	}
}

// Serve starts a sample site on loopback in place of a real origin.
func (t *Tour) Serve(origin string, site http.Handler) {
	s := httptest.NewServer(site)
	t.servers, t.origins = append(t.servers, s), append(t.origins, origin, s.URL)
	t.Say("A made-up site at %s stands in for %s.", s.URL, origin)
}

// Local returns text with each real origin replaced by that of its sample site.
func (t *Tour) Local(text string) string { return strings.NewReplacer(t.origins...).Replace(text) }

// Write puts a file in the working folder, pointed at the sample sites.
func (t *Tour) Write(name, text string) {
	if t.err == nil {
		t.err = os.WriteFile(filepath.Join(t.dir, name), []byte(t.Local(text)), 0o600)
	}
}

// Kafka returns the flags that point a consumer at the cluster, or nil if the store is embedded.
func (t *Tour) Kafka() []string {
	if t.getenv("TRAWL_KAFKA") == "" {
		return nil
	}
	return []string{"-kafka", t.getenv("TRAWL_KAFKA"), "-namespace", t.getenv("TRAWL_NAMESPACE")}
}

// Setenv sets a variable for the commands that follow.
func (t *Tour) Setenv(name, value string) { t.env = append(t.env, name+"="+value) }

func (t *Tour) getenv(name string) string {
	for _, v := range slices.Backward(t.env) {
		if value, ok := strings.CutPrefix(v, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}
