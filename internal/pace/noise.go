package pace

const (
	// maxFalls is more cycles than it takes to get under any real limit.
	maxFalls = 10
	// recent is about how many requests the recent share of refusals covers.
	recent = 64
)

// noise recognises refusals that come at any pace, as from one bad server behind a balancer.
// Slowing down for each of them would bring a crawl to a halt.
type noise struct {
	// A run of cycles, each slower than the one before:
	falls    float64
	fellFrom float64
	answers  float64

	share  float64 // of requests that are refused at any pace; zero for none
	recent float64
	calm   float64 // answers since the last refusal
}

// review returns the rate for the next cycle: the proposed one, or the old one if slowing down has not helped.
func (z *noise) review(old, proposed, answers float64) float64 {
	if helped := z.falls > 0 && answers > 20+5*z.answers/z.falls; helped || proposed > 0.98*old {
		z.falls = 0
		return proposed
	}
	if z.falls == 0 {
		z.fellFrom, z.answers = old, 0
	}
	z.falls++
	z.answers += answers
	if z.falls < maxFalls {
		return proposed
	}
	z.share = z.falls / (z.falls + z.answers)
	z.recent, z.falls = z.share, 0
	return z.fellFrom
}

func (z *noise) answer() {
	z.recent -= z.recent / recent
	if z.calm++; z.calm*z.share > 10 { // chance would have brought ten refusals by now
		z.share = 0
	}
}

// explains notes a refusal, and reports whether chance accounts for it.
func (z *noise) explains() bool {
	z.recent += (1 - z.recent) / recent
	z.calm = 0
	return z.share > 0 && z.recent < min(2*z.share+0.08, (1+z.share)/2)
}
