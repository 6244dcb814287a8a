package control

import (
	"errors"
	"iter"
)

// stream turns a producer that can fail into a sequence whose last element is its error.
func stream[T any](produce func(yield func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		open := true
		err := produce(func(v T) bool { open = yield(v, nil); return open })
		if err != nil && open && !errors.Is(err, errEnough) {
			yield(*new(T), err)
		}
	}
}

// errEnough ends a producer early and is no failure.
var errEnough = errors.New("enough")

// relay yields what seq holds, converted, up to limit if that is not zero.
func relay[From, To any](seq iter.Seq2[From, error], limit int, yield func(To) bool, convert func(From) To) error {
	n := 0
	for v, err := range seq {
		if err != nil {
			return err
		}
		if n++; !yield(convert(v)) || n == limit {
			return errEnough
		}
	}
	return nil
}
