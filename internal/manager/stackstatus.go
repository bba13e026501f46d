package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// StackRef names a stack, which may be nested.
type StackRef struct{ Name, ID string }

// Phase says how far an action has come.
type Phase string

// The phases.
const (
	InProgress Phase = "IN_PROGRESS"
	Complete   Phase = "COMPLETE"
	Failed     Phase = "FAILED"
)

// Progress is the state of a stack or a resource.
type Progress struct {
	Action store.StackAction
	Phase  Phase
	Reason string
}

// Stack is one that was made through Heat's API, or one that is nested in that.
type Stack struct {
	StackRef
	// Parent is an id, and "" unless it is nested.
	Parent string
	// Owner is a user's name.
	Owner, Description string
	Tags               []string
	Timeout            *int
	RollsBack          bool
	Progress
	CreatedAt, UpdatedAt, DeletedAt time.Time
	// Parameters come only with Get. The hidden ones are value.Redacted.
	Parameters value.Map
}

func noSuchStack(name string) error {
	return fault.New(fault.NotFound, "The Stack (%s) could not be found.", name)
}

// findStack returns the stack that may hold a nested one with ref's ID, or with no ID the one of its name.
func (s records) findStack(ctx context.Context, who auth.Principal, ref StackRef) (*store.Stack, error) {
	stack, err := store.Read(ctx, s.store, func(v *store.View) (*store.Stack, error) {
		if ref.ID == "" && validStackName().MatchString(ref.Name) {
			return v.Stacks().Get(deploymentKey(who, ref.Name))
		}
		return v.Stacks().Holding(who.Tenant, ref.ID)
	})
	if errors.Is(err, store.ErrNotFound) || err == nil && stack.UUID == ref.ID && ref.Name != "" && ref.Name != stack.ID {
		return nil, noSuchStack(cmp.Or(ref.Name, ref.ID))
	}
	return stack, err
}

// Find returns the whole name of the stack that has an id, or else a name.
func (s *Stacks) Find(ctx context.Context, who auth.Principal, nameOrID string) (StackRef, error) {
	stack, err := s.findStack(ctx, who, StackRef{ID: nameOrID})
	if fault.NotFound.Is(err) {
		stack, err = s.findStack(ctx, who, StackRef{Name: nameOrID})
	}
	if err != nil {
		deleted, err := s.deleted(ctx, who, StackRef{ID: nameOrID}, err)
		return deleted.StackRef, err
	} else if nameOrID == stack.ID || nameOrID == stack.UUID {
		return StackRef{stack.ID, stack.UUID}, nil
	}

	view, err := s.view(ctx, who, StackRef{ID: nameOrID})
	if err != nil {
		return StackRef{}, err
	}
	return view.refs[view.path], nil
}

// StackQuery adds other stacks to a list.
type StackQuery struct{ Nested, Deleted bool }

// List returns a tenant's stacks. Nested ones come with no description.
func (s *Stacks) List(ctx context.Context, who auth.Principal, q StackQuery) (shown []Stack, err error) {
	var deleted []*store.DeletedStack
	err = s.store.View(ctx, func(v *store.View) error {
		all, err := v.Stacks().List(who.Tenant)
		shown = make([]Stack, len(all))
		for i := 0; i < len(all) && err == nil; i++ {
			shown[i], err = showStack(v, all[i])
		}
		if q.Deleted && err == nil {
			deleted, err = v.DeletedStacks().List(who.Tenant)
		}
		return err
	})
	if err != nil || !q.Nested {
		return append(shown, mapSlice(deleted, showDeleted)...), err
	}

	for _, root := range shown {
		nested, err := s.within(ctx, who, root)
		if err != nil && !fault.NotFound.Is(err) { // else it has just been deleted
			return nil, err
		}
		shown = append(shown, nested...)
	}
	return append(shown, mapSlice(deleted, showDeleted)...), nil
}

func showStack(v *store.View, stack *store.Stack) (Stack, error) {
	d, err := v.Deployments().Get(stack.DeploymentKey)
	if err != nil {
		return Stack{}, err
	}
	shown := Stack{
		StackRef: StackRef{stack.ID, stack.UUID}, Owner: store.NameOf(d.CreatedBy), Description: d.Description,
		Tags: stack.Tags, Timeout: stack.Timeout, RollsBack: stack.RollsBack, CreatedAt: d.CreatedAt,
		UpdatedAt: stack.UpdatedAt,
	}
	shown.Progress, err = progressOf(v, stack, d)
	return shown, err
}

// isStackAction is false for what Heat does with no change of a stack's status.
func isStackAction(e *store.Execution) bool { return !e.DryRun && e.Workflow != deleteSnapshotWorkflow }

