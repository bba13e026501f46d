package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// maxStarting is how many scheduled executions are being planned at once.
const maxStarting = 16

// runSchedules starts what is due until ctx ends. Any number of managers may do
// so: a run is claimed in the transaction that stores its execution.
func (m *Manager) runSchedules(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	var starting sync.Map // planning may ask a cloud, and must not hold up other schedules
	slots := make(chan struct{}, maxStarting)
	var wasAway bool // an outage is logged once, not at each tick
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		now := time.Now()
		due, err := store.Read(ctx, m.store, func(v *store.View) ([]store.ScheduleKey, error) { return v.Schedules().Due(now) })
		away := errors.Is(err, store.ErrUnavailable)
		if err != nil && (!away || !wasAway) && ctx.Err() == nil {
			m.config.Logger.Error("schedules are held up by the store", "error", err)
		}
		wasAway = away
		for _, key := range due {
			if _, already := starting.LoadOrStore(key, nil); already {
				continue
			}
			running.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots; starting.Delete(key) }()
				if err := m.runSchedule(ctx, key, now); err != nil && ctx.Err() == nil {
					m.config.Logger.Error("a schedule is held up", "deployment", key.Deployment.ID, "schedule", key.ID, "error", err)
				}
			})
		}
	}
}

func (m *Manager) runSchedule(ctx context.Context, key store.ScheduleKey, now time.Time) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // it would be due again at each start of the daemon
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		} else if errors.Is(err, store.ErrScheduleChanged) || errors.Is(err, store.ErrNotFound) {
			err = nil // another manager or an operator came first
		}
	}()
	s, latest, err := readSchedule(ctx, m.store, key)
	if err != nil || !s.Enabled || s.Next.IsZero() || s.Next.After(now) {
		return err
	}
	skipped := s.Skipped
	run, err := schedule.Advance(s, latest, now)
	if err != nil {
		return err
	}
	if run.IsZero() {
		err = m.store.Update(ctx, func(tx *store.Tx) error { return tx.Schedules().Put(*s) })
	} else if err = m.startScheduled(ctx, s, run); fault.IsRefusal(err) {
		schedule.Skip(s, run, err.Error())
		s.Enabled = !s.StopOnFail
		err = m.store.Update(ctx, func(tx *store.Tx) error { return tx.Schedules().Put(*s) })
	}
	if err == nil && s.Skipped != skipped {
		m.config.Logger.Warn("a scheduled run was skipped", "deployment", key.Deployment.ID, "schedule", key.ID, "run", s.Skipped)
	}
	return err
}

func (m *Manager) startScheduled(ctx context.Context, s *store.Schedule, run time.Time) error {
	return m.As(s.Deployment.Tenant, s.CreatedBy).startClaimed(ctx, client.NewExecution{
		Deployment: s.Deployment.ID, Workflow: s.Workflow, Parameters: s.Parameters, Queue: true,
		Patience:              client.Patience{WaitAfterFail: s.WaitAfterFail, Deadline: s.Deadline},
		AllowCustomParameters: client.Flag(s.AllowUndeclared), Force: client.Flag(s.Force), DryRun: client.Flag(s.DryRun),
	}, func(tx *store.Tx, execution *store.Execution) error {
		claimed := *s
		claimed.Latest, claimed.Forgiven, execution.ScheduledFor = execution.ID, false, run
		tx.Events().Append(execution, model.Event{Time: execution.CreatedAt, Type: model.WorkflowStage, Message: fmt.Sprintf("Schedule %q is due", s.ID)})
		return tx.Schedules().Put(claimed)
	})
}

// startClaimed admits an execution only if its user may start it, and claim succeeds, in the same transaction.
func (a *Access) startClaimed(ctx context.Context, e client.NewExecution, claim func(*store.Tx, *store.Execution) error) error {
	request, err := a.newRequest(e)
	if err == nil && e.Workflow == "uninstall" {
		err = a.checkUninstall(ctx, e, "")
	}
	if err == nil {
		request.Claim = func(tx *store.Tx, e *store.Execution) error { return cmp.Or(checkMayStart(&tx.View, e), claim(tx, e)) }
		_, _, err = a.executor.Start(ctx, request)
	}
	return err
}
