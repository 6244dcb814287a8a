package fetcher

// Allowance returns the requests a second that the hosts with waiting URLs would take now, given slots enough.
// It is zero if there are none, or if no request has been timed yet.
func (f *Fetcher) Allowance() (rate float64) {
	stats := f.Stats()
	if stats.Busy == 0 {
		return 0
	}
	perConnection := float64(stats.Requests) / stats.Busy.Seconds()
	f.sites.mu.Lock()
	defer f.sites.mu.Unlock()
	for _, s := range f.sites.byName {
		var sum, most float64
		for _, h := range s.hosts {
			r := h.allowance(perConnection)
			sum, most = sum+r, max(most, r)
		}
		rate += min(sum, siteMultiple*most)
	}
	return rate
}

func (h *host) allowance(perConnection float64) float64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.limits) == 0 {
		return 0
	}
	rate := h.pacer.Limits.Rate
	if len(h.pacer.Memory().Learned) > 0 { // until then its pace only shows how often it has had a turn
		rate = h.pacer.Rate(h.offered)
	}
	return min(rate, float64(h.pacer.Limits.Connections)*perConnection)
}
