package spec

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/xhit/go-str2duration/v2"
)

func (n node) duration(otherwise time.Duration) time.Duration {
	return parsed(n, otherwise, parseDuration)
}

func parseDuration(s string) (time.Duration, error) {
	d, err := str2duration.ParseDuration(strings.ReplaceAll(s, " ", ""))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf("expected a length of time such as 30s, 10m, 20h, 90d or 2w, not %q", s)
	}
	return d, nil
}

// slowestRate keeps the time between two requests well within a time.Duration.
const slowestRate = 1.0 / (366 * 24 * 60 * 60)

// parseRate reads "unlimited", or a count over a unit or a length of time: 5/s, 1/10s. A bare count is per second.
func parseRate(s string) (Rate, error) {
	if strings.EqualFold(s, "unlimited") {
		return Rate(math.Inf(1)), nil
	}
	count, per, ok := strings.Cut(strings.ReplaceAll(s, " ", ""), "/")
	if !ok {
		per = "s"
	}
	if len(per) == 1 {
		per = "1" + per
	}
	n, countErr := strconv.ParseFloat(count, 64)
	period, periodErr := parseDuration(per)
	if rate := n / period.Seconds(); countErr == nil && periodErr == nil && rate >= slowestRate {
		return Rate(rate), nil
	}
	return 0, fmt.Errorf("expected a rate such as 5/s, 10/m, 1/30s or unlimited, not %q", s)
}

// largestSize is far above any file on the web, and keeps sums of sizes within an int64.
const largestSize = humanize.TByte

func parseSize(s string) (int64, error) {
	n, err := humanize.ParseBytes(s)
	if err != nil || n == 0 || n > largestSize {
		return 0, fmt.Errorf("expected a size such as 500KB, 64MB or 2GiB, up to 1TB, not %q", s)
	}
	return int64(n), nil
}
