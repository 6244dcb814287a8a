package webtable

import (
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"
	pool "github.com/libp2p/go-buffer-pool"
)

// ErrTooLarge reports a compressed body that holds more than the caller allows.
var ErrTooLarge = errors.New("the stored body is too large")

var (
	fastEncoder = lazyEncoder(zstd.SpeedFastest)
	// The level above this one needs 35 MB for each core, and saves another few percent.
	bestEncoder = lazyEncoder(zstd.SpeedBetterCompression)

	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0)) // the options are valid
		return d
	})
	scratch = sync.Pool{New: func() any { return new([]byte) }}
)

func lazyEncoder(level zstd.EncoderLevel) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(ChunkSize), // the options are valid
			zstd.WithSingleSegment(true), zstd.WithZeroFrames(true), zstd.WithLowerEncoderMem(true))
		return e
	})
}

// compress returns data as one zstd frame that states its size, in a slice with no spare room.
func compress(data []byte, compression string) []byte {
	encoder := fastEncoder
	if compression == "best" {
		encoder = bestEncoder
	}
	buf := scratch.Get().(*[]byte)
	defer scratch.Put(buf)
	*buf = encoder().EncodeAll(data, (*buf)[:0])
	return append([]byte(nil), *buf...)
}

// Decompress returns the body that [Prepared.Compressed] holds, or [ErrTooLarge] if it has more than limit bytes.
func Decompress(compressed []byte, limit int64) ([]byte, error) {
	var h zstd.Header
	if err := h.Decode(compressed); err != nil {
		return nil, fmt.Errorf("stored body: %w", err)
	}
	if h.FrameContentSize > uint64(min(limit, ChunkSize)) {
		return nil, ErrTooLarge
	}
	const slack = 16 // lets the decoder copy in whole words
	data, err := decoder().DecodeAll(compressed, pool.Get(int(h.FrameContentSize) + slack)[:0])
	if err != nil {
		return nil, fmt.Errorf("stored body: %w", err)
	}
	return data, nil
}

// Recycle takes back a body from [Decompress] or [Table.Read] that nothing refers to any more. Calling it is optional.
func Recycle(body []byte) { pool.Put(body) }
