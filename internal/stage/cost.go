package stage

import (
	"cmp"
	"time"
)

// A Cost follows how long a recurring chore takes, so that its rests can keep it to a share of the time.
// The zero Cost is ready.
type Cost struct{ last time.Duration }

// Note takes the time of the latest round, and returns the lesser of the last two. One slow round has sat through
// an outage or waited for a core, and is no reason to put off the next. A round that did nothing is not counted.
func (c *Cost) Note(took time.Duration) time.Duration {
	least := min(took, c.last)
	c.last = cmp.Or(took, c.last)
	return least
}
