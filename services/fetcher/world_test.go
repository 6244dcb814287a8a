package fetcher

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/google/uuid"

	"trawl/internal/embedded"
	"trawl/internal/frontier"
	"trawl/internal/membus"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/web"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

func TestMain(m *testing.M) {
	// The shared zstd coders make their channels on first use, which must not be inside one test's bubble.
	page := webtable.Response{Body: []byte("warm"), Previous: &webtable.Version{}, URL: weburl.Stored("http://a.test/")}
	for _, page.Compression = range []string{"none", "fast", "best"} {
		p, _ := webtable.New(nil, webtable.Options{}).Prepare(context.Background(), store.CrawlRef{}, page)
		_, _ = webtable.Decompress(p.Compressed(), 100)
	}
	os.Exit(m.Run())
}

// A world is a store, a bus and a web that lives in memory: no test opens a socket.
type world struct {
	tb testing.TB
	stage.Env
	pages *webtable.Table
	net   *pipeNet

	mu      sync.Mutex
	handler http.HandlerFunc
	hits    []hit
	raw     []schemas.RawPage
	letters []schemas.DeadLetter
}

type hit struct {
	at  time.Time
	url string
}

// simulate runs a test in fake time.
func simulate(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t, embedded.Config{Dir: "data", FS: vfs.NewMem()})) })
}

func newWorld(tb testing.TB, c embedded.Config) *world {
	s, err := embedded.Open(c)
	must(tb, err)
	w := &world{tb: tb, pages: webtable.New(s, webtable.Options{}), net: &pipeNet{conns: make(chan net.Conn), closed: make(chan struct{})}}
	w.Env = stage.Env{Store: s, Bus: membus.New(), Plans: plan.New(s), Log: slog.New(slog.NewTextHandler(tb.Output(), nil))}
	w.serve(func(rw http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(rw, "hello") })
	server := &http.Server{Handler: w}
	var running sync.WaitGroup
	running.Go(func() { _ = server.Serve(w.net) })
	running.Go(func() { collect(w, topics.DeadLetter, schemas.DecodeDeadLetter, &w.letters) })
	tb.Cleanup(func() {
		must(tb, server.Close())
		running.Wait()
		must(tb, s.Close())
	})
	return w
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func collect[T any](w *world, t topics.Topic, decode func(topics.Message) (T, error), into *[]T) {
	_ = stage.Consumer[T]{Topic: t, Decode: decode, Handle: func(_ context.Context, batch []T) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		*into = append(*into, batch...)
		return nil
	}}.Run(w.tb.Context(), w.Env, w.Bus.Subscribe(t))
}

func (w *world) collectRawPages() { go collect(w, topics.RawPage, schemas.DecodeRawPage, &w.raw) }

func (w *world) serve(h http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handler = h
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	w.hits = append(w.hits, hit{time.Now(), "http://" + r.Host + r.URL.Path})
	h := w.handler
	w.mu.Unlock()
	h(rw, r)
}

// asked returns the times of the requests for URLs with a prefix.
func (w *world) asked(prefix string) (times []time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range w.hits {
		if strings.HasPrefix(h.url, prefix) {
			times = append(times, h.at)
		}
	}
	return times
}

func (w *world) deadLetters() []schemas.DeadLetter {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.letters)
}

// with returns the view of another process.
func (w *world) with(s store.Store, bus topics.Bus) stage.Env {
	return stage.Env{Store: s, Bus: bus, Plans: plan.New(s), Log: w.Log}
}

// start runs a fetcher, and returns it with a function that stops it cleanly.
func (w *world) start(c Config, adjust ...func(*Fetcher)) (_ *Fetcher, stop func()) {
	if c.Store == nil {
		c.Env = w.with(w.Store, w.Bus)
	}
	c.Pages = w.pages
	c.Client = web.New(web.Config{Resolver: w.net, Dialer: w.net})
	f := New(c)
	for _, change := range adjust {
		change(f)
	}
	ctx, cancel := context.WithCancel(w.tb.Context())
	done := make(chan error)
	go func() { done <- f.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(w.tb, <-done)
		c.Client.Close()
	})
	w.tb.Cleanup(stop)
	return f, stop
}

