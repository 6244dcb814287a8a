package advise

import (
	"fmt"
	"math"
	"time"
)

// A Limit is something that bounds a crawl's speed.
type Limit string

// The limits.
const (
	Site     Limit = "site"
	Fetchers Limit = "fetchers"
	Parsers  Limit = "parsers"
	Sink     Limit = "sink"
	Store    Limit = "store"
)

// A Goal is what the operator wants, with the facts that bear on it.
type Goal struct {
	Pages      int64
	Within     time.Duration // zero for no deadline
	Partitions int           // zero for an embedded store, which has one process
	Slowest    Backlog
}

// A Backlog is the URLs that wait for one host.
type Backlog struct {
	Host string
	Time time.Duration // to fetch them at its pace
}

// Advice says what limits a crawl, and what would meet its deadline. Rates are in pages a second.
type Advice struct {
	Bottleneck Limit   `json:"bottleneck"`
	Reason     string  `json:"reason"`
	Rate       float64 `json:"rate"`
	Pages      int64   `json:"pages"`
	Seconds    float64 `json:"seconds"` // that those pages take at this rate
	Stages     []Stage `json:"stages"`

	NeededRate float64  `json:"needed_rate,omitempty"`
	Impossible bool     `json:"impossible,omitempty"` // no number of workers meets the deadline
	Counts     *Counts  `json:"counts,omitempty"`     // that meet it, or else come nearest
	Notes      []string `json:"notes"`
}

// A Stage is how fast one part could go if nothing else held it back.
type Stage struct {
	Name      Limit   `json:"name"`
	Processes int     `json:"processes,omitempty"`
	Capacity  float64 `json:"capacity"`
	Used      float64 `json:"used"` // the share of that capacity, from 0 to 1
}

// Counts are numbers of processes set up like those measured, and the flags with which one would do for all.
type Counts struct {
	Fetchers int `json:"fetchers"`
	Parsers  int `json:"parsers"`
	Sinks    int `json:"sinks"`

	SlotsFlag   int `json:"slots_flag"`
	ParsersFlag int `json:"parsers_flag"`
}

const (
	// full is the use from which a stage counts as saturated. It is low since a run starts and ends half idle.
	full = 0.6
	// headroom covers those ends, retries, and sites that are not spread evenly over the fetchers.
	headroom = 1.15
	// sinkBatch is a batch that a sink takes when it is behind. A smaller one costs about as much.
	sinkBatch = 200
	// slowBatch is the time, in seconds, from which a batch shows a store that is itself overloaded.
	slowBatch = 2
)

// cost returns the seconds for which a page occupies a slot or a parser.
func (r Role) cost() float64 { return r.Busy / float64(max(r.Items, 1)) }

// rate returns the pages a second that the role achieved.
func (r Role) rate() float64 {
	if r.Items == 0 {
		return 0
	}
	return float64(r.Items) / r.Seconds * float64(r.Processes)
}

// Enough reports whether a run has measured enough to give advice.
func (run Run) Enough() bool { return run.Fetcher.Busy > 0 && run.Parser.Busy > 0 && run.Sink.Busy > 0 }

func (run Run) sinkCost() float64 {
	return run.Sink.Busy / float64(max(run.Sink.Items, sinkBatch*run.Sink.Batches))
}

func (run Run) stages() (all []Stage) {
	add := func(name Limit, processes int, rate, capacity float64) {
		all = append(all, Stage{name, processes, max(capacity, rate), min(1, rate/capacity)})
	}
	if run.SiteRate > 0 {
		add(Site, 0, run.Fetcher.rate(), run.SiteRate)
	}
	workers := func(name Limit, r Role, cost float64) {
		add(name, r.Processes, r.rate(), float64(r.Processes*r.Capacity)/cost)
	}
	workers(Fetchers, run.Fetcher, run.Fetcher.cost())
	workers(Parsers, run.Parser, run.Parser.cost())
	workers(Sink, run.Sink, run.sinkCost())
	return all
}

