package kafka

import (
	"cmp"
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// commitPromptly commits whenever a batch has finished, since the sweeper and the operator go by the offsets.
func (s *session) commitPromptly(ctx context.Context, client *kgo.Client) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.progress.advanced:
		}
		for failures := 0; !s.commit(ctx, client); failures++ {
			if !sleep(ctx, commitInterval+backoff(failures)) {
				return
			}
		}
		sleep(ctx, commitInterval)
	}
}

// commit sends what is finished and not yet committed, and reports whether the broker took it.
// It may refuse during any rebalance, which at worst delivers the messages again.
func (s *session) commit(ctx context.Context, client *kgo.Client) bool {
	s.committing.Lock()
	defer s.committing.Unlock()
	offsets := s.progress.uncommitted()
	if len(offsets) == 0 {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, handover)
	defer cancel()
	var failure error
	client.CommitOffsetsSync(kgo.PreCommitFnContext(ctx, s.stampCommit),
		map[string]map[int32]kgo.EpochOffset{s.bus.name(s.topic): offsets},
		func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, resp *kmsg.OffsetCommitResponse, err error) {
			if failure = err; err == nil {
				failure = refusal(resp)
			}
		})
	if failure != nil {
		s.bus.log.Debug("commit failed", "group", s.group, "error", failure)
		return false
	}
	s.progress.committed(offsets)
	return true
}

func refusal(resp *kmsg.OffsetCommitResponse) (err error) {
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
		}
	}
	return err
}

func (s *session) stampCommit(req *kmsg.OffsetCommitRequest) error {
	stamp := s.layout.stamp()
	for _, topic := range req.Topics {
		for i := range topic.Partitions {
			topic.Partitions[i].Metadata = &stamp
		}
	}
	return nil
}

// findStale notes the commits that were meant for an earlier topic of this name.
func (s *session) findStale(_ context.Context, _ *kgo.Client, resp *kmsg.OffsetFetchResponse) error {
	s.stale = nil
	for _, topic := range resp.Topics {
		for _, p := range topic.Partitions {
			if p.Metadata != nil && s.layout.stale(*p.Metadata) {
				s.stale = append(s.stale, p.Partition)
			}
		}
	}
	return nil
}

type positions = map[string]map[int32]kgo.Offset

// dropStale runs right after findStale, and starts those partitions from the beginning.
func (s *session) dropStale(_ context.Context, offsets positions) (positions, error) {
	for _, partitions := range offsets {
		for id := range partitions {
			if slices.Contains(s.stale, id) {
				partitions[id] = kgo.NewOffset().AtStart()
			}
		}
	}
	return offsets, nil
}
