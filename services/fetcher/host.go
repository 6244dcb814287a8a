package fetcher

import (
	"maps"
	"math"
	"sync"
	"time"

	"github.com/google/uuid"

	"trawl/internal/hosts"
	"trawl/internal/pace"
	"trawl/internal/store"
)

// A host is what all lanes to one authority share, whatever their crawl or scheme.
type host struct {
	site *site
	name string
	term int64 // in which its document was read; guarded by site.io

	turn  chan struct{} // held by the one lane that is waiting for the pace, so that lanes take turns
	freed bell          // a request has ended

	mu       sync.Mutex
	pacer    pace.Host
	limits   map[*lane]pace.Limits
	left     time.Time
	doc      hosts.Host
	offered  []pace.Identity // by the last request
	health   health
	unsaved  int // changes
	nextSave time.Time
}

// health is how a host has been treating us.
type health struct {
	answers       int64
	answered      time.Time
	rebuffs       int // since the last answer
	rebuffedSince time.Time
}

func newHost(s *site, name string) *host {
	return &host{
		site: s, name: name, turn: make(chan struct{}, 1), freed: newBell(),
		limits: map[*lane]pace.Limits{}, nextSave: time.Now().Add(saveEvery),
	}
}

// limit sets a lane's ceilings. The strictest of all lanes hold.
func (h *host) limit(l *lane, limits pace.Limits) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.limits[l] = limits
	h.tighten()
}

func (h *host) leave(l *lane) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.limits, l)
	h.left = time.Now()
	if len(h.limits) > 0 {
		h.tighten()
	}
}

func (h *host) tighten() {
	limits := pace.Limits{Rate: math.Inf(1), Connections: math.MaxInt}
	for _, l := range h.limits {
		limits = limits.Strictest(l)
	}
	h.pacer.Limits = limits
	h.freed.ring()
}

func (h *host) idleSince() (time.Time, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.left, len(h.limits) == 0
}

// space makes the next request wait for a whole interval from now.
func (h *host) space() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pacer.Space(time.Now())
}

func (h *host) due(ids []pace.Identity) (time.Time, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pacer.Due(ids)
}

func (h *host) rate(ids []pace.Identity) float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.pacer.Rate(ids)
}

func (h *host) take(ids []pace.Identity) (pace.Ticket, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.offered = ids
	return h.pacer.Take(time.Now(), ids)
}

func (h *host) done(t pace.Ticket, r pace.Result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	h.pacer.Done(now, t, r)
	h.doc.Requests++
	h.unsaved++
	switch r.Signal {
	case pace.Answered:
		h.health = health{answers: h.health.answers + 1, answered: now}
	case pace.Refused, pace.Rejected:
		h.doc.Refusals++
		if h.health.rebuffs++; h.health.rebuffs == 1 {
			h.health.rebuffedSince = now
		}
	case pace.TimedOut, pace.Silent:
	}
	if r.RetryAfter > saveEvery {
		h.nextSave = time.Time{} // a crash must not forget a long pause
	}
	h.freed.ring()
}

func (h *host) healthNow() health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.health
}

// countPage adds n to the pages that a run has asked for, and returns the sum.
func (h *host) countPage(run store.Run, n int64) int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	pages := h.doc.Pages[run.Crawl]
	if pages.Iteration != run.Iteration {
		pages = hosts.Pages{Iteration: run.Iteration}
	}
	pages.Count += n
	if h.doc.Pages == nil {
		h.doc.Pages = map[uuid.UUID]hosts.Pages{}
	}
	h.doc.Pages[run.Crawl] = pages
	return pages.Count
}

func (h *host) recall(doc hosts.Host, abandoned bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.doc, h.health = doc, health{answered: doc.Answered}
	h.pacer.Recall(doc.Memory)
	if abandoned {
		h.pacer.Space(time.Now())
	}
}

// saveDue returns when the host should be stored, and whether it has changed at all.
func (h *host) saveDue() (time.Time, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.nextSave, h.unsaved > 0
}

// document returns the host as it should be stored, and the number of changes to pass to saved afterwards.
func (h *host) document() (doc hosts.Host, changes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	doc = h.doc
	doc.Name, doc.Memory, doc.Pages = h.name, h.pacer.Memory(), maps.Clone(doc.Pages)
	doc.Pace, doc.Ceiling = finite(h.pacer.Rate(h.offered)), finite(h.pacer.Limits.Rate)
	doc.Answered, doc.Updated = h.health.answered, store.Now()
	h.nextSave = time.Now().Add(saveEvery)
	return doc, h.unsaved
}

func (h *host) saved(changes int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.unsaved -= changes
}

// finite gives no limit as zero, which JSON can hold.
func finite(rate float64) float64 {
	if math.IsInf(rate, 1) {
		return 0
	}
	return rate
}
