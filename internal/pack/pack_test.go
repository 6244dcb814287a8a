package pack_test

import (
	"errors"
	"testing"
	"time"

	"pgregory.net/rapid"

	"trawl/internal/pack"
)

func TestRoundTripAndGrowth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, s, b := rapid.Int64().Draw(t, "n"), rapid.String().Draw(t, "s"), rapid.Bool().Draw(t, "b")
		when := time.UnixMilli(rapid.Int64Range(-1<<45, 1<<50).Draw(t, "ms")).UTC()
		var w pack.Writer
		w.Int64(n)
		w.Text(s)
		w.Time(time.Time{})
		w.Time(when)
		w.Bool(b)
		r := pack.NewReader(w)
		if r.Int64() != n || r.Text() != s || !r.Time().IsZero() || !r.Time().Equal(when) || r.Bool() != b {
			t.Fatalf("%x does not read back", w)
		}
		if r.Int() != 0 || r.Text() != "" || !r.Time().IsZero() || r.Err() != nil {
			t.Fatalf("fields that a later version adds are not zero: %v", r.Err())
		}
	})
}

func TestCorrupt(t *testing.T) {
	for _, data := range []string{"\x80", "\x01", "\x08abc", "\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		if r := pack.NewReader([]byte(data)); r.Text() != "" || !errors.Is(r.Err(), pack.ErrCorrupt) {
			t.Errorf("%q: got %v", data, r.Err())
		}
	}
}
