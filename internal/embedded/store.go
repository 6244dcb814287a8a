// Package embedded is the store that lives in a folder, on Pebble.
//
// Everything shares one write-ahead log, so a sync makes all earlier writes durable too. Only records, documents
// and durable cells ask for one. Writers wait for it with no lock held, and so share it.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/table"
)

// Config says where a store lives.
type Config struct {
	Dir string
	FS  vfs.FS       // nil for the real one
	Log *slog.Logger // nil for silence
	// OnFatal is called once, in a goroutine of its own, when the disk is full or failing. From then on every
	// method returns that error, and the folder stays as a power cut would have left it. It may be nil.
	OnFatal func(error)
}

// A Store is a [store.Store] in a folder that one process holds at a time.
type Store struct {
	config Config
	disk   *disk
	lock   *pebble.Lock

	use sync.RWMutex // shared by each call into db, and taken alone to close it; comes before all other locks
	db  *pebble.DB   // nil once closed

	// Each of these makes a read and the write that depends on it one step.
	docsMu  sync.Mutex
	recent  *recent
	blobsMu sync.Mutex

	nextBody   int64 // under blobsMu
	written    atomic.Int64
	reclaimer  *reclaimer
	reclaiming atomic.Bool
	close      func() error
}

var _ store.Store = (*Store)(nil)

var errClosed = errors.New("the store is closed")

// Open opens the store in a folder, and creates it if the folder is missing or empty.
func Open(c Config) (*Store, error) {
	c.FS = cmp.Or(c.FS, vfs.Default)
	c.Log = cmp.Or(c.Log, slog.New(slog.DiscardHandler))
	s := &Store{config: c, disk: newDisk(c.FS, c.Dir), recent: newRecent()}
	var err error
	if s.lock, err = claimFolder(c.FS, c.Dir); err != nil {
		return nil, err
	}
	s.db, err = pebble.Open(c.FS.PathJoin(c.Dir, pebbleDir), s.options())
	if err != nil {
		return nil, errors.Join(cmp.Or(s.disk.err(), fmt.Errorf("opening the store in %s: %w", c.Dir, err)), s.lock.Close())
	}
	if err := s.numberBodies(); err != nil {
		_ = s.db.Close() // it can only repeat err
		return nil, errors.Join(err, s.lock.Close())
	}
	s.reclaimer = startReclaimer(s)

	closed := make(chan struct{})
	s.close = sync.OnceValue(func() error {
		defer close(closed)
		return s.shut()
	})
	go s.watch(closed)
	return s, nil
}

// watch closes Pebble when the disk fails, since it would retry its background work for ever.
func (s *Store) watch(closed <-chan struct{}) {
	select {
	case <-closed:
	case <-s.disk.failed:
		err := s.close()
		if s.config.OnFatal != nil {
			s.config.OnFatal(err)
		}
	}
}

// Close frees the folder. It may be called more than once.
func (s *Store) Close() error { return s.close() }

func (s *Store) shut() error {
	s.reclaimer.finish()
	s.use.Lock()
	defer s.use.Unlock()
	err := s.db.Close()
	s.db = nil
	if err == nil && s.disk.err() == nil && s.written.Load() > tidyAfter {
		// Pebble keeps spent logs for reuse, up to several memtables' worth, and only an Open deletes them.
		var db *pebble.DB
		if db, err = pebble.Open(s.config.FS.PathJoin(s.config.Dir, pebbleDir), s.tidyOptions()); err == nil {
			err = db.Close()
		}
	}
	return cmp.Or(s.disk.err(), errors.Join(err, s.lock.Close()))
}

// tidyAfter is how many bytes of log are worth a few more syncs to be rid of.
const tidyAfter = 256 << 10

// Prepare has nothing to do: rows and cells need no tables here.
func (s *Store) Prepare(context.Context, store.CrawlRef, []spec.Family, []table.Schema, bool) ([]string, error) {
	return nil, nil
}

// Drop implements [store.Store].
func (s *Store) Drop(ctx context.Context, c store.CrawlRef) error {
	return s.update(ctx, &s.recent.Mutex, synced, func(t *txn) error {
		s.recent.stored.Purge()
		for _, k := range crawlKinds {
			t.deleteAll(k.of(c.ID))
			s.reclaimer.add(k.of(c.ID))
		}
		return nil
	})
}
