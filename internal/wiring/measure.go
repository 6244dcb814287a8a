package wiring

import (
	"trawl/internal/advise"
	"trawl/services/fetcher"
	"trawl/services/parser"
	"trawl/services/sink"
)

// recorder measures the workers of this process. One that does not run has nothing to show.
func (s *System) recorder(f *fetcher.Fetcher, p *parser.Parser, k *sink.Sink) *advise.Recorder {
	return &advise.Recorder{Env: s.control.Env, Read: func() (advise.Loads, float64) {
		fetching, parsing, storing := f.Stats(), p.Parsing.Read(), k.Storing.Read()
		return advise.Loads{
			Fetcher: advise.Load{Capacity: fetching.Slots, Items: fetching.Requests, Busy: fetching.Busy.Seconds(), Waiting: fetching.Starved.Seconds()},
			Parser:  advise.Load{Capacity: p.Workers, Items: parsing.Items, Busy: parsing.Time.Seconds(), Waiting: p.Storing.Read().Time.Seconds()},
			Sink:    advise.Load{Capacity: 1, Items: storing.Items, Batches: storing.Steps, Busy: storing.Time.Seconds()},
		}, f.Allowance()
	}}
}
