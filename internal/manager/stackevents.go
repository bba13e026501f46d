package manager

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

const (
	stateChanged = "state changed"
	// stackType is what an event of a stack has as its resource's type.
	stackType = "OS::Heat::Stack"
)

// StackEvent is a change in the state of a resource, or of the stack itself.
type StackEvent struct {
	ID    string
	Time  time.Time
	Stack StackRef
	// Resource and PhysicalID are the stack's own for an event of the stack.
	Resource, Type, PhysicalID string
	Progress
}

// happening is an event of an execution that Heat would have an event for.
type happening struct {
	execution store.ExecutionID
	number    int
	time      time.Time
	// node and instance are "" for the root stack.
	node     plan.NodeID
	instance plan.InstanceID
	Progress
}

// story is all that has happened to a stack, as far as its events are kept.
type story struct {
	all []happening
	// first and last are places in all. An instance's first is the latest create, which made what it has.
	first, last map[plan.InstanceID]int
	// remarks holds the places in all of what leaves a status as it is.
	remarks map[int]bool
	// running is the execution that has not ended, if any.
	running store.ExecutionID
}

var (
	operationActions = map[string]store.StackAction{
		lifecycle.Create: store.StackCreate, lifecycle.Update: store.StackUpdate, lifecycle.Delete: store.StackDelete,
		lifecycle.CheckStatus: store.StackCheck, lifecycle.Suspend: store.StackSuspend, lifecycle.Resume: store.StackResume,
		plugins.Resize: store.StackUpdate, lifecycle.Restore: store.StackRestore, lifecycle.Abandon: store.StackDelete,
		lifecycle.Take: store.StackAdopt,
	}
	taskPhases = map[model.EventType]Phase{
		model.TaskStarted: InProgress, model.TaskSucceeded: Complete, model.TaskFailed: Failed,
	}
)

func (s records) storyOf(ctx context.Context, view *stackView) (*story, error) {
	told := &story{first: map[plan.InstanceID]int{}, last: map[plan.InstanceID]int{}, remarks: map[int]bool{}}
	return told, s.store.View(ctx, func(v *store.View) error {
		executions, err := v.Executions().List(view.stack.DeploymentKey)
		for i := 0; i < len(executions) && err == nil; i++ {
			e, number := executions[i], 0
			if !isStackAction(e) {
				continue
			} else if !e.Status.Final() {
				told.running = e.ID
			}
			err = v.Events().Scan(e.ID, 0, func(event model.Event) bool {
				number++
				if remark, found := remarkIn(event); found {
					told.remark(happening{e.ID, number, event.Time, event.Node, event.Instance, remark})
				} else if progress, counts := progressIn(e, event); counts {
					told.add(happening{e.ID, number, event.Time, event.Node, event.Instance, progress})
				}
				return true
			})
		}
		return err
	})
}

func progressIn(e *store.Execution, event model.Event) (progress Progress, counts bool) {
	action := actionOf(e)
	switch event.Type {
	case model.WorkflowStarted:
		return started(action), true
	case model.WorkflowSucceeded:
		return completed(action), true
	case model.WorkflowFailed, model.WorkflowCancelled:
		return Progress{action, Failed, byResources(action, cmp.Or(e.Error, event.Message))}, true
	case model.NodeEvent:
		if progress, passed := milestones[event.Message]; passed {
			return progress, true
		} else if event.Message == model.InstanceDeleted {
			return Progress{store.StackDelete, Complete, stateChanged}, true
		}
		if action != store.StackAdopt {
			action = store.StackCreate
		}
		return Progress{action, Complete, stateChanged}, event.Message == model.InstanceStarted
	}
	progress = Progress{operationActions[event.Operation], taskPhases[event.Type], stateChanged}
	if _, reason, given := strings.Cut(event.Message, " -> "); given && progress.Phase == Failed {
		progress.Reason = reason
	}
	return progress, progress.Action != "" && progress.Phase != ""
}

// add passes over what says nothing new, as a retry or an instance's start after its operation does.
func (s *story) add(h happening) {
	at, known := s.last[h.instance]
	if known && s.all[at].execution == h.execution && s.all[at].Phase == h.Phase && h.Phase != Failed &&
		(s.all[at].Action == h.Action || h.Action == store.StackCreate && h.Phase == Complete) {
		return
	}
	if h.Action == store.StackCreate && (h.Phase == InProgress || !known) {
		s.first[h.instance] = len(s.all)
	}
	s.last[h.instance], s.all = len(s.all), append(s.all, h)
}

// Events lists those of a stack, and of the stacks in it down to a depth, from the oldest.
func (s *Stacks) Events(ctx context.Context, who auth.Principal, ref StackRef, depth int) ([]StackEvent, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		deleted, err := s.deleted(ctx, who, ref, err)
		return []StackEvent{deleted.lastEvent()}, err
	}
	told, err := s.storyOf(ctx, view)
	if err != nil {
		return nil, err
	}
	var events []StackEvent
	for at, h := range told.all {
		event := StackEvent{Time: h.time, Progress: h.Progress}
		identify := func(of string) string {
			return uuid.NewSHA1(uuid.Nil, fmt.Appendf(nil, "%s %d %s", h.execution, h.number, of)).String()
		}
		if stack, is := view.refs[h.node]; is && view.shows(h.node, depth) && !told.remarks[at] {
			own := event
			own.ID, own.Stack, own.Resource, own.PhysicalID = identify("stack"), stack, stack.Name, stack.ID
			own.Type = stackType
			events = append(events, own)
		}
		stack, inStack := view.refs[h.node.Outer()]
		if h.node == "" || !inStack || !view.shows(h.node.Outer(), depth) || !isResource(h.node) {
			continue
		}
		event.ID, event.Stack, event.Resource = identify("resource"), stack, nameOf(h.node)
		if record := view.Topology().Record(h.instance); record != nil {
			event.Type = view.Topology().NodeOf(record.ID).Types.Type()
			if at > told.first[h.instance] {
				event.PhysicalID = view.physicalID(record)
			}
		}
		events = append(events, event)
	}
	return events, nil
}

// shows tells whether the stack at a path is the view's own, or is at most so deep in it.
func (v *stackView) shows(path plan.NodeID, depth int) bool {
	for ; path != v.path; path, depth = path.Outer(), depth-1 {
		if path == "" || depth <= 0 {
			return false
		}
	}
	return true
}
