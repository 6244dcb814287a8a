package story

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// Two texts that share a fraction s of their shingles share a key with
// probability 1-(1-s^rows)^bands: 99.8% at 0.7, 87% at 0.5 and 1.5% at 0.1.
// Keys are stored, so changing any of these starts every story afresh.
const (
	bands        = 15
	rows         = 3
	shingleWords = 3
	// minWords keeps out paywall notices and captions, which repeat across
	// articles that have nothing else in common.
	minWords = 40
)

// Keys returns the signature of an article's text: a key for the exact text,
// then one for each MinHash band. It is empty for a text too short to judge.
func Keys(text string) []string {
	words := wordHashes(text)
	if len(words) < minWords*8 {
		return nil
	}
	var least [bands * rows]uint64
	for i := range least {
		least[i] = math.MaxUint64
	}
	for i := 0; i+shingleWords*8 <= len(words); i += 8 {
		// A generator seeded by the shingle yields its value under each hash function.
		hashes := rand.NewPCG(xxhash.Sum64(words[i:i+shingleWords*8]), 0)
		for j := range least {
			least[j] = min(least[j], hashes.Uint64())
		}
	}
	keys := []string{key(words)}
	for band := range bands {
		var mins []byte
		for _, h := range least[band*rows:][:rows] {
			mins = binary.LittleEndian.AppendUint64(mins, h)
		}
		keys = append(keys, key(mins))
	}
	return keys
}

func key(data []byte) string { return fmt.Sprintf("%016x", xxhash.Sum64(data)) }

// wordHashes returns eight bytes for each word, whatever its case. In scripts
// written without spaces, each character counts as a word.
func wordHashes(text string) []byte {
	var hashes, word []byte
	endWord := func() {
		if len(word) > 0 {
			hashes = binary.LittleEndian.AppendUint64(hashes, xxhash.Sum64(word))
			word = word[:0]
		}
	}
	for _, r := range text {
		inWord := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
		if inWord {
			word = utf8.AppendRune(word, unicode.ToLower(r))
		}
		if !inWord || r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) {
			endWord()
		}
	}
	endWord()
	return hashes
}