// Advise reasons from a run that has measured [Run.Enough].
func Advise(run Run, goal Goal) Advice {
	a := Advice{Rate: min(run.Fetcher.rate(), run.Parser.rate()), Pages: goal.Pages, Stages: run.stages(), Notes: []string{}}
	a.Bottleneck, a.Reason = bottleneck(run, a.Stages, goal.Partitions == 0)
	if a.Bottleneck == Site && run.SiteRate > 0 { // what they gave is better evidence than what their limits promised
		a.Stages[0] = Stage{Name: Site, Capacity: a.Rate, Used: 1}
	}
	a.Seconds = max(float64(goal.Pages)/a.Rate, goal.Slowest.Time.Seconds())
	if goal.Within <= 0 {
		return a
	}
	a.NeededRate = float64(goal.Pages) / goal.Within.Seconds()

	ceiling := math.Inf(1) // that more workers cannot lift
	switch {
	case a.Bottleneck == Site, a.Bottleneck == Store:
		ceiling = a.Rate
	case run.SiteRate > 0:
		ceiling = a.Stages[0].Capacity
	}
	switch a.Impossible = a.NeededRate > ceiling || goal.Slowest.Time > goal.Within; {
	case !a.Impossible:
	case goal.Slowest.Time > goal.Within:
		a.note("%s alone needs %s at its pace. More fetchers help only with more sites.", goal.Slowest.Host, goal.Slowest.Time.Round(time.Second))
	case a.Bottleneck == Store:
		a.note("More workers would only wait for the store. Give it faster disks, or a cluster more nodes.")
	default:
		a.note("The sites allow about %s pages a second. More fetchers help only with more sites; "+
			"raise politeness.rate or politeness.connections only where a site permits it.", Figure(ceiling))
	}
	a.count(run, goal, headroom*min(a.NeededRate, ceiling))
	return a
}

func bottleneck(run Run, stages []Stage, embedded bool) (Limit, string) {
	narrowest := Stage{Capacity: math.Inf(1)}
	for _, s := range stages {
		if s.Used >= full && s.Capacity < narrowest.Capacity {
			narrowest = s
		}
	}
	busy := 100 * narrowest.Used
	switch fetcher, parser := run.Fetcher, run.Parser; {
	case narrowest.Name == Site:
		return Site, "URLs waited for their hosts' pace and connections, while workers had time to spare."
	case narrowest.Name == Fetchers:
		return Fetchers, fmt.Sprintf("The fetchers' slots were %.0f%% busy, and the sites would have taken more requests.", busy)
	case narrowest.Name == Parsers:
		return Parsers, fmt.Sprintf("The parsers were %.0f%% busy, at %s ms a page.", busy, Figure(1000*parser.cost()))
	case narrowest.Name == Sink && !embedded && run.Sink.Busy < slowBatch*float64(run.Sink.Batches):
		return Sink, fmt.Sprintf("The sinks were %.0f%% busy, and the store answered them promptly.", busy)
	case narrowest.Name == Sink, fetcher.Waiting > fetcher.Seconds, parser.Waiting > 1.5*parser.Seconds:
		return Store, "Workers spent their time waiting for the store."
	}
	return Site, "No worker was kept busy: the sites were slow to allow requests, or gave out few URLs at a time."
}

// count sizes each role for a rate, by Little's law.
func (a *Advice) count(run Run, goal Goal, rate float64) {
	atLeast := func(n float64) int { return int(min(max(1, math.Ceil(n)), math.MaxInt32)) }
	slots, parsers := rate*run.Fetcher.cost(), rate*run.Parser.cost()
	c := &Counts{
		Fetchers:  atLeast(slots / float64(run.Fetcher.Capacity)),
		Parsers:   atLeast(parsers / float64(run.Parser.Capacity)),
		Sinks:     atLeast(rate * run.sinkCost()),
		SlotsFlag: atLeast(slots), ParsersFlag: atLeast(parsers),
	}
	a.Counts = c
	if c.ParsersFlag > run.Cores {
		a.note("Each parser needs a core: %d in all, and the measured process had %d.", c.ParsersFlag, run.Cores)
	}
	if most := max(c.Fetchers, c.Parsers, c.Sinks); goal.Partitions > 0 && most > goal.Partitions {
		a.note("A group keeps no more processes busy than it has partitions: run trawl migrate --partitions %d.", most)
	}
	if goal.Partitions == 0 && c.Sinks > 1 {
		a.note("An embedded store has one sink, so this rate needs a cluster.")
	}
}

func (a *Advice) note(format string, args ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, args...))
}

// Figure writes a positive measurement with at least two significant digits.
func Figure(x float64) string {
	if x >= 10 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.2g", x)
}
