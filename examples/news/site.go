package main

import (
	_ "embed"
	"hash/crc32"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A press is the three sample sites. All of it is made up.
type press struct {
	evening atomic.Bool
	served  atomic.Int64 // articles
}

type paper struct {
	ID, Name string
	index    string // the template, and the path, of its feed or sitemap
	own      string // what it adds to a wire story
}

var papers = []paper{
	{"herald", "The Sample Herald", "rss.xml", "Readers on Quay Street sent us photographs of their sandbags, stacked and unused."},
	{"ledger", "The Sample Ledger", "atom.xml", "Shares in the main contractor rose three per cent when the market opened."},
	{"courier", "The Sample Courier", "sitemap.xml", "A public meeting about the coast road will be held in the corn hall next month."},
}

type article struct {
	Paper            paper
	Slug, Title, URL string
	Paragraphs       []string
	Published        time.Time
}

var (
	// Each story is a line of "slug | headline | papers", and then its paragraphs.
	//go:embed stories.txt
	stories string
	//go:embed site.html
	layout string
	pages  = template.Must(template.New("").Parse(layout))
)

// articles returns what a paper has published so far.
func (s *press) articles(p paper, host string) (all []article) {
	morning := time.Date(2025, time.March, 5, 6, 0, 0, 0, time.UTC)
	for i, story := range strings.Split(strings.TrimSpace(strings.ReplaceAll(stories, "\r", "")), "\n\n") {
		lines := strings.Split(story, "\n")
		head := strings.Split(lines[0], " | ")
		a := article{p, head[0], head[1], "http://" + host + "/news/" + head[0], lines[1:], morning.Add(time.Duration(i) * time.Minute)}
		printedBy := strings.Fields(head[2])
		if len(printedBy) > 1 {
			a.Paragraphs = append(a.Paragraphs, p.own)
		}
		if slices.Contains(printedBy, p.ID) {
			all = append(all, a)
		} else if slices.Contains(printedBy, p.ID+":evening") && s.evening.Load() {
			a.Published = a.Published.Add(12 * time.Hour)
			all = append(all, a)
		}
	}
	return all
}

func (s *press) handler(p paper) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/"+p.index, func(w http.ResponseWriter, r *http.Request) {
		show(w, "application/xml", p.index, s.articles(p, r.Host))
	})
	mux.HandleFunc("/news/{slug}", func(w http.ResponseWriter, r *http.Request) {
		for _, a := range s.articles(p, r.Host) {
			if a.Slug == r.PathValue("slug") {
				s.served.Add(1)
				show(w, "text/html", "article", a)
				return
			}
		}
		http.NotFound(w, r)
	})
	mux.HandleFunc("/images/", func(w http.ResponseWriter, r *http.Request) {
		show(w, "image/svg+xml", "image", crc32.ChecksumIEEE([]byte(r.URL.Path))%360)
	})
	return mux
}

func show(w http.ResponseWriter, contentType, name string, data any) {
	w.Header().Set("Content-Type", contentType)
	if err := pages.ExecuteTemplate(w, name, data); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