// latestAction returns the execution that a stack's status tells of, or nil if that has expired.
func latestAction(v *store.View, d *store.Deployment) (*store.Execution, error) {
	latest, err := v.Executions().Get(d.Latest)
	if err != nil || isStackAction(latest) {
		return latest, err
	}
	all, err := v.Executions().List(d.DeploymentKey)
	for _, e := range slices.Backward(all) {
		if isStackAction(e) && !e.StartedAt.IsZero() {
			return e, nil
		}
	}
	return nil, err
}

// progressOf tells of the latest execution, whoever has started it. While the tender has more to do, nothing has ended.
func progressOf(v *store.View, stack *store.Stack, d *store.Deployment) (Progress, error) {
	if stack.Tended && (stack.Execution == "" || stack.Action == store.StackDelete) {
		return started(stack.Action), nil
	}
	e, err := latestAction(v, d)
	// A refusal stands until there is a later action. Ids of executions sort by time.
	if stack.Refusal != "" && (e == nil || stack.After == d.Latest || e.ID != d.Latest && e.ID <= stack.After) {
		return Progress{stack.Action, Failed, stack.Refusal}, err
	} else if e == nil {
		return completed(stack.Action), err
	}
	action := actionOf(e)
	switch {
	case !e.Status.Final():
		return started(action), nil
	case stack.Tended && e.ID == stack.Execution && e.Status != store.Terminated:
		return started(store.StackRollback), nil
	case e.Status == store.Cancelled:
		return Progress{action, Failed, fmt.Sprintf("Stack %s cancelled", action)}, nil
	case e.Status != store.Terminated:
		return Progress{action, Failed, byResources(action, e.Error)}, nil
	case action == store.StackCheck && d.Size.Broken > 0:
		return Progress{action, Failed, fmt.Sprintf("Resource CHECK failed: %d resources are broken", d.Size.Broken)}, nil
	}
	return completed(action), nil
}

// failedTask matches the beginning of a line in which an execution tells of one. A copy stands for its resource.
var failedTask = regexp.MustCompile(`(?m)^(?://snapshot-[^/]+/)?(\S+)_[0-9a-z]{6}(?:~\d+)?(?:\.\w+)?: `)

// byResources names resources as Heat does where a failure names tasks.
func byResources(action store.StackAction, failure string) string {
	return failedTask.ReplaceAllStringFunc(failure, func(task string) string {
		path := strings.ReplaceAll(failedTask.FindStringSubmatch(task)[1], "/", ".resources.")
		return fmt.Sprintf("Resource %s failed: resources.%s: ", action, path)
	})
}

func started(action store.StackAction) Progress {
	return Progress{action, InProgress, fmt.Sprintf("Stack %s started", action)}
}

func completed(action store.StackAction) Progress {
	return Progress{action, Complete, fmt.Sprintf("Stack %s completed successfully", action)}
}

// actionOf also has a word for what our own commands, policies and signals start.
func actionOf(e *store.Execution) store.StackAction {
	switch {
	case e.StackAction != "":
		return e.StackAction
	case workflowActions[e.Workflow] != "":
		return workflowActions[e.Workflow]
	case e.Workflow == "install":
		return store.StackCreate
	case e.Workflow == "uninstall":
		return store.StackDelete
	case strings.HasPrefix(e.Workflow, "check_"):
		return store.StackCheck
	case e.Parameters[planner.RestoreParameter] != nil:
		return store.StackRestore
	case e.Update != nil && e.Update.Returns != 0:
		return store.StackRollback
	}
	return store.StackUpdate
}

// Get returns one stack, even a deleted one. Clients poll it, so a root costs no reading of its resources.
func (s *Stacks) Get(ctx context.Context, who auth.Principal, ref StackRef) (Stack, error) {
	found, err := s.findStack(ctx, who, ref)
	if err != nil {
		return s.deleted(ctx, who, ref, err)
	}
	root, err := store.Read(ctx, s.store, func(v *store.View) (shown Stack, err error) {
		stack, err := v.Stacks().Get(found.DeploymentKey) // with the execution that it tells of
		if err != nil {
			return shown, err
		} else if stack.UUID != found.UUID {
			return shown, store.ErrNotFound
		}
		if shown, err = showStack(v, stack); err == nil {
			shown.Parameters, err = parametersOf(v, who, stack.ID)
		}
		return shown, err
	})
	if errors.Is(err, store.ErrNotFound) {
		return s.deleted(ctx, who, ref, noSuchStack(ref.Name))
	} else if err != nil || ref.ID == found.UUID {
		return root, err
	}
	return s.getNested(ctx, who, ref, root)
}

func parametersOf(v *store.View, who auth.Principal, name string) (value.Map, error) {
	d, err := readDeployment(v, who, name)
	if err != nil {
		return nil, err
	}
	revision, err := v.Revisions().Get(d.DeploymentKey, d.Revision)
	if err != nil || len(revision.Inputs) == 0 {
		return nil, err
	}
	concealed, err := v.Deployments().Concealed(d.DeploymentKey)
	return showInputs(redact.New(concealed), revision.Inputs, revision.HiddenInputs), err
}
