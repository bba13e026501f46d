package workflow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// awaitHook waits until a user has cleared the task's hook, which holds for the rest of the execution.
func (inv *invocation) awaitHook(ctx context.Context) error {
	s, execution := inv.run.executor.config.Store, inv.run.execution.ID
	record, hook := inv.view.Record(inv.Spec.Instance), inv.Spec.Continuation.Hook
	reached, err := store.Read(ctx, s, func(v *store.View) (*store.ReachedHook, error) {
		return v.Executions().Hook(execution, record.ID, hook)
	})
	if errors.Is(err, store.ErrNotFound) {
		reached = &store.ReachedHook{Instance: record.ID, Node: record.Node, Hook: hook, At: time.Now()}
		err = s.Update(ctx, func(tx *store.Tx) error {
			if _, err := tx.Deployments().Leased(inv.run.lease); err != nil {
				return err
			}
			tx.Executions().PutHook(execution, reached)
			// Heat's clients find hooks by these very words.
			_, action, _ := strings.Cut(strings.ToUpper(string(hook)), "-")
			return AddEvents(tx, execution, Remark(record.Instance, "%s paused until Hook %s is cleared", action, hook))
		})
	}
	if err != nil && !errors.Is(err, store.ErrLeaseLost) {
		return plugins.Wait(math.MaxInt64, "the database: %v", err)
	} else if err != nil || reached.Cleared {
		return err
	}
	return plugins.Wait(math.MaxInt64, "the hook %s to be cleared: see \"cfy-go deployments hooks\"", hook)
}

// restrict fails an update that would do what its instance's node forbids.
func (inv *invocation) restrict() error {
	reason := describeRestriction(inv.Spec)
	inv.callbacks().tell(model.Event{
		Type: model.NodeEvent, Level: slog.LevelError, Instance: inv.Spec.Instance, Operation: lifecycle.Remark,
		Message: reason,
	}, "")
	return plugins.Fatalf("%s", reason)
}

func describeRestriction(task *graph.Task) string {
	return fmt.Sprintf("%s is restricted for resource.", task.Continuation.Restriction)
}

// wouldBreach words for a preview the restrictions at which its run would fail.
func wouldBreach(g graph.Graph) (warnings []string) {
	for i, task := range g.Tasks {
		if task.Continuation != nil && task.Continuation.Kind == graph.Restrict {
			warnings = append(warnings, fmt.Sprintf("the run would fail at %s: %s", task.Instance,
				describeRestriction(&g.Tasks[i])))
		}
	}
	return warnings
}
