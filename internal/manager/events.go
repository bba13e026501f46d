package manager

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// queuePoll is how often a follower looks at an execution that is not running.
const queuePoll = 100 * time.Millisecond

// EventQuery selects a page of events.
type EventQuery struct {
	// Execution, or else Deployment, says whose.
	Execution, Deployment string
	// Match is nil to keep all, and then the page is found with no scan.
	Match        func(client.Event) bool
	Offset, Size int
	// Descending counts from the newest.
	Descending bool
	// Wait holds back an empty page of an execution that has not ended.
	Wait time.Duration
}

// Events returns a page, and the number of events on all pages.
func (a *Access) Events(ctx context.Context, q EventQuery) (page []client.Event, total int, err error) {
	deadline := time.After(q.Wait)
	for {
		var poll <-chan time.Time
		changed := a.executor.Changed(store.ExecutionID(q.Execution))
		if changed == nil {
			poll = time.After(queuePoll)
		}
		ended := true
		err = a.store.View(ctx, func(v *store.View) error {
			if q.Execution == "" && q.Match == nil {
				page, total, err = a.pageOfHistory(v, q)
				return err
			}
			executions, err := a.executionsOf(v, q)
			if err != nil {
				return err
			}
			ended = q.Execution == "" || executions[0].Status.Final()
			if q.Descending {
				page, total, err = readLastEvents(v, executions, q)
			} else {
				page, total, err = readEvents(v, executions, q)
			}
			return err
		})
		if err != nil || ended || len(page) > 0 {
			return page, total, err
		}
		select {
		case <-changed:
		case <-poll:
		case <-deadline:
			return page, total, nil
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}
}

func (a *Access) executionsOf(v *store.View, q EventQuery) ([]*store.Execution, error) {
	if q.Execution == "" {
		return a.history(v, q.Deployment)
	}
	execution, err := a.readExecution(v, q.Execution)
	return []*store.Execution{execution}, err
}

func readEvents(v *store.View, executions []*store.Execution, q EventQuery) (page []client.Event, total int, err error) {
	for _, execution := range executions {
		switch {
		case q.Match == nil && (len(page) == q.Size || total+execution.Events <= q.Offset):
			total += execution.Events
		case q.Match == nil:
			err = v.Events().Scan(execution.ID, max(q.Offset-total, 0), func(event model.Event) bool {
				if len(page) < q.Size {
					page = append(page, describeEvent(execution, event))
				}
				return len(page) < q.Size
			})
			total += execution.Events
		default:
			err = v.Events().Scan(execution.ID, 0, func(event model.Event) bool {
				if described := describeEvent(execution, event); q.Match(described) {
					if total++; total > q.Offset && len(page) < q.Size {
						page = append(page, described)
					}
				}
				return true
			})
		}
		if err != nil {
			break
		}
	}
	return page, total, err
}

func readLastEvents(v *store.View, executions []*store.Execution, q EventQuery) ([]client.Event, int, error) {
	_, total, err := readEvents(v, executions, EventQuery{Match: q.Match})
	if err != nil {
		return nil, 0, err
	}
	end := max(total-q.Offset, 0)
	q.Size = min(q.Size, end)
	q.Offset = end - q.Size
	page, _, err := readEvents(v, executions, q)
	slices.Reverse(page)
	return page, total, err
}

func describeEvent(execution *store.Execution, e model.Event) client.Event {
	described := client.Event{
		Type: client.TypeEvent, Timestamp: client.Time{Time: e.Time}, ReportedAt: client.Time{Time: e.Time}, Message: e.Message, EventType: string(e.Type),
		Blueprint: execution.Blueprint, Deployment: execution.Deployment.ID, Execution: string(execution.ID), Workflow: execution.Workflow,
		Node: string(e.Node), Instance: string(e.Instance), Operation: e.Operation, Task: int(e.Task), After: int(e.After),
	}
	if e.Target != "" {
		described.Source, described.Target = string(e.Instance), string(e.Target)
	}
	if e.Type == model.Log {
		described.Type, described.Level = client.TypeLog, levelName(e.Level)
	}
	return described
}

func levelName(level slog.Level) string {
	switch {
	case level >= slog.LevelError:
		return "error"
	case level >= slog.LevelWarn:
		return "warning"
	case level >= slog.LevelInfo:
		return "info"
	}
	return "debug"
}
