package hosts_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"trawl/internal/embedded"
	"trawl/internal/hosts"
	"trawl/internal/pace"
	"trawl/internal/store"
)

func TestHostsAreFoundByName(t *testing.T) {
	s, err := embedded.Open(embedded.Config{Dir: "data", FS: vfs.NewMem()})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	want := map[string]hosts.Host{}
	for i := range 2000 { // more than there are shards
		h := hosts.Host{Name: fmt.Sprintf("h%d.test:8080", i), Memory: pace.Memory{Learned: map[string]float64{"a": 1, "b": 2.5}}}
		if err := hosts.Put(t.Context(), s, h); err != nil {
			t.Fatal(err)
		}
		want[h.Name] = h
	}
	for name, h := range want {
		if got, err := hosts.Get(t.Context(), s, name); err != nil || !reflect.DeepEqual(got, h) {
			t.Fatalf("%s: got %+v, %v", name, got, err)
		}
	}
	if h, err := hosts.Get(t.Context(), s, "h7.test:8080"); err != nil || h.Limit() != 3.5 {
		t.Errorf("got %+v, %v", h, err)
	}
	if _, err := hosts.Get(t.Context(), s, "h7.test"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown host gave %v", err)
	}
}
