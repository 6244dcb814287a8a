// Package chaos crawls a generated site while things go wrong, and compares the result with a run without faults.
// Run it with scripts/chaos; docs/reliability.md describes the trials.
package chaos

import (
	"flag"
	"hash/crc32"
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"trawl/internal/cli"
	"trawl/internal/store"
	"trawl/internal/trawltest"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

var (
	seed    = flag.Uint64("seed", 1, "decides the faults")
	full    = flag.Bool("full", false, "run every trial, at full size")
	verbose = flag.Bool("logs", false, "print the services' logs")
)

var quiet = slog.New(slog.DiscardHandler)

func TestMain(m *testing.M) { trawltest.Main(m, cli.Main) }

func TestTrials(t *testing.T) {
	warmCoders(t)
	for _, trial := range []struct {
		name  string
		short bool
		run   func(*testing.T)
	}{
		{"kill-embedded", true, killEmbedded},
		{"kill-cluster", false, killCluster},
		{"every-write", true, everyWrite},
		{"each-write", false, eachWrite},
		{"lost-answers", false, lostAnswers},
		{"messages", true, carelessMessages},
		{"delete-topics", false, deleteTopics},
		{"restart-kafka", false, restartKafka},
		{"restart-cassandra", false, restartCassandra},
		{"lose-node", false, loseNode},
		{"cut-kafka", false, cutKafka},
		{"cut-cassandra", false, cutCassandra},
		{"freeze", false, freezeFetcher},
		{"scale", false, scaleWorkers},
		{"medley", true, medley},
		{"power-loss", true, losePower},
		{"full-disk", false, fillDisk},
		{"schedulers", false, killSchedulers},
		{"deadly-page", true, deadlyPage},
		{"false-suspects", true, falseSuspects},
		{"stalled-search", true, stalledSearch},
	} {
		if trial.short || *full {
			t.Run(trial.name, func(t *testing.T) {
				t.Parallel()
				trial.run(t)
			})
		}
	}
}

// warmCoders has the shared zstd coders make their channels, which must not belong to one simulation's bubble.
func warmCoders(t *testing.T) {
	page := webtable.Response{Body: []byte("warm"), Previous: &webtable.Version{}, URL: weburl.Stored("http://127.0.0.1/"), Compression: "fast"}
	p, err := webtable.New(nil, webtable.Options{}).Prepare(t.Context(), store.CrawlRef{}, page)
	must(t, err)
	_, err = webtable.Decompress(p.Compressed(), 100)
	must(t, err)
}

func size(short, long int) int {
	if *full {
		return long
	}
	return short
}

// newRandom gives a test the same numbers whichever others run.
func newRandom(t *testing.T) *rand.Rand {
	return rand.New(rand.NewPCG(*seed, uint64(crc32.ChecksumIEEE([]byte(t.Name())))))
}

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d)))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
