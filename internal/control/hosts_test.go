package control_test

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"trawl/internal/control"
	"trawl/internal/embedded"
	"trawl/internal/hosts"
	"trawl/internal/stage"
	"trawl/internal/store"
)

func TestHostsListsTheLongestBacklogsOfOneRun(t *testing.T) {
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := t.Context()
	st, err := embedded.Open(embedded.Config{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	ok(err)
	defer st.Close()
	crawl := store.Crawl{CrawlRef: store.CrawlRef{Name: "a"}, Spec: "name: a\nseeds: [http://seed.example/]", Latest: store.Iteration{Number: 2}}
	ok(store.Crawls(st).Put(ctx, "a", crawl))
	lane := func(iteration int, origin string, parked int64) store.Lane {
		return store.Lane{LaneKey: store.LaneKey{Run: store.Run{Iteration: iteration}, Origin: origin}, Tail: 1, Parked: parked}
	}
	lanes := []store.Lane{lane(1, "http://old.example", 5000), lane(2, "https://h99.example", 200)}
	for n := range int64(100) {
		lanes = append(lanes, lane(2, fmt.Sprintf("http://h%d.example", n), n))
	}
	ok(st.Park(ctx, lanes, nil))
	ok(hosts.Put(ctx, st, hosts.Host{Name: "h98.example", Pace: 2, Refusals: 3}))

	got, err := (&control.Control{Env: stage.Env{Store: st}}).Hosts(ctx, control.HostQuery{Crawl: "a", Limit: 3})
	ok(err)
	want := []control.Host{{Name: "h99.example", Parked: 299}, {Name: "h98.example", Parked: 98, Pace: 2, Refusals: 3}, {Name: "seed.example"}}
	if !slices.Equal(got.Hosts, want) || got.Waiting != 101 {
		t.Errorf("got %+v", got)
	}
}
