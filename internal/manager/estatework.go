package manager

import (
	"context"
	"fmt"
	"runtime/debug"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

const (
	// Records that are brought at once share their commits.
	broughtAtOnce = 128
	// bytesAtOnce bounds the JSON that those are read from.
	bytesAtOnce = 32 << 20
)

// crew works on many records at once, until the first failure.
type crew struct {
	group *errgroup.Group
	room  *semaphore.Weighted
}

func newCrew(ctx context.Context) (*crew, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return &crew{group, semaphore.NewWeighted(bytesAtOnce)}, ctx
}

// start waits for room for a record of a size.
func (c *crew) start(ctx context.Context, size int64, work func() error) {
	size = min(max(size, bytesAtOnce/broughtAtOnce), bytesAtOnce)
	if err := c.room.Acquire(ctx, size); err != nil {
		c.group.Go(func() error { return err })
		return
	}
	c.group.Go(func() (err error) {
		defer c.room.Release(size)
		defer func() {
			if cause := recover(); cause != nil { // no request's guard reaches this goroutine
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return work()
	})
}

func forEach[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	c, ctx := newCrew(ctx)
	for _, item := range items {
		c.start(ctx, 0, func() error { return work(ctx, item) })
	}
	return c.group.Wait()
}
