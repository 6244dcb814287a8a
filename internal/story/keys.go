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
// probability 1-(1-s^rows)^bands: 99.8% at 0.7 and 87% at 0.5.
// Keys are stored, so changing any of these starts every story afresh.
const (
	bands        = 15
	rows         = 3
	shingleWords = 3
	// A sketch has one character from each of sketchSize MinHash values. Texts
	// are similar when minShared of them agree, which is s of about 0.4.
	sketchSize = 128
	minShared  = 52
	// minWords keeps out paywall notices and captions, which repeat across
	// articles that have nothing else in common.
	minWords = 40
)

// Keys returns the signature of an article's text: a sketch of the whole,
// then a key for each MinHash band. It is empty for a text too short to judge.
func Keys(text string) []string {
	words := wordHashes(text)
	if len(words) < minWords*8 {
		return nil
	}
	var least [sketchSize]uint64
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
	var sketch [sketchSize]byte
	for i, h := range least {
		sketch[i] = '0' + byte(h%64)
	}
	keys := []string{string(sketch[:])}
	for band := range bands {
		var mins []byte
		for _, h := range least[band*rows:][:rows] {
			mins = binary.LittleEndian.AppendUint64(mins, h)
		}
		keys = append(keys, key(mins))
	}
	return keys
}

func similar(a, b string) bool {
	shared := 0
	for i := range min(len(a), len(b)) {
		if a[i] == b[i] {
			shared++
		}
	}
	return shared >= minShared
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
