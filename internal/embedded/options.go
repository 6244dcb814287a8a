package embedded

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable/block"
)

// memTableSize holds about 2,000 pages. Tests shrink it.
var memTableSize uint64 = 16 << 20

func (s *Store) options() *pebble.Options {
	comparer := *pebble.DefaultComparer
	comparer.Name, comparer.Split = "trawl.v1", split
	o := &pebble.Options{
		FS:                 s.disk,
		Lock:               s.lock,
		Comparer:           &comparer,
		FormatMajorVersion: pebble.FormatValueSeparation,
		Logger:             logger{s},
		EventListener: &pebble.EventListener{
			BackgroundError: func(err error) { logger{s}.Errorf("%v", err) },
			DataCorruption:  func(info pebble.DataCorruptionInfo) { s.disk.fail(info.Details) },
		},

		CacheSize:    48 << 20, // the memtables count against it
		MemTableSize: memTableSize,
		MaxOpenFiles: 200, // macOS allows 256 by default, and the fetcher needs sockets

		// Bodies fill a memtable every second or so. Merging each flush at once would rewrite all the records as
		// often, while a Bloom filter makes one more layer cheap to read through.
		L0CompactionThreshold: 16,
		L0StopWritesThreshold: 1000,
	}
	o.Levels[0] = pebble.LevelOptions{
		FilterPolicy: bloom.FilterPolicy(10),
		// It gives up on bodies, which are compressed already, after a few probes.
		Compression: func() *block.CompressionProfile { return block.SnappyCompression },
	}
	o.TargetFileSizes[0] = 16 << 20
	o.Experimental.ReadSamplingMultiplier = -1 // reads of hot records would ask for a merge after every flush
	o.Experimental.SpanPolicyFunc = bodiesApart
	o.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		return pebble.ValueSeparationPolicy{
			// A compaction with separation only drops references. One without it frees the room.
			Enabled:     !s.reclaiming.Load(),
			MinimumSize: 512, MaxBlobReferenceDepth: 20, TargetGarbageRatio: 0.2, RewriteMinimumAge: time.Minute,
		}
	}
	return o
}

// bodiesApart gives bodies, which sort last, files of their own, and lets only them go into value files,
// which compactions do not rewrite.
func bodiesApart(start []byte) (policy pebble.SpanPolicy, end []byte, err error) {
	if bodies := (key{byte(bodyKind)}); bytes.Compare(start, bodies) < 0 {
		return pebble.SpanPolicy{ValueStoragePolicy: pebble.ValueStorageLowReadLatency}, bodies, nil
	}
	return pebble.SpanPolicy{}, nil, nil
}

// tidyOptions opens Pebble just to flush its log.
func (s *Store) tidyOptions() *pebble.Options {
	o := s.options()
	o.DisableAutomaticCompactions, o.DisableTableStats = true, true
	return o
}

type logger struct{ s *Store }

func (l logger) Infof(format string, args ...any)  { l.log(slog.LevelDebug, format, args) }
func (l logger) Errorf(format string, args ...any) { l.log(slog.LevelWarn, format, args) }
func (l logger) Fatalf(format string, args ...any) { l.s.disk.fail(fmt.Errorf(format, args...)) }

func (l logger) log(level slog.Level, format string, args []any) {
	if l.s.disk.err() == nil { // after a failure, the rest is its echo
		l.s.config.Log.Log(context.Background(), level, "pebble", "message", fmt.Sprintf(format, args...))
	}
}
