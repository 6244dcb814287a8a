package parser

import (
	"bytes"
	"context"
	"slices"

	"trawl/internal/coding"
	"trawl/internal/extract"
	"trawl/internal/frontier"
	"trawl/internal/scope"
	"trawl/internal/sitemap"
	"trawl/internal/spec"
	"trawl/internal/store"
	"trawl/internal/webtable"
	"trawl/internal/weburl"
)

// maxRedirects is twice what RFC 9309 asks for robots.txt, and well above any chain that ends.
const maxRedirects = 10

// follows reports whether the page's links may join the run. Those of an archive or of a past
// iteration's re-parse may not, as they would bring today's pages into it.
func (b *batch) follows(p page) bool {
	latest := b.plan.Crawl.Latest
	past := b.plan.Run.Iteration != latest.Number && p.Generation > 0 && p.Fetched.Before(latest.Started)
	return !past && !b.plan.Iteration.Imported
}

// link returns a link from the page, at the page's own depth.
func (p page) link(to weburl.URL, kind store.Kind) frontier.Link {
	return frontier.Link{Candidate: scope.Candidate{URL: to, Kind: kind, Depth: p.Depth, Parent: p.url, ParentKind: p.Kind}}
}

// hop returns the link that takes the page's place.
func (p page) hop(to weburl.URL) frontier.Link {
	l := p.link(to, p.Kind)
	l.Redirect, l.Carried, l.Via = true, p.Carried, append(slices.Clip(p.Via), p.ID)
	return l
}

func (b *batch) redirect(p page) error {
	location := p.header.Get("Location")
	if location == "" {
		return skipped("HTTP %d with no Location", p.status)
	}
	to, err := p.url.Resolve(location)
	if err != nil {
		return skipped("its redirect is %v", err)
	}
	if len(p.Via) >= maxRedirects {
		return stuck("more than %d redirects in a row", maxRedirects)
	}
	l := p.hop(b.plan.Scope.Clean(to))
	if reason := b.plan.Scope.Check(l.Candidate); reason != "" {
		return skipped("its redirect to %s is left out: %s", l.URL, reason)
	}
	if b.follows(p) {
		b.links.Add(l)
	}
	return skipped("%s%s", store.RedirectsTo, l.URL)
}

// follow hands over a document's links, and notes them and its language for the Webtable.
func (b *batch) follow(p page, got extract.Result) {
	note := webtable.Annotation{URL: p.url, Iteration: b.plan.Run.Iteration, FetchedAt: p.Fetched, Language: got.Language}
	follows, origin := b.follows(p), p.url.Origin()
	if to := got.Redirect; follows && !to.IsZero() && len(p.Via) < maxRedirects && to.Canonical() != p.url.Canonical() {
		b.links.Add(p.hop(to))
	}
	for _, found := range got.Links {
		if anchors := b.plan.Spec.Anchors; !found.Asset && (anchors == spec.AnchorPages || anchors == spec.AnchorSites && found.URL.Origin() != origin) {
			note.Links = append(note.Links, webtable.Link{URL: found.URL, Text: found.Text})
		}
		if !follows || found.AnchorOnly {
			continue
		}
		l := p.link(found.URL, store.Page)
		l.Followed, l.Carried = found.Followed, found.Carried
		switch {
		case found.Asset:
			l.Kind = store.Asset
		case p.Kind == store.Entry: // so that one followed link does not open its whole host
			l.Kind = store.Entry
		}
		if !found.Asset && !found.SameDepth {
			l.Depth++
		}
		b.links.Add(l)
	}
	b.annotate(note)
}

// listBatch is how many of a sitemap's URLs are held before they are admitted.
const listBatch = 4096

// list admits the URLs of a sitemap or a feed.
func (b *batch) list(ctx context.Context, p page) error {
	if !b.follows(p) {
		return nil
	}
	raw, err := b.raw(ctx, p)
	if err != nil {
		return err
	}
	body, err := coding.Decode(p.header, bytes.NewReader(raw), sitemap.MaxSize)
	if err != nil {
		return decodeError(err)
	}
	defer body.Close()
	n := 0
	for found, err := range sitemap.Read(body, p.header.Get("Content-Type"), p.url) {
		switch {
		case err != nil && p.Parent == "":
			return stuck("%v", err)
		case err != nil: // the site named it, not the operator
			return skipped("%v", err)
		case found.Sitemap:
			b.links.Add(p.link(found.URL, store.Sitemap))
		case p.Kind == store.Feed:
			b.links.Add(p.link(found.URL, store.Entry))
		default:
			b.links.Add(p.link(found.URL, store.Page))
		}
		if n++; n%listBatch == 0 {
			if err := b.links.Commit(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
