package webtable_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"pgregory.net/rapid"

	"trawl/internal/spec"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

func linking(from string, iteration int, text string) webtable.Annotation {
	return webtable.Annotation{URL: weburl.Stored(from), Iteration: iteration, FetchedAt: day(iteration), Links: []webtable.Link{{URL: home, Text: text}}}
}

func (w *world) annotate(anchors spec.Anchors, pages ...webtable.Annotation) {
	must(0, w.Annotate(w.ctx, w.ref, anchors, pages))
}

func (w *world) anchors() (lines []string) {
	for _, a := range all(w.Anchors(w.ctx, w.ref, home)) {
		lines = append(lines, fmt.Sprint(a.From, " ", a.Page, " ", a.Text))
	}
	return lines
}

func (w *world) cells(family string) int { return len(all(w.store.AllCells(w.ctx, w.ref, family))) }

func TestWhichLinksBecomeAnchors(t *testing.T) {
	for anchors, want := range map[spec.Anchors][]string{
		spec.AnchorNone:  nil,
		spec.AnchorSites: {"b.org https://b.org/2 two"},
		spec.AnchorPages: {"https://b.org/1 https://b.org/1 ", "https://b.org/2 https://b.org/2 two", "https://example.com/ https://example.com/ own site"},
	} {
		w := newWorld(t)
		w.annotate(anchors, linking("https://b.org/1", 1, ""), linking("https://b.org/2", 1, "two"),
			linking("https://example.com/", 1, "own site"), linking(home.String(), 1, "itself"))
		same(t, string(anchors), w.anchors(), want)
	}
}

func TestLaterIterationReplacesAnAnchor(t *testing.T) {
	w := newWorld(t)
	w.annotate(spec.AnchorSites, linking("https://b.org/", 1, "old"))
	w.annotate(spec.AnchorSites, linking("https://b.org/", 2, "a"+strings.Repeat("é", 500)))
	w.annotate(spec.AnchorSites, linking("https://b.org/late", 1, "late"))
	same(t, "anchors", w.anchors(), []string{"b.org https://b.org/ a" + strings.Repeat("é", 149)})
	same(t, "cells", w.cells(spec.Anchor), 1)
}

func TestAnchorWinnerIgnoresOrder(t *testing.T) {
	w := newWorld(t)
	link := rapid.Custom(func(t *rapid.T) webtable.Annotation {
		from := fmt.Sprintf("https://site%d.org/%d", rapid.IntRange(0, 1).Draw(t, "site"), rapid.IntRange(0, 9).Draw(t, "page"))
		return linking(from, rapid.IntRange(1, 2).Draw(t, "iteration"), rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "text"))
	})
	rapid.Check(t, func(t *rapid.T) {
		pages := rapid.SliceOfN(link, 1, 12).Draw(t, "pages")
		w.ref.ID = uuid.New()
		w.annotate(spec.AnchorSites, pages...)
		want := w.anchors()

		w.ref.ID = uuid.New()
		var parsers sync.WaitGroup
		for _, p := range rapid.Permutation(pages).Draw(t, "order") {
			process := webtable.New(w.store, webtable.Options{})
			parsers.Go(func() { must(0, process.Annotate(w.ctx, w.ref, spec.AnchorSites, []webtable.Annotation{p})) })
		}
		parsers.Wait()
		same(t, "anchors from racing writers", w.anchors(), want)
	})
}

func TestLanguageIsWrittenWhenItChanges(t *testing.T) {
	w := newWorld(t)
	for i, language := range []string{"en", "en", "", "fr", "fr"} {
		w.annotate(spec.AnchorNone, webtable.Annotation{URL: home, FetchedAt: day(i), Language: language})
	}
	same(t, "cells", w.cells(spec.Language), 2)
	for at, want := range map[time.Time]string{{}: "fr", day(2): "en", day(-1): ""} {
		same(t, fmt.Sprint("language at ", at), must(w.Language(w.ctx, w.ref, home, at)), want)
	}
}
