package fetcher

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"trawl/internal/hosts"
	"trawl/internal/pace"
	"trawl/internal/stage"
	"trawl/internal/store"
)

const (
	// siteMultiple is how many hosts' worth of requests and connections all the subdomains of a site get together.
	siteMultiple = 8
	// siteCapacity is a site's connections as a whole, of which each request takes a part.
	siteCapacity = 1 << 30

	// linger keeps a host through the gaps between its URLs, which saves a lease and a read.
	linger = 15 * time.Second
	// A host that has changed is stored this often, within a budget for each tick.
	saveEvery  = 3 * time.Second
	saveBudget = 32
)

// A site is the unit of ownership: a registrable domain or an IP address.
type site struct {
	name        string
	hosts       map[string]*host // guarded by sites.mu
	connections *semaphore.Weighted

	mu   sync.Mutex
	gate pace.Gate

	io        sync.Mutex // held while the lease or a host's document is read or written
	term      int64      // in which the lease was taken; zero for not held
	abandoned bool
}

// reserve returns when the site can take a request to a host with the given ceiling.
func (s *site) reserve(limits pace.Limits) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.gate.Reserve(time.Now(), siteMultiple*limits.Rate)
}

func connectionWeight(limits pace.Limits) int64 {
	return siteCapacity / siteMultiple / int64(limits.Connections)
}

// sites holds the sites and hosts that have a lane being served, or had one lately.
type sites struct {
	env    stage.Env
	leases *leases

	mu     sync.Mutex
	byName map[string]*site
}

// join returns the host of a lane, which must leave it afterwards.
func (ss *sites) join(l *lane) *host {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	name := l.site
	s := ss.byName[name]
	if s == nil {
		s = &site{name: name, hosts: map[string]*host{}, connections: semaphore.NewWeighted(siteCapacity)}
		ss.byName[name] = s
	}
	h := s.hosts[l.root.Authority()]
	if h == nil {
		h = newHost(s, l.root.Authority())
		s.hosts[h.name] = h
	}
	h.limit(l, l.hostLimits())
	return h
}

// claim makes sure of the lease on h's site, and that h knows what its last owner knew. It returns the lease's term.
func (ss *sites) claim(ctx context.Context, h *host) (_ int64, err error) {
	s := h.site
	s.io.Lock()
	defer s.io.Unlock()
	if !ss.leases.holds(s.term) {
		if s.term, s.abandoned, err = ss.leases.acquire(ctx, s.name); err != nil {
			return 0, err
		}
	}
	if h.term != s.term {
		doc, err := hosts.Get(ctx, ss.env.Store, h.name)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return 0, err
		}
		h.recall(doc, s.abandoned)
		h.term = s.term
	}
	return s.term, nil
}

// tend stores the hosts that have changed, and lets go of those that are idle or no longer ours.
func (ss *sites) tend(ctx context.Context, owns func(site string) bool) {
	type chore struct {
		host  *host
		due   time.Time
		leave bool
	}
	var leaving, saving []chore
	now := time.Now()
	ss.mu.Lock()
	for _, s := range ss.byName {
		for _, h := range s.hosts {
			if since, idle := h.idleSince(); idle && (now.Sub(since) > linger || !owns(s.name)) {
				leaving = append(leaving, chore{host: h, leave: true})
			} else if due, changed := h.saveDue(); changed && due.Before(now) {
				saving = append(saving, chore{host: h, due: due})
			}
		}
	}
	ss.mu.Unlock()

	slices.SortFunc(saving, func(a, b chore) int { return a.due.Compare(b.due) })
	var writes errgroup.Group
	writes.SetLimit(storeCalls)
	for _, c := range append(saving[:min(len(saving), saveBudget)], leaving...) {
		writes.Go(func() error {
			c.host.site.io.Lock()
			defer c.host.site.io.Unlock()
			if err := ss.save(ctx, c.host); err != nil || !c.leave {
				return err
			}
			return ss.forget(ctx, c.host)
		})
	}
	warn(ctx, ss.env, "store a host's pace", writes.Wait())
}

func (ss *sites) save(ctx context.Context, h *host) error {
	doc, changes := h.document()
	if changes > 0 && ss.leases.holds(h.term) {
		if err := hosts.Put(ctx, ss.env.Store, doc); err != nil {
			return err
		}
	}
	h.saved(changes)
	return nil
}

// forget drops a host unless it is in use again, and with a site's last host its lease.
func (ss *sites) forget(ctx context.Context, h *host) error {
	s := h.site
	ss.mu.Lock()
	_, idle := h.idleSince()
	if _, changed := h.saveDue(); idle && !changed {
		delete(s.hosts, h.name)
	}
	empty := len(s.hosts) == 0
	ss.mu.Unlock()
	if !empty {
		return nil
	}
	// A lease that stayed behind would keep every other fetcher out for as long as this one lives.
	s.term = 0
	err := ss.env.Retry(ctx, role, func() error { return ss.leases.release(ctx, s.name) })
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if len(s.hosts) == 0 {
		delete(ss.byName, s.name)
	}
	return err
}
