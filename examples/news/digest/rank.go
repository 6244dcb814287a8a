package main

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

type article struct {
	URL       string    `json:"page_url"`
	Story     string    `json:"story"`
	Title     string    `json:"title"`
	Summary   string    `json:"summary"`
	Image     string    `json:"image"`
	Source    string    `json:"source"`
	Published time.Time `json:"published"`
}

// A story is the articles that tell it, the earliest first.
type story []article

func (s story) Lead() article { return s[0] }

type digest struct {
	Reader  string
	Stories []story
}

// group returns the stories, with the most widely printed first, and then the newest.
func group(articles []article) []story {
	byID := map[string]story{}
	for _, a := range articles {
		id := cmp.Or(a.Story, a.URL) // a very short text has no story id
		byID[id] = append(byID[id], a)
	}
	for _, s := range byID {
		slices.SortFunc(s, func(a, b article) int {
			return cmp.Or(a.Published.Compare(b.Published), cmp.Compare(a.Source, b.Source))
		})
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b story) int {
		return cmp.Or(len(b)-len(a), b.Lead().Published.Compare(a.Lead().Published), cmp.Compare(a.Lead().URL, b.Lead().URL))
	})
}

// rank picks up to n unread stories for each reader, by item-based collaborative filtering: a story scores the sum of its
// similarities to those that the reader has read. Ties keep the order of stories.
func rank(stories []story, clicks map[string][]string, n int) (digests []digest) {
	read := storiesRead(stories, clicks)
	similar := similarities(len(stories), read)
	for _, reader := range slices.Sorted(maps.Keys(read)) {
		scores := make([]float64, len(stories))
		for _, a := range read[reader] {
			for b, similarity := range similar[a] {
				scores[b] += similarity
			}
		}
		var unread []int
		for i := range stories {
			if _, found := slices.BinarySearch(read[reader], i); !found {
				unread = append(unread, i)
			}
		}
		slices.SortStableFunc(unread, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
		d := digest{Reader: reader}
		for _, i := range unread[:min(n, len(unread))] {
			d.Stories = append(d.Stories, stories[i])
		}
		digests = append(digests, d)
	}
	return digests
}

// storiesRead gives each reader's stories as sorted indexes. A click on any paper's copy counts for the story.
func storiesRead(stories []story, clicks map[string][]string) map[string][]int {
	storyOf := map[string]int{}
	for i, s := range stories {
		for _, a := range s {
			storyOf[a.URL] = i
		}
	}
	read := map[string][]int{}
	for reader, urls := range clicks {
		var own []int
		for _, url := range urls {
			if i, ok := storyOf[url]; ok {
				own = append(own, i)
			}
		}
		slices.Sort(own)
		read[reader] = slices.Compact(own)
	}
	return read
}

// similarities gives the cosine between the readerships of each two stories that share a reader.
func similarities(stories int, read map[string][]int) []map[int]float64 {
	similar, readers := make([]map[int]float64, stories), make([]float64, stories)
	for i := range similar {
		similar[i] = map[int]float64{}
	}
	for _, own := range read {
		for _, a := range own {
			readers[a]++
			for _, b := range own {
				similar[a][b]++
			}
		}
	}
	for a, shared := range similar {
		for b := range shared {
			shared[b] /= math.Sqrt(readers[a] * readers[b])
		}
	}
	return similar
}
