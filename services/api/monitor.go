package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"trawl/internal/control"
	"trawl/internal/store"
)

// probeTime bounds the questions that a probe or a scrape puts to the servers. Prometheus waits ten seconds.
const probeTime = 8 * time.Second

func healthy(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") }

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTime)
	defer cancel()
	if part, err := s.Control.Unready(ctx); err != nil { // the cause names servers, so it is for the log
		s.Log.Warn("not ready", "part", part, "error", err)
		http.Error(w, "the "+part+" does not answer", http.StatusServiceUnavailable)
		return
	}
	healthy(w, r)
}

func (s *Server) metrics() http.Handler {
	shared := prometheus.NewRegistry()
	shared.MustRegister(&census{control: s.Control, log: s.Log})
	return promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, shared}, promhttp.HandlerOpts{})
}

var (
	recordsDesc = prometheus.NewDesc("trawl_records", "URL records of each crawl's latest iteration.", []string{"crawl", "state"}, nil)
	parkedDesc  = prometheus.NewDesc("trawl_parked_urls", "URLs that wait for their host.", []string{"crawl"}, nil)
	runningDesc = prometheus.NewDesc("trawl_crawl_running", "1 while a crawl has work and is not paused.", []string{"crawl"}, nil)
	lagDesc     = prometheus.NewDesc("trawl_lag_messages", "Messages that a group has yet to finish.", []string{"group"}, nil)
	upDesc      = prometheus.NewDesc("trawl_backend_up", "1 if the store or the bus answered this scrape.", []string{"backend"}, nil)
)

// A census reports what the store and the bus hold, which is the same from every process.
type census struct {
	control *control.Control
	log     *slog.Logger

	mu      sync.Mutex
	metrics []prometheus.Metric
	expires time.Time
}

func (*census) Describe(out chan<- *prometheus.Desc) {
	for _, d := range []*prometheus.Desc{recordsDesc, parkedDesc, runningDesc, lagDesc, upDesc} {
		out <- d
	}
}

func (c *census) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if start := time.Now(); start.After(c.expires) {
		c.take()
		// A count of a million lanes is slow, so it is taken less often.
		c.expires = time.Now().Add(min(max(2*time.Second, 10*time.Since(start)), 30*time.Second))
	}
	for _, m := range c.metrics {
		out <- m
	}
}

func (c *census) take() {
	ctx, cancel := context.WithTimeout(context.Background(), probeTime)
	defer cancel()
	c.metrics = nil
	lag, err := c.control.Lag(ctx, control.None{})
	c.answered("bus", err)
	for group, n := range lag {
		c.add(lagDesc, n, group)
	}
	crawls, err := c.control.Crawls(ctx, control.None{})
	c.answered("store", err)
	for _, o := range crawls {
		for state := store.Queued; state <= store.Stuck; state++ {
			c.add(recordsDesc, o.In(state), o.Crawl, state.String())
		}
		c.add(parkedDesc, o.Parked, o.Crawl)
		c.add(runningDesc, oneIf(o.Active() && o.State != store.Paused), o.Crawl)
	}
}

func (c *census) answered(backend string, err error) {
	if c.add(upDesc, oneIf(err == nil), backend); err != nil {
		c.log.Warn("could not measure the "+backend, "error", err)
	}
}

func (c *census) add(d *prometheus.Desc, n int64, labels ...string) {
	c.metrics = append(c.metrics, prometheus.MustNewConstMetric(d, prometheus.GaugeValue, float64(n), labels...))
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
