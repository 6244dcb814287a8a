//go:build corpus

package weburl

import (
	"encoding/json"
	"errors"
	"regexp"
	"testing"

	"trawl/internal/corpustest"
)

// TestCorpus runs urltestdata.json of web-platform-tests: every case that gives
// an http or https URL, and every other whose base, if any, is such a URL.
func TestCorpus(t *testing.T) {
	var entries []json.RawMessage
	if err := json.Unmarshal(corpustest.Read(t, "urls/urltestdata.json"), &entries); err != nil {
		t.Fatal(err)
	}
	var resolved, refused int
	var cache Resolver
	for _, entry := range entries {
		var c struct {
			Input, Base, Protocol, Host, Pathname, Search, Href string
			Failure                                             bool
		}
		if json.Unmarshal(entry, &c) != nil {
			continue // a comment
		}
		isWeb := c.Protocol == "http:" || c.Protocol == "https:"
		base, err := Parse(c.Base)
		if errors.Is(err, ErrScheme) && !isWeb {
			continue
		}
		got, err := base.Resolve(c.Input)
		if cached, _ := cache.Resolve(base, []byte(c.Input)); cached != got {
			t.Errorf("%q on %q: the Resolver gives %q, not %q", c.Input, c.Base, cached, got)
		}
		if !isWeb {
			if refused++; err == nil {
				t.Errorf("%q on %q = %q, want an error", c.Input, c.Base, got)
			}
			continue
		}
		resolved++
		want := c.Protocol + "//" + c.Host + c.Pathname + c.Search
		if c.Search == "" && emptyQuery.MatchString(c.Href) {
			want += "?"
		}
		if got.String() != want {
			t.Errorf("%q on %q = %q, %v; want %q", c.Input, c.Base, got, err, want)
		}
	}
	t.Logf("%d cases resolve, and %d are refused", resolved, refused)
}

var emptyQuery = regexp.MustCompile(`^[^#]*\?`)
