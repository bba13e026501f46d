// Package retention deletes the history that is older than an operator wants.
//
// Each deletion is decided again within its transaction, so any number of
// managers may sweep one store at once, beside running executions.
package retention

import (
	"context"
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
)

// These keep each transaction short, as executions wait for the same writer.
const (
	readAtOnce       = 1000
	executionsAtOnce = 100
	eventsAtOnce     = 20_000
)

// Policy says how long each kind is kept, or with 0 that it is kept for good.
// Events and executions count from the execution's end.
type Policy struct{ Events, Executions, Audit time.Duration }

// Deleted counts what a sweep removed.
type Deleted struct{ Events, Executions int }

type verdict int

const (
	keep verdict = iota
	dropEvents
	dropAll
)

func past(limit time.Duration, since, now time.Time) bool { return limit > 0 && now.Sub(since) > limit }

func (p Policy) judge(v *store.View, e *store.Execution, now time.Time) (verdict, error) {
	recordIsOld := past(p.Executions, e.EndedAt, now)
	eventsAreOld := (recordIsOld || past(p.Events, e.EndedAt, now)) && e.Events > 0 && !e.EventsExpired
	if !e.Status.Final() || !recordIsOld && !eventsAreOld {
		return keep, nil
	}
	switch needs, err := v.Executions().Needs(e); {
	case err != nil:
		return keep, err
	case recordIsOld && !needs.Record:
		return dropAll, nil
	case eventsAreOld && !needs.Events:
		return dropEvents, nil
	}
	return keep, nil
}

// Sweep applies the policy to events and executions.
func (p Policy) Sweep(ctx context.Context, s *store.Store, now time.Time) (total Deleted, err error) {
	for after := store.ExecutionID(""); ; {
		due, last, err := p.find(ctx, s, after, now)
		if err != nil || last == "" {
			return total, err
		}
		after = last
		if len(due) == 0 {
			continue
		}
		deleted, err := p.delete(ctx, s, due, now)
		if err != nil {
			return total, err
		}
		total = Deleted{total.Events + deleted.Events, total.Executions + deleted.Executions}
	}
}

// find returns some that are due, and the last one that it looked at, if any.
func (p Policy) find(
	ctx context.Context, s *store.Store, after store.ExecutionID, now time.Time,
) (due []store.ExecutionID, last store.ExecutionID, err error) {
	err = s.View(ctx, func(v *store.View) (failure error) {
		read, events := 0, 0
		err := v.Executions().After(after, func(e *store.Execution) bool {
			if !past(p.Events, e.CreatedAt, now) && !past(p.Executions, e.CreatedAt, now) {
				return false
			}
			var found verdict
			found, failure = p.judge(v, e, now)
			if found != keep {
				due, events = append(due, e.ID), events+e.Events
			}
			last, read = e.ID, read+1
			return failure == nil && read < readAtOnce && len(due) < executionsAtOnce && events < eventsAtOnce
		})
		return errors.Join(err, failure)
	})
	return due, last, err
}

func (p Policy) delete(
	ctx context.Context, s *store.Store, due []store.ExecutionID, now time.Time,
) (deleted Deleted, err error) {
	err = s.Update(ctx, func(tx *store.Tx) error {
		deleted = Deleted{}
		for _, id := range due {
			e, err := tx.Executions().Get(id)
			if errors.Is(err, store.ErrNotFound) {
				continue
			} else if err != nil {
				return err
			}
			found, err := p.judge(&tx.View, e, now)
			if err != nil {
				return err
			}
			if found != keep && !e.EventsExpired {
				deleted.Events += e.Events
			}
			switch found {
			case dropEvents:
				tx.Events().Expire(e, now)
			case dropAll:
				tx.Executions().Delete(e)
				deleted.Executions++
			}
		}
		return nil
	})
	return deleted, err
}
