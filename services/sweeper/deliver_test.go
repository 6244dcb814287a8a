package sweeper_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"trawl/internal/notify"
	"trawl/internal/spec"
	"trawl/internal/stagetest"
	"trawl/internal/store"
	"trawl/services/sweeper"
)

func TestNoticesAreGroupedRetriedAndMarkedOnlyAfterDelivery(t *testing.T) {
	stagetest.In(t, "notify: [{webhook: '${UP}'}, {webhook: '${DOWN}'}]", func(w *stagetest.World) {
		var mu sync.Mutex
		got, mended := map[string][]string{}, time.Now().Add(time.Minute)
		send := func(_ context.Context, to spec.Notify, m notify.Message) error {
			if to.Webhook == "${DOWN}" && time.Now().Before(mended) {
				return errors.New("down")
			}
			mu.Lock()
			defer mu.Unlock()
			got[to.Webhook] = append(got[to.Webhook], strings.Join(m.Notices, "|"))
			return nil
		}
		w.Put("/a", store.Stuck)
		w.Go(sweeper.New(sweeper.Config{Env: w.Env, Pages: w.Pages, Send: send}).Run)

		time.Sleep(30 * time.Second)
		if w.Record("/a").Notified {
			t.Error("marked as notified while a place was down")
		}
		time.Sleep(5 * time.Minute)
		mu.Lock()
		defer mu.Unlock()
		for _, place := range []string{"${UP}", "${DOWN}"} {
			all := strings.Join(got[place], "\n")
			if strings.Count(all, "1 stuck in iteration") != 1 || strings.Count(all, "Iteration 1 finished") != 1 {
				t.Errorf("%s got %q", place, got[place])
			}
		}
		if len(got["${DOWN}"]) != 1 || !w.Record("/a").Notified {
			t.Errorf("%d messages after the mending, record %+v", len(got["${DOWN}"]), w.Record("/a"))
		}
	})
}
