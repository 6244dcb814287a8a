package main

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"trawl/examples/internal/tour"
	"trawl/examples/internal/tourtest"
	"trawl/internal/trawltest"
)

func TestMain(m *testing.M) { tourtest.Main(m) }

func TestMatches(t *testing.T) {
	trawltest.BothModes(t, func(t *testing.T, tr *trawltest.Trawl) {
		t.Parallel()
		site := newAPI()
		out := tourtest.Run(t, tr, func(example *tour.Tour) { follow(example, site) })

		if s := site.stats; len(site.last) != 2 || s.failed == 0 || s.matches != 800 {
			t.Errorf("%d keys were used, with %+v; want both keys, a failure, and each of the 800 matches sent once", len(site.last), s)
		}
		crawls := out.Of("trawl crawl")
		tourtest.Contains(t, crawls[0], "stopped, with nothing lost")
		tourtest.Contains(t, crawls[1], "Resuming iteration 1", "stopped, with nothing lost")
		checkModel(t, out.Of("winmodel")[0])
		checkPlayers(t, tr)

		pages := tr.Must("export", "matches", "--format", "warc") // the store's own files are compressed
		tourtest.Contains(t, pages, "key=REDACTED")
		written := files(t, tr.Dir)
		written["the transcript"], written["the stored pages"] = out.Text, pages
		for name, text := range written {
			if strings.Contains(text, keys[0]) || strings.Contains(text, keys[1]) {
				t.Errorf("a key is in %s", name)
			}
		}
	})
}

func checkModel(t *testing.T, output string) {
	t.Helper()
	var accuracy, margin float64
	var pick int
	_, err := fmt.Sscanf(output, "Fitted on 600 matches. It calls %f%% (±%f) of 200 later ones right; a coin calls 50%%.\nPick hero %d",
		&accuracy, &margin, &pick)
	if err != nil || accuracy-margin < 60 || pick <= heroes-4 {
		t.Errorf("want a model well above a coin that picks one of the strongest heroes, got %v and\n%s", err, output)
	}
}

func checkPlayers(t *testing.T, tr *trawltest.Trawl) {
	t.Helper()
	type row struct {
		Match int64 `json:"match_id"`
		Slot  int   `json:"slot"`
		Hero  int   `json:"hero_id"`
	}
	rows := trawltest.JSON[row](tr, "export", "matches", "--type", "player")
	if len(rows) != 8000 {
		t.Fatalf("got %d players, want 8000", len(rows))
	}
	for i := range 800 {
		m := newMatch(i, newAPI().upgrades)
		for j, p := range m.Players {
			if got, want := rows[10*i+j], (row{m.MatchID, p.Slot, p.Hero}); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	}
}

func files(t *testing.T, dir string) map[string]string {
	t.Helper()
	all, root := map[string]string{}, os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(root, name)
		all[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}
