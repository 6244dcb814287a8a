package scheduler

import (
	"context"
	"slices"
	"strconv"

	"trawl/internal/frontier"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/weburl"
)

// maxHops is how many redirects are traced from an id's URL. Sites use one or two, to add a slug or a slash.
const maxHops = 5

func (q *sequence) recordIDs(run store.Run, ids []int64) []store.ID {
	keys := make([]store.ID, len(ids))
	for i, id := range ids {
		keys[i] = run.ID(q.plan.Scope.Clean(q.URLFor(id)).Canonical())
	}
	return keys
}

// admit gives ids their records, as far as max_pages allows.
func (q *sequence) admit(ctx context.Context, ids []int64) error {
	links := make([]frontier.Link, len(ids))
	for i, id := range ids {
		links[i] = frontier.Root(q.URLFor(id), store.Sequence)
		links[i].Carried = map[string]string{spec.CarriedID: strconv.FormatInt(id, 10)}
	}
	return q.scheduler.frontier.Admit(ctx, q.plan, links...)
}

// An answer is how far the request for an id has come.
type answer struct {
	store.Record // where its redirects end
	request
}

// A request is all that it takes to ask for an id again.
type request struct {
	path  []store.ID // the id's own record, and those of its redirects
	asked int        // the generation of the first
}

// read returns the answer for each id. One that the earlier run finished beyond its last cursor is not asked for again.
func (q *sequence) read(ctx context.Context, ids []int64) ([]answer, error) {
	answers, err := q.readRun(ctx, q.plan.Run, ids)
	if err != nil || q.earlier == nil {
		return answers, err
	}
	var absent []int64
	var places []int
	for i, a := range answers {
		if a.State == store.Absent {
			absent, places = append(absent, ids[i]), append(places, i)
		}
	}
	old, err := q.readRun(ctx, *q.earlier, absent)
	for i, a := range old {
		if _, leadsOn := a.next(absent[i]); a.State == store.Processed && (q.Next == nil || leadsOn) {
			answers[places[i]] = a
		}
	}
	return answers, err
}

func (q *sequence) readRun(ctx context.Context, run store.Run, ids []int64) ([]answer, error) {
	answers := make([]answer, len(ids))
	tracing := make([]*answer, len(ids))
	for i := range answers {
		tracing[i] = &answers[i]
	}
	keys := q.recordIDs(run, ids)
	for hop := 0; len(keys) > 0 && hop <= maxHops; hop++ {
		records, err := q.scheduler.env.Store.Records(ctx, run, keys)
		if err != nil {
			return nil, err
		}
		var further []*answer
		keys = nil
		for i, r := range records {
			a := tracing[i]
			if hop == 0 {
				a.asked = r.Generation
			} else if r.State == store.Absent || r.Carried[spec.CarriedID] != a.Carried[spec.CarriedID] {
				continue // it leads out of scope, or to a page that is not this id's, such as the home page
			}
			if slices.Contains(a.path, r.ID) {
				continue
			}
			a.Record, a.path = r, append(a.path, r.ID)
			if target, ok := r.Target(); ok {
				further, keys = append(further, a), append(keys, run.ID(weburl.Stored(target).Canonical()))
			}
		}
		tracing = further
	}
	return answers, nil
}

// next returns the id that the page of an id leads to. Ids only rise, so that no chain is a loop.
// A page that is stuck for its rows still leads on.
func (a answer) next(id int64) (next int64, ok bool) {
	next, err := strconv.ParseInt(a.Cursor, 10, 64)
	return next, err == nil && next > id
}

// askAgain reopens the records of each request, unless another scheduler has been first.
func (q *sequence) askAgain(ctx context.Context, requests ...request) error {
	own := make([]store.ID, len(requests))
	targets := map[store.ID][]store.ID{}
	for i, m := range requests {
		own[i], targets[m.path[0]] = m.path[0], m.path[1:]
	}
	reopened, err := q.reopen(ctx, own, func(i int, r *store.Record) bool { return r.Generation == requests[i].asked })
	if err != nil {
		return err
	}
	var rest []store.ID
	for _, r := range reopened {
		rest = append(rest, targets[r.ID]...)
	}
	_, err = q.reopen(ctx, rest, func(int, *store.Record) bool { return true })
	return err
}

func (q *sequence) reopen(ctx context.Context, keys []store.ID, due func(int, *store.Record) bool) ([]store.Record, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	env, run := q.scheduler.env, q.plan.Run
	changed, err := env.Store.Change(ctx, run, keys, func(i int, r *store.Record) bool {
		if r.State == store.Absent || r.State.Open() || !due(i, r) {
			return false
		}
		r.Reopen(store.Queued, "")
		r.Attempts, r.Strikes = 0, 0
		return true
	})
	if err != nil {
		return nil, err
	}
	return changed, frontier.Issue(ctx, env.Bus, run, changed)
}
