package pace

import (
	"math"
	"time"
)

const (
	// An answer is slow if it takes slowFactor times the usual and slowMargin more. The margin is far
	// above the delay that our own busy processors add, which says nothing of the host.
	slowFactor = 3
	slowMargin = 500 * time.Millisecond
	// slowRun is how many in a row it takes, since any site has a few heavy pages.
	slowRun = 3
	// longGap keeps a host that never answers from taking for ever to fail.
	longGap = 30 * time.Second
)

// strain eases off a host whose answers have grown slow, so that it is idle half of the time.
type strain struct {
	usual time.Duration
	run   int
	last  time.Duration
}

func (s *strain) answer(latency time.Duration) {
	if s.usual == 0 || latency < s.usual {
		s.usual = latency
	}
	if latency > slowFactor*s.usual+slowMargin {
		s.slow(latency)
	} else {
		s.run = 0
	}
	s.usual += (latency - s.usual) / 64 // a host that stays slow at a gentle pace is just slow
}

func (s *strain) slow(latency time.Duration) {
	s.run++
	s.last = latency
}

func (s *strain) rate() float64 {
	if s.run < slowRun {
		return math.Inf(1)
	}
	return 1 / min(2*s.last, longGap).Seconds()
}
