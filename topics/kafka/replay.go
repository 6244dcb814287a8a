package kafka

import (
	"context"
	"fmt"
	"maps"

	"trawl/topics"
)

// Replay calls handle with the messages that a topic holds now, oldest first in each partition, and stops at the first error.
func (b *Bus) Replay(ctx context.Context, t topics.Topic, handle func(topics.Message) error) error {
	offsets, err := b.Offsets(ctx, t)
	if err != nil {
		return err
	}
	ends := map[int32]int64{} // of the partitions that are not yet read
	for _, o := range offsets {
		ends[int32(o.Partition)] = o.End
	}
	reader, err := b.newReader(t)
	if err != nil {
		return err
	}
	defer reader.Close()
	l := b.layouts.get(t)
	for b.dropEmptied(ctx, t, ends); len(ends) > 0; {
		polling, cancel := context.WithTimeout(ctx, watchInterval)
		records, err := b.poll(polling, reader, batchMessages)
		cancel()
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case b.layouts.get(t).id != l.id:
			return fmt.Errorf("%s was deleted while it was being read", b.name(t))
		case len(records) == 0:
			b.dropEmptied(ctx, t, ends)
		}
		for _, r := range records {
			end := ends[r.Partition]
			if r.Offset+1 >= end {
				delete(ends, r.Partition)
			}
			if r.Offset < end {
				if err := handle(message(r)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// dropEmptied forgets the partitions that hold nothing before their end, as when retention has removed it.
func (b *Bus) dropEmptied(ctx context.Context, t topics.Topic, ends map[int32]int64) {
	starts, _ := b.admin.ListStartOffsets(ctx, b.name(t)) // a partition that does not answer is asked again later
	maps.DeleteFunc(ends, func(partition int32, end int64) bool {
		start := listed(starts, b.name(t), int(partition))
		return start.Err == nil && start.Offset >= end
	})
}
