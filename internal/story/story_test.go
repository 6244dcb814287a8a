package story

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// memoryIndex yields before each step, so that goroutines interleave.
type memoryIndex struct {
	entries  sync.Map
	putsLeft *int // if set, puts fail once it reaches 0
}

var errDown = errors.New("index is down")

func (m *memoryIndex) Get(_ context.Context, keys []string) (map[string]string, error) {
	runtime.Gosched()
	found := map[string]string{}
	for _, k := range keys {
		if v, ok := m.entries.Load(k); ok {
			found[k] = fmt.Sprint(v)
		}
	}
	return found, nil
}

func (m *memoryIndex) PutIfAbsent(_ context.Context, key, value string) (string, error) {
	runtime.Gosched()
	if m.putsLeft != nil {
		if *m.putsLeft == 0 {
			return "", errDown
		}
		*m.putsLeft--
	}
	winner, _ := m.entries.LoadOrStore(key, value)
	return fmt.Sprint(winner), nil
}

// writer makes up texts whose words are as unevenly common as real ones.
type writer struct{ *rand.Zipf }

func newWriter() writer { return writer{rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 20000)} }

func (w writer) text(words int) string {
	var b strings.Builder
	for range words {
		fmt.Fprintf(&b, "w%d ", w.Uint64())
	}
	return b.String()
}

// reprint gives a wire story a paper's own opening and footer.
func (w writer) reprint(wire string) string { return w.text(40) + wire + w.text(30) }

func storyOf(t *testing.T, index Index, text string) string {
	t.Helper()
	id, err := Assign(t.Context(), index, Keys(text))
	if err != nil {
		t.Error(err)
	}
	return id
}

func TestReprintsShareAStory(t *testing.T) {
	const stories = 100
	for _, tc := range []struct{ words, atLeast int }{{400, 99}, {200, 92}} {
		w, index, grouped := newWriter(), &memoryIndex{}, 0
		for range stories {
			wire := w.text(tc.words)
			first := storyOf(t, index, w.reprint(wire))
			if storyOf(t, index, w.reprint(wire)) == first {
				grouped++
			}
		}
		t.Logf("%d words: %d of %d pairs grouped", tc.words, grouped, stories)
		if grouped < tc.atLeast {
			t.Errorf("want at least %d", tc.atLeast)
		}
	}
}

func TestASharedFooterDoesNotMergeStories(t *testing.T) {
	const articles = 500
	w, index, ids := newWriter(), &memoryIndex{}, map[string]bool{}
	footer := w.text(70)
	for range articles {
		ids[storyOf(t, index, w.text(210)+footer)] = true
	}
	if len(ids) != articles {
		t.Errorf("%d unrelated articles made %d stories", articles, len(ids))
	}
}

func TestRacingReprintsConverge(t *testing.T) {
	w, index := newWriter(), &memoryIndex{}
	for range 25 {
		wire := w.text(800)
		signatures, ids := make([][]string, 4), []string{"", "", "", ""}
		for i := range signatures {
			signatures[i] = Keys(w.reprint(wire))
		}
		var wg sync.WaitGroup
		for i := range ids {
			wg.Go(func() { ids[i], _ = Assign(t.Context(), index, signatures[i]) })
		}
		wg.Wait()
		ids = append(ids, storyOf(t, index, w.reprint(wire)))
		for _, signature := range signatures {
			again, _ := Assign(t.Context(), index, signature)
			ids = append(ids, again)
		}
		if len(slices.Compact(ids)) != 1 || ids[0] == "" {
			t.Fatalf("one story got the ids %q", ids)
		}
	}
}

func TestAFailedCallCanBeRepeated(t *testing.T) {
	text := newWriter().text(200)
	want := storyOf(t, &memoryIndex{}, text)
	for puts := range bands + 1 {
		index := &memoryIndex{putsLeft: &puts}
		if _, err := Assign(t.Context(), index, Keys(text)); !errors.Is(err, errDown) {
			t.Fatalf("got %v, want the index's error", err)
		}
		index.putsLeft = nil
		if got := storyOf(t, index, text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestKeys(t *testing.T) {
	text := newWriter().text(100)
	if got := Keys(text); len(got) != 16 || !slices.Equal(got, Keys(strings.ToUpper(strings.ReplaceAll(text, " ", ",\n")))) {
		t.Errorf("want 16 keys, whatever the case and punctuation; got %q", got)
	}
	if id := storyOf(t, &memoryIndex{}, "Subscribe to read this article."); id != "" {
		t.Errorf("a notice got the story %q", id)
	}
	characters := make([]rune, 300)
	for i := range characters {
		characters[i] = '一' + rune(i)
	}
	chinese := string(characters)
	index := &memoryIndex{}
	if a, b := storyOf(t, index, chinese), storyOf(t, index, "本报讯"+chinese); a == "" || a != b {
		t.Errorf("text without spaces got the stories %q and %q", a, b)
	}
}
