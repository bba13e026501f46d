package manager

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// OperationState is where an operation stands, in Cloudify's words.
type OperationState string

// OperationPending is also that of one which was stopped, and would begin again with a resume.
const (
	OperationPending     OperationState = "pending"
	OperationStarted     OperationState = "started"
	OperationRescheduled OperationState = "rescheduled"
	OperationSucceeded   OperationState = "succeeded"
	OperationFailed      OperationState = "failed"
)

// Operation is one of an execution's.
type Operation struct {
	Execution store.ExecutionID
	// Number is as in its events.
	Number          int
	Name, Operation string
	// Instance is the source if Target is set.
	Instance, Target plan.InstanceID
	State            OperationState
	// Message is that of its last event.
	Message            string
	Retries            int
	StartedAt, EndedAt time.Time
}

// operationsByNumber gathers those of one execution.
type operationsByNumber map[int]*Operation

// Operations lists an execution's in the order of its graph. Those that have begun are known by their
// events, and the others by the journal, which is kept for as long as they may yet run.
func (s *Events) Operations(ctx context.Context, who auth.Principal, id string) ([]Operation, error) {
	return store.Read(ctx, s.store, func(v *store.View) ([]Operation, error) {
		execution, err := readExecution(v, who, id)
		if err != nil {
			return nil, err
		}
		journal, err := v.Executions().Journal(execution.ID)
		if err != nil {
			return nil, err
		}
		found := operationsByNumber{}
		found.addPlanned(journal)
		err = v.Events().Scan(execution.ID, 0, func(e model.Event) bool {
			found.addEvent(e)
			return true
		})
		return mapSlice(slices.Sorted(maps.Keys(found)), func(number int) Operation {
			o := *found[number]
			o.Execution, o.Number = execution.ID, number
			if execution.Status.Final() && o.EndedAt.IsZero() {
				o.State = OperationPending
			}
			return o
		}), err
	})
}

func operationOf(t *graph.Task) *Operation {
	o := &Operation{Name: t.String(), Operation: t.Operation, Instance: t.Instance, State: OperationPending}
	if t.Link != nil {
		o.Target = t.Link.Target
	}
	return o
}

func (found operationsByNumber) addPlanned(journal []*graph.Entry) {
	number := 0
	for _, entry := range journal {
		for _, segment := range entry.Segments {
			for i := range segment.Tasks {
				number++
				if task := &segment.Tasks[i]; task.Operation != "" && task.Continuation == nil {
					found[number] = operationOf(task)
				}
			}
		}
	}
}

func (found operationsByNumber) addEvent(e model.Event) {
	if e.Task == 0 {
		return
	}
	o := found[int(e.Task)]
	if o == nil {
		task := graph.Task{Instance: e.Instance, Operation: e.Operation}
		if e.Target != "" {
			task.Link = &graph.Link{Link: plan.Link{Target: e.Target}}
		}
		o = operationOf(&task)
		found[int(e.Task)] = o
	}
	if o.StartedAt.IsZero() {
		o.StartedAt = e.Time
	}
	o.State, o.Message, o.EndedAt = OperationStarted, e.Message, time.Time{}
	switch e.Type {
	case model.TaskRescheduled:
		o.State, o.Retries = OperationRescheduled, o.Retries+1
	case model.TaskSucceeded:
		o.State, o.EndedAt = OperationSucceeded, e.Time
	case model.TaskFailed:
		o.State, o.EndedAt = OperationFailed, e.Time
	default:
	}
}
