package scheduler

import (
	"context"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/stage"
	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/internal/weburl"
	"trawl/schemas"
	"trawl/topics"
)

// A world is a store and a bus in fake time, with one crawl, named c.
type world struct {
	*stagetest.World

	mu       sync.Mutex
	requests map[string]int // by the last segment of the path
}

func inWorld(t *testing.T, source string, test func(w *world)) {
	t.Helper()
	stagetest.Empty(t, func(empty *stagetest.World) {
		w := &world{World: empty, requests: map[string]int{}}
		w.create("c", source)
		test(w)
	})
}

func (w *world) create(name, source string) {
	w.Check(store.Crawls(w.Store).Put(w.Context(), name, store.Crawl{
		CrawlRef: store.CrawlRef{ID: uuid.New(), Name: name}, Spec: "name: " + name + "\n" + source, Revision: 1, Created: store.Now(),
	}))
}

// config gives a scheduler caches of its own, as if in another process.
func (w *world) config() Config {
	env := w.Env
	env.Plans = plan.New(w.Store)
	return Config{Env: env, Frontier: frontier.New(env)}
}

func (w *world) schedule() (stop func()) { return w.Go(New(w.config()).Run) }

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) crawl() store.Crawl {
	c, err := store.Crawls(w.Store).Get(w.Context(), "c")
	w.Check(err)
	return c
}

func (w *world) editCrawl(edit func(*store.Crawl)) {
	_, err := store.Crawls(w.Store).Update(w.Context(), "c", func(c *store.Crawl, _ bool) error { edit(c); return nil })
	w.Check(err)
}

func (w *world) start() {
	_, err := frontier.Start(w.Context(), w.Store, "c", frontier.Trigger{By: "test"})
	w.Check(err)
}

func (w *world) iteration() store.Iteration {
	c := w.crawl()
	it, err := plan.Iteration(w.Context(), w.Store, c, c.Latest.Number)
	w.Check(err)
	return it
}

func (w *world) editIteration(edit func(*store.Iteration)) {
	c := w.crawl()
	_, err := frontier.Edit(w.Context(), w.Store, c, c.Latest.Number, func(it *store.Iteration) error { edit(it); return nil })
	w.Check(err)
}

func (w *world) end(phase store.Phase) {
	w.editIteration(func(it *store.Iteration) { it.Phase, it.Ended = phase, store.Now() })
}

// records returns the records of a crawl's latest iteration, by URL.
func (w *world) records(name string) map[string]store.Record {
	c, err := store.Crawls(w.Store).Get(w.Context(), name)
	w.Check(err)
	records := map[string]store.Record{}
	for r, err := range w.Store.Scan(w.Context(), store.Run{Crawl: c.ID, Iteration: c.Latest.Number}, false) {
		w.Check(err)
		records[r.URL] = r
	}
	return records
}

func (w *world) notices() []store.Notice {
	notices, err := store.Notices(w.Store, w.crawl().ID).All(w.Context())
	w.Check(err)
	return notices
}

// A reply is what the other services make of a URL.
type reply struct {
	state    store.State
	status   int
	cursor   string
	redirect string
}

var (
	found   = reply{state: store.Processed, status: http.StatusOK}
	missing = reply{state: store.Skipped, status: http.StatusNotFound}
	failing = reply{state: store.Stuck, status: http.StatusBadGateway}
)

// serve stands in for the fetcher, the parser and the sink. Each request takes this long, however many there are.
func (w *world) serve(latency time.Duration, site func(page string) reply) {
	w.Go(func(ctx context.Context) error {
		return w.Bus.Subscribe(topics.Frontier).Run(ctx, 64, func(ctx context.Context, batch []topics.Message) error {
			stage.Sleep(ctx, latency)
			var refs []schemas.Ref
			for _, m := range batch {
				u, err := schemas.DecodeFrontierURL(m)
				if err != nil {
					return err
				}
				refs = append(refs, u.Ref)
			}
			return w.answer(ctx, refs, site)
		})
	})
}

func (w *world) answer(ctx context.Context, refs []schemas.Ref, site func(page string) reply) error {
	p, err := w.Plans.Get(ctx, refs[len(refs)-1].Run, 0)
	if err != nil || p.Stopped() {
		return err
	}
	refs = slices.DeleteFunc(refs, func(r schemas.Ref) bool { return r.Run != p.Run })
	ids, replies := make([]store.ID, len(refs)), make([]reply, len(refs))
	for i, ref := range refs {
		w.mu.Lock()
		w.requests[path.Base(ref.URL)]++
		w.mu.Unlock()
		ids[i], replies[i] = ref.ID, site(path.Base(ref.URL))
		if replies[i].redirect != "" {
			hop := frontier.Root(weburl.Stored(replies[i].redirect), store.Sequence)
			hop.Carried = map[string]string{"id": path.Base(ref.URL)}
			if err := frontier.New(w.Env).Admit(ctx, p, hop); err != nil {
				return err
			}
		}
	}
	_, err = w.Store.Change(ctx, p.Run, ids, func(i int, r *store.Record) bool {
		r.Move(replies[i].state, "")
		r.Status, r.Cursor = replies[i].status, replies[i].cursor
		if r.Status == http.StatusOK {
			r.Fetched = store.Now()
		}
		if replies[i].redirect != "" {
			r.Reason = store.RedirectsTo + replies[i].redirect
		}
		return true
	})
	return err
}

// asked returns the number of requests for an id.
func (w *world) asked(id int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requests[strconv.Itoa(id)]
}

func (w *world) askedInAll() (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, count := range w.requests {
		n += count
	}
	return n
}

func (w *world) want(what string, got, want any) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}
