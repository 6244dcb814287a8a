package fetcher

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

var (
	requests = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "trawl_fetch_requests_total", Help: "Requests, by what came of them.",
	}, []string{"outcome"})
	received = promauto.NewCounter(prometheus.CounterOpts{
		Name: "trawl_fetch_bytes_total", Help: "Bytes of response bodies, as they came off the wire.",
	})
	requestTime = promauto.NewHistogram(prometheus.HistogramOpts{
		Name: "trawl_fetch_seconds", Help: "Time that a request takes, with its body.",
		Buckets: prometheus.ExponentialBuckets(0.001, 3, 11),
	})
	busySlots = promauto.NewGauge(prometheus.GaugeOpts{
		Name: "trawl_fetch_busy_slots", Help: "Requests that are on the network.",
	})
	waits = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "trawl_fetch_wait_seconds_total",
		Help: "Time that requests waited: for a slot, which more fetchers would cure, or for their host's pace.",
	}, []string{"for"})
	slotWait, paceWait = waits.WithLabelValues("slot"), waits.WithLabelValues("pace")
)
