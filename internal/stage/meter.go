package stage

import (
	"sync/atomic"
	"time"
)

// A Meter sums the time that some step takes, for trawl advise. It is safe for concurrent use.
type Meter struct{ steps, items, time atomic.Int64 }

// A Reading is what a meter has counted since it was made.
type Reading struct {
	Steps, Items int64
	Time         time.Duration
}

// Since counts a step that began at start and has just ended.
func (m *Meter) Since(start time.Time, items int) {
	m.time.Add(int64(time.Since(start)))
	m.items.Add(int64(items))
	m.steps.Add(1)
}

// Read returns the sums.
func (m *Meter) Read() Reading {
	return Reading{m.steps.Load(), m.items.Load(), time.Duration(m.time.Load())}
}
