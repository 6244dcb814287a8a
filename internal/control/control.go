// Package control does what operators ask for. Each command and each call of the API is one method here.
package control

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"

	"trawl/internal/frontier"
	"trawl/internal/plan"
	"trawl/internal/spec"
	"trawl/internal/stage"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

// Control carries out operators' requests on one store and bus.
type Control struct {
	stage.Env
	Frontier *frontier.Frontier
	Pages    *webtable.Table
	Process  Process

	onWork atomic.Pointer[func()]
}

// A Process describes the process that answers.
type Process struct {
	Version string   `json:"version"`
	PID     int      `json:"pid"`
	Command string   `json:"command"`
	Cluster bool     `json:"cluster"`
	Roles   []string `json:"roles"` // the services that it runs until it is stopped
}

// None is a request or an answer with nothing in it.
type None struct{}

// Info describes the process.
func (c *Control) Info(context.Context, None) (Process, error) { return c.Process, nil }

// A Problem is the kind of a request's failure.
type Problem string

// The problems.
const (
	Invalid   Problem = "invalid"
	NotFound  Problem = "not_found"
	Conflict  Problem = "conflict"
	Forbidden Problem = "forbidden"
	Failed    Problem = "failed"
)

// An Error is a request that cannot be carried out, with what to do instead.
type Error struct {
	Problem Problem `json:"problem"`
	Message string  `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(p Problem, format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

// ProblemOf returns the kind of any error.
func ProblemOf(err error) Problem {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Problem
	}
	if _, ok := errors.AsType[*spec.Error](err); ok {
		return Invalid
	}
	return Failed
}

// A Name asks about a crawl.
type Name struct {
	Crawl string `json:"crawl"`
}

// A Selection asks about some of a crawl's iterations.
type Selection struct {
	Crawl string `json:"crawl"`
	// Iteration is a number, or "all". The default is the latest, or all of them under revisit: new.
	Iteration string `json:"iteration,omitempty"`
}

func (c *Control) crawl(ctx context.Context, name string) (store.Crawl, error) {
	crawl, err := store.Crawls(c.Store).Get(ctx, name)
	if errors.Is(err, store.ErrNotFound) || err == nil && crawl.Removing {
		err = noCrawl(name)
	}
	return crawl, err
}

func noCrawl(name string) error {
	return Errorf(NotFound, "there is no crawl named %q; trawl status lists the crawls, and trawl apply adds one", name)
}

// selected returns a crawl and the numbers of the selected iterations, oldest first.
func (c *Control) selected(ctx context.Context, s Selection) (store.Crawl, []int, error) {
	crawl, err := c.crawl(ctx, s.Crawl)
	if err != nil {
		return crawl, nil, err
	}
	first, last := crawl.Latest.Number, crawl.Latest.Number
	switch s.Iteration {
	case "":
		sp, err := plan.Spec(crawl, spec.Overrides{})
		if err != nil {
			return crawl, nil, err
		}
		if sp.Revisit == spec.RevisitNew {
			first = 1
		}
	case "all":
		first = 1
	default:
		n, err := strconv.Atoi(s.Iteration)
		if err != nil {
			return crawl, nil, Errorf(Invalid, "the iteration must be a number or all, not %q", s.Iteration)
		}
		if n < 1 || n > last {
			return crawl, nil, Errorf(NotFound, "crawl %s has no iteration %d; it has had %d", crawl.Name, n, last)
		}
		first, last = n, n
	}
	var numbers []int
	for n := max(1, first); n <= last; n++ {
		numbers = append(numbers, n)
	}
	return crawl, numbers, nil
}

// OnWork has wake called whenever a request has left work for a scheduler.
func (c *Control) OnWork(wake func()) { c.onWork.Store(&wake) }

func (c *Control) wake() {
	if wake := c.onWork.Load(); wake != nil {
		(*wake)()
	}
}

func typedURL(text string) (weburl.URL, error) {
	u, err := weburl.ParseTyped(text)
	if err != nil {
		return u, Errorf(Invalid, "the URL: %v", err)
	}
	return u, nil
}
