package manager

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// maxStarting is how many scheduled executions are being planned at once.
const maxStarting = 16

// scheduler starts the executions that schedules ask for.
type scheduler struct {
	store      *store.Store
	executions *Executions
	logger     *slog.Logger
}

// run starts what is due until ctx ends. Any number of managers may do
// so: a run is claimed in the transaction that stores its execution.
func (s *scheduler) run(ctx context.Context) {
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
		due, err := store.Read(ctx, s.store, func(v *store.View) ([]store.ScheduleKey, error) {
			return v.Schedules().Due(now)
		})
		away := errors.Is(err, store.ErrUnavailable)
		if err != nil && (!away || !wasAway) && ctx.Err() == nil {
			s.logger.Error("schedules are held up by the store", "error", err)
		}
		wasAway = away
		for _, key := range due {
			if _, already := starting.LoadOrStore(key, nil); already {
				continue
			}
			running.Go(func() {
				slots <- struct{}{}
				defer func() { <-slots; starting.Delete(key) }()
				err := survive(func() error { return s.runIfDue(ctx, key, now) })
				if err != nil && ctx.Err() == nil {
					s.logger.Error("a schedule is held up", "deployment", key.Deployment.ID, "schedule", key.ID, "error", err)
				}
			})
		}
	}
}

func (s *scheduler) runIfDue(ctx context.Context, key store.ScheduleKey, now time.Time) (err error) {
	defer func() {
		if errors.Is(err, store.ErrScheduleChanged) || errors.Is(err, store.ErrNotFound) {
			err = nil // another manager or an operator came first
		}
	}()
	sc, latest, err := readSchedule(ctx, s.store, key)
	if err != nil || !sc.Enabled || sc.Next.IsZero() || sc.Next.After(now) {
		return err
	}
	skipped := sc.Skipped
	run, err := schedule.Advance(sc, latest, now)
	if err != nil {
		return err
	}
	save := func(tx *store.Tx) error { return tx.Schedules().Put(*sc) }
	if run.IsZero() {
		err = s.store.Update(ctx, save)
	} else if err = s.start(ctx, sc, run); fault.IsRefusal(err) {
		schedule.Skip(sc, run, err.Error())
		sc.Enabled = !sc.StopOnFail || errors.Is(err, workflow.ErrHeld)
		err = s.store.Update(ctx, save)
	}
	if err == nil && sc.Skipped != skipped {
		s.logger.Warn("a scheduled run was skipped", "deployment", key.Deployment.ID, "schedule", key.ID, "run", sc.Skipped)
	}
	return err
}

func (s *scheduler) start(ctx context.Context, sc *store.Schedule, run time.Time) error {
	request := NewExecution{
		Deployment: sc.Deployment.ID, Workflow: sc.Workflow, Parameters: sc.Parameters, Queue: true,
		AllowUndeclared: sc.AllowUndeclared, Force: sc.Force, Preview: sc.DryRun,
		Patience: Patience{WaitAfterFail: sc.WaitAfterFail, Deadline: sc.Deadline},
	}
	claimRun := func(tx *store.Tx, execution *store.Execution) error {
		claimed := *sc
		claimed.Latest, claimed.Forgiven = execution.ID, false
		execution.ScheduledFor = run
		tx.Events().Append(execution, model.Event{
			Time: execution.CreatedAt, Type: model.WorkflowStage, Message: fmt.Sprintf("Schedule %q is due",
				sc.ID)})
		return tx.Schedules().Put(claimed)
	}
	return s.executions.startClaimed(ctx, actingFor(sc.Deployment.Tenant, sc.CreatedBy), request, claimRun)
}
