package extract

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func showLinks(r Result) string {
	var links []string
	for _, l := range r.Links {
		parts := []string{strings.TrimPrefix(l.URL.String(), site)}
		for _, flag := range []struct {
			set  bool
			text string
		}{
			{l.Asset, "+asset"}, {l.Followed, "+followed"}, {l.SameDepth, "+same"}, {l.AnchorOnly, "+anchor"},
			{l.Text != "", "(" + l.Text + ")"}, {l.Carried != nil, fmt.Sprint(l.Carried)},
		} {
			if flag.set {
				parts = append(parts, flag.text)
			}
		}
		links = append(links, strings.Join(parts, ""))
	}
	return strings.Join(links, " ")
}

func TestLinks(t *testing.T) {
	for body, want := range map[string]string{
		`<a href=b>B</a><A HREF="b#c"></a><a href="mailto:x@y"></a><a href="javascript:go()"></a><a name=n></a>`:           `/a/b`,
		`<area href=1><iframe src=2><a href=no></iframe><link rel="Next" href=3><link rel=stylesheet href=no><img src=no>`: `/a/1 /a/2 /a/3`,
		`<frameset><frame src=f></frameset>`:                                                                       `/a/f`,
		`<!-- <base href="http://old.test/"> --><a href=b.html></a>`:                                               `/a/b.html`,
		`<template><base href=/no/></template><base target=x><a href=b></a><base href=/c/><base href=/no/>`:        `/c/b`,
		`<a href=b></a>` + strings.Repeat(" ", 5000) + `<base href=../late/>`:                                      `/late/b`,
		`<script>on("cart.open"); s = '<a href="no">'</script><textarea><a href=no></textarea>`:                    ``,
		`<a href="?a=1&amp;b=2&copy=3"></a><noscript><a href=plain></a></noscript><svg><a href=s /></svg>`:         `/a/?a=1&b=2&copy=3 /a/plain /a/s`,
		`<a href=//www.example.test>Own</a><a href=//o.test><img></a><a href=//o.test> An <b>other</b> &amp; </a>`: `http://www.example.test/ http://o.test/(An other &)`,
	} {
		check(t, body, showLinks(extractPage(t, "", pageOf(htmlType, body))), want)
	}
	p := pageOf(htmlType, `<a href=b>B</a><a href=//o.test>O</a>`)
	check(t, "pages", showLinks(extractPage(t, "anchors: pages", p)), "/a/b(B) http://o.test/(O)")
	check(t, "none", showLinks(extractPage(t, "anchors: none", p)), "/a/b http://o.test/")
}

func TestMetaRefresh(t *testing.T) {
	for body, want := range map[string]string{
		`<meta content="0; URL=b" http-equiv=Refresh><base href=/c/>`:         site + "/c/b",
		`<noscript><meta http-equiv=refresh content="0;url=nojs"></noscript>`: "",
		`<meta http-equiv=refresh content="60">`:                              "",
		`<meta http-equiv=refresh content="60; url=/a/">`:                     "",
	} {
		check(t, body, extractPage(t, "", pageOf(htmlType, body)).Redirect.String(), want)
	}
}

func TestAssets(t *testing.T) {
	p := pageOf(htmlType, `<link rel=stylesheet href=1><link rel="shortcut icon" href=2><script src=3></script><style>@import "4";</style>
		<picture><source srcset="5 1x,6,7 2x, 8, 9"><img src=10 style="background: URL( '11' )"></picture><video poster=12></video>
		<a href=10></a><img src="data:,x"><img src=""><svg><use href="#i"/></svg>`)
	assets := func(r Result) string {
		return strings.NewReplacer("/a/", "", "+asset", "+").Replace(showLinks(r))
	}
	check(t, "page", assets(extractPage(t, "copy: deep", p)), "10+ 1+ 2+ 3+ 4+ 5+ 6,7+ 8+ 9+ 11+ 12+")
	css := pageOf("text/css", `@import url(1) screen; @namespace url(no); /* url(no) */ a::after { content: "url(no)"; mask: url(#m);
		background: image-set("2" 1x, url(3\)) 2x type("no")) } @font-face { src: url("4") format("woff") }`)
	css.Asset = true
	r := extractPage(t, "copy: deep", css)
	check(t, "style sheet", assets(r)+showRows(r), "1+ 2+ 3)+ 4+")
	check(t, "shallow", assets(extractPage(t, "", css)), "")
}

func TestFollow(t *testing.T) {
	listing := pageOf(htmlType, `<h1>Cups</h1><div class=card data-id="a/b"><a href=1 title=One></a><i>5</i></div>
		<div class=card><a href=2></a></div><a class=next href="?p=2"></a><a href=/about></a><a href=//o.test>O</a>`)
	api := pageOf(jsonType, `{"next": "/n?c=1", "cursor": "a+b/c=&", "end": null, "tag": "t",
		"items": [{"id": 9007199254740993, "name": "N"}, {"id": ".."}, {"id": false}], "urls": ["x", "y"]}`)
	api.Carried = map[string]string{"id": "7"}
	const other = " http://o.test/+anchor(O)"
	for _, c := range []struct {
		page        Page
		rules, want string
	}{
		{listing, `{match: /b/, css: .next}`, "/a/1 /a/2 /a/?p=2 /about http://o.test/(O)"},
		{listing, `{css: .next, same_depth: true}, {css: .card}`, "/a/?p=2+followed+same /a/1+followed /a/2+followed" + other},
		{listing, `{css: .card a, carry: {c: h1, n: {css: i, up: 1}, t: {attr: title}}}`, "/a/1+followedmap[c:Cups n:5 t:One] /a/2+followedmap[c:Cups]" + other},
		{listing, `{css: .card, attr: data-id, url: '/p/{value}'}`, "/p/a%2Fb+followed" + other},
		{listing, `{xpath: '//a[@title]/@href'}`, "/a/1+followed" + other},
		{api, `{json: $.next}, {json: $.end}, {json: $.urls}`, "/n?c=1+followedmap[id:7] /a/x+followedmap[id:7] /a/y+followedmap[id:7]"},
		{api, `{json: $.cursor, url: '/n?c={value}'}`, "/n?c=a%2Bb%2Fc%3D%26+followedmap[id:7]"},
		{api, `{json: '$.items[*].id', url: '/i/{value}', carry: {n: {json: $.name, up: 1}, t: $.tag}}`, "/i/9007199254740993+followedmap[id:7 n:N t:t]"},
	} {
		check(t, c.rules, showLinks(extractPage(t, "follow: ["+c.rules+"]", c.page)), c.want)
	}
}

func TestATemplateHoldsAnyValue(t *testing.T) {
	for seed := range 500 {
		text := "x" + rapid.String().Example(seed)
		u, err := url.Parse(fill(site+"/p/{value}/q?v={value}&w=1", text))
		if err != nil || u.Path != "/p/"+text+"/q" || strings.Count(u.EscapedPath(), "/") != 3 || u.Query().Get("v") != text || len(u.Query()) != 2 {
			t.Fatalf("%q became %v, %v", text, u, err)
		}
	}
}
