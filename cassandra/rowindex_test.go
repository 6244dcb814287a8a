package cassandra

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestRowIndexIsBoundedAndOrdered(t *testing.T) {
	t.Parallel()
	ctx, cfg := t.Context(), migrated(t)
	s := open(t, cfg)
	c, writers := newCrawl(), []*Store{open(t, cfg), open(t, cfg)}
	must(s.Prepare(ctx, c, nil, nil, false))
	const capacity, rows = 100, 500
	var want []string
	for i := range rows {
		want = append(want, fmt.Sprintf("site%d /%d", i%3, i*7919%rows))
	}
	for i, part := range chunked(slices.Concat(want, want[:50]), 10) {
		w := writers[i%len(writers)]
		w.segments.capacity = capacity
		check(t, w.IndexRows(ctx, c, part))
	}
	for _, size := range must(collect(selectRows(ctx, s.conn, cql("SELECT count(*) FROM "+quote(indexTable(c))+" GROUP BY segment"), scanOne[int]))) {
		if size > capacity+len(writers)*capacity/countsPerFill {
			t.Errorf("a segment holds %d rows", size)
		}
	}
	slices.Sort(want)
	for _, prefix := range []string{"", "site1 ", "site2 /4", "none"} {
		want := slices.DeleteFunc(slices.Clone(want), func(row string) bool { return !strings.HasPrefix(row, prefix) })
		if got := must(collect(s.ScanRows(ctx, c, prefix))); !slices.Equal(got, want) {
			t.Errorf("prefix %q gave %q, want %q", prefix, got, want)
		}
	}
}