// A crawl is the current iteration of a stored spec.
type crawl struct {
	*world
	*plan.Plan
}

func (w *world) crawl(name, yaml string) *crawl {
	c := store.Crawl{CrawlRef: store.CrawlRef{ID: uuid.New(), Name: name}, Spec: "name: " + name + "\n" + yaml, Revision: 1}
	must(w.tb, store.Crawls(w.Store).Put(w.tb.Context(), name, c))
	return w.iterate(name)
}

func (w *world) iterate(name string) *crawl {
	c, err := frontier.Start(w.tb.Context(), w.Store, name, frontier.Trigger{By: "test"})
	must(w.tb, err)
	p, err := w.Plans.Get(w.tb.Context(), store.Run{Crawl: c.ID, Iteration: c.Latest.Number}, 0)
	must(w.tb, err)
	return &crawl{w, p}
}

func (c *crawl) end(phase store.Phase) {
	_, err := frontier.Edit(c.tb.Context(), c.Store, c.Crawl, c.Run.Iteration, func(it *store.Iteration) error {
		it.Phase = phase
		return nil
	})
	must(c.tb, err)
}

func (c *crawl) pause(paused bool) {
	_, err := store.Crawls(c.Store).Update(c.tb.Context(), c.Crawl.Name, func(c *store.Crawl, _ bool) error {
		c.Paused = paused
		return nil
	})
	must(c.tb, err)
}

func (c *crawl) queue(urls ...string) []store.Record { return c.queueAs(store.Record{}, urls...) }

// queueAs stores and issues a record like the model for each URL.
func (c *crawl) queueAs(model store.Record, urls ...string) []store.Record {
	ids := make([]store.ID, len(urls))
	for i, u := range urls {
		ids[i] = c.Run.ID(u)
	}
	records := make([]store.Record, len(urls))
	_, err := c.Store.Change(c.tb.Context(), c.Run, ids, func(i int, r *store.Record) bool {
		*r = model
		r.ID, r.URL, r.Created = ids[i], urls[i], store.Now()
		r.Move(store.Queued, "")
		records[i] = *r
		return true
	})
	must(c.tb, err)
	c.issue(records)
	return records
}

func (c *crawl) issue(records []store.Record) {
	must(c.tb, frontier.Issue(c.tb.Context(), c.Bus, c.Run, records))
}

func (c *crawl) record(url string) store.Record {
	records, err := c.Store.Records(c.tb.Context(), c.Run, []store.ID{c.Run.ID(url)})
	must(c.tb, err)
	return records[0]
}

func (c *crawl) counts() store.Counts {
	t, err := c.Store.Tally(c.tb.Context(), c.Run)
	must(c.tb, err)
	return t.Counts
}

func (c *crawl) notices() (text string) {
	all, err := store.Notices(c.Store, c.Run.Crawl).All(c.tb.Context())
	must(c.tb, err)
	for _, n := range all {
		text += n.Text + "\n"
	}
	return text
}

func (w *world) lanes() (lanes []store.Lane) {
	for l, err := range w.Store.Lanes(w.tb.Context()) {
		must(w.tb, err)
		lanes = append(lanes, l)
	}
	return lanes
}

// numbered returns n URLs that start with prefix.
func numbered(prefix string, n int) []string {
	urls := make([]string, n)
	for i := range urls {
		urls[i] = prefix + strconv.Itoa(i)
	}
	return urls
}

// wait lets fake time pass, and everything come to rest.
func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// pipeNet connects every address to one listener.
type pipeNet struct {
	conns  chan net.Conn
	closed chan struct{}
}

func (*pipeNet) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	switch {
	case strings.HasPrefix(host, "unknown"):
		return nil, &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	case strings.HasPrefix(host, "private"):
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
}

func (n *pipeNet) DialContext(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case n.conns <- server:
		return client, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *pipeNet) Accept() (net.Conn, error) {
	select {
	case c := <-n.conns:
		return c, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *pipeNet) Close() error { close(n.closed); return nil }
func (*pipeNet) Addr() net.Addr { return &net.TCPAddr{} }
