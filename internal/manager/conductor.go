package manager

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	// A group is looked at again soon after it has moved, and ever more seldom while it has not.
	shortestLook = 5 * time.Millisecond
	longestLook  = 500 * time.Millisecond
	// orphanPatrol is how often a cluster's manager looks for groups that others have begun.
	orphanPatrol = 5 * time.Second
)

// conductor moves execution groups on. Each step follows from what is stored, and a member is claimed in the
// transaction that admits its execution. So any number of managers may conduct one group, before or after a crash.
type conductor struct {
	records
	executions *Executions
	updates    *Updates
	logger     *slog.Logger

	ctx      context.Context
	stop     context.CancelFunc
	followed sync.WaitGroup

	mu sync.Mutex // guards woken
	// woken has, for each group that is followed here, the way to have it looked at now.
	woken map[string]chan struct{}
}

func newConductor(visible records, executions *Executions, updates *Updates, logger *slog.Logger) *conductor {
	ctx, stop := context.WithCancel(context.Background())
	return &conductor{
		records: visible, executions: executions, updates: updates, logger: logger,
		ctx: ctx, stop: stop, woken: map[string]chan struct{}{},
	}
}

// patrol follows the groups that have not ended: once, or in a cluster until ctx ends.
func (c *conductor) patrol(ctx context.Context) {
	for {
		active, err := store.Read(ctx, c.store, func(v *store.View) ([]string, error) {
			return v.ExecutionGroups().Active()
		})
		for _, id := range active {
			c.follow(id)
		}
		if err == nil && c.store.Cluster() == nil {
			return
		}
		select {
		case <-time.After(orphanPatrol):
		case <-ctx.Done():
			return
		}
	}
}

// follow conducts a group until it ends, unless that is being done.
func (c *conductor) follow(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return
	}
	if c.woken[id] == nil {
		woken := make(chan struct{}, 1)
		c.woken[id] = woken
		c.followed.Go(func() { c.conduct(id, woken) })
		return
	}
	select {
	case c.woken[id] <- struct{}{}:
	default:
	}
}

// letGo tells whether a group that has ended may be forgotten, which it may not if it has been resumed meanwhile.
func (c *conductor) letGo(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.woken[id]) > 0 {
		return false
	}
	delete(c.woken, id)
	return true
}

func (c *conductor) conduct(id string, woken <-chan struct{}) {
	turn := &groupTurn{conductor: c, id: id}
	var troubled bool // trouble is logged once, not at each look
	for pause := shortestLook; ; pause = min(2*pause, longestLook) {
		moved, ended, err := turn.take(c.ctx)
		if err != nil && !troubled && c.ctx.Err() == nil && !errors.Is(err, store.ErrUnavailable) {
			c.logger.Error("an execution group is held up", "group", id, "error", err)
		}
		troubled = err != nil
		if ended && c.letGo(id) {
			return
		} else if moved {
			pause = shortestLook
		}
		select {
		case <-woken:
		case <-time.After(pause):
		case <-c.ctx.Done():
			return
		}
	}
}

// close leaves the groups unfinished, for the next patrol.
func (c *conductor) close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.followed.Wait()
}
