package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Request asks for a workflow to be run.
type Request struct {
	Deployment store.DeploymentKey
	Workflow   string
	Parameters map[string]any
	User       string
	// Secrets are those among Parameters.
	Secrets []redact.Secret
	// AllowUndeclared accepts parameters that the workflow does not declare.
	AllowUndeclared bool
	// Force ignores the workflow's availability rules.
	Force bool
	// Queue waits for a busy deployment where the request would be refused.
	Queue bool
	// Confirms lets the workflow run on a held deployment, whose source is then known to have let go.
	Confirms bool
	// DryRun plans and runs nothing. With Unrecorded it leaves no execution either.
	DryRun, Unrecorded bool
	// Digest, unless "", refuses the request if its plan is not the one that a preview gave it for.
	Digest string
	// These are as in store.Execution.
	Retries       int
	RetryInterval *time.Duration
	WaitAfterFail time.Duration
	// Deadline is how long the execution may run, or 0 for any time.
	Deadline time.Duration
	// Parent is as in store.Execution.
	Parent store.ExecutionID
	// Claim, if set, is part of the transaction that first stores the execution,
	// and may add events to it. If it fails, nothing starts.
	Claim func(*store.Tx, *store.Execution) error
}

// add stores a new execution together with the request's claim.
func (r Request) add(tx *store.Tx, execution *store.Execution) error {
	if r.Claim != nil {
		if err := r.Claim(tx, execution); err != nil {
			return err
		}
	}
	tx.Executions().Add(execution)
	tx.Executions().Put(execution)
	return nil
}

// errStale tells that the deployment changed between planning and admission.
var errStale = errors.New("the deployment changed meanwhile")

// Start admits an execution and returns it with its graph. One that is queued
// has no graph yet, as it is planned when its turn comes.
func (e *Executor) Start(ctx context.Context, request Request) (*store.Execution, graph.Graph, error) {
	for {
		execution, g, err := e.starter().tryStart(ctx, request)
		if !errors.Is(err, errStale) {
			return execution, g, err
		}
	}
}

// starter plans a new execution and stores it, to run or to wait in its queue.
type starter struct{ *Executor }

func (e *Executor) starter() starter { return starter{e} }

func (e starter) tryStart(ctx context.Context, request Request) (*store.Execution, graph.Graph, error) {
	var g graph.Graph
	e.opening <- struct{}{}
	d, err := e.Open(ctx, request.Deployment)
	<-e.opening
	if err != nil {
		return nil, g, err
	}
	if err := request.passHold(d.record, d.topology.Plan()); err != nil {
		return nil, g, err
	}
	execution, err := newExecution(d, request)
	if err != nil {
		return nil, g, err
	}
	r := e.newRun(d, execution)
	r.unattended = request.Claim != nil
	interrupted := !request.DryRun && e.interrupted(d.record)
	if !request.DryRun && d.record.Busy() && !interrupted {
		if !request.Queue {
			return nil, g, refusef(Busy, "deployment %q is running execution %s: wait for it, cancel it, or queue behind it",
				d.record.ID, d.record.Latest)
		}
		return execution, g, e.enqueue(ctx, request, d, execution)
	}
	if !request.Force {
		err = checkAvailable(d.topology, request.Workflow)
	}
	if err != nil && request.Digest != "" && !request.DryRun {
		err = refusef(Outdated, "the plan is not the one whose digest is %s: %w", request.Digest, err)
	}
	if err == nil && interrupted {
		if _, err = r.draw(ctx); err == nil {
			err = cmp.Or(e.displaceInterrupted(ctx, request.Deployment), errStale)
		}
	}
	if err == nil {
		g, err = r.plan(ctx)
	}
	if err != nil {
		return nil, g, err
	}
	if request.DryRun {
		return execution, g, e.recordDryRun(ctx, request, execution, g)
	}
	r.begin(g)
	execution, err = e.admit(ctx, request, r)
	return execution, g, err
}

// Preview returns the graph of a dry run, with the deployment that it is for, and stores nothing.
func (e *Executor) Preview(ctx context.Context, request Request) (*Deployment, graph.Graph, error) {
	d, err := e.Open(ctx, request.Deployment)
	if err != nil {
		return nil, graph.Graph{}, err
	}
	request.DryRun = true
	execution, err := newExecution(d, request)
	if err != nil {
		return nil, graph.Graph{}, err
	}
	g, err := e.newRun(d, execution).draw(ctx)
	return d, g, err
}

func newExecution(d *Deployment, request Request) (*store.Execution, error) {
	if err := d.checkTakeover(request.Workflow); err != nil {
		return nil, err
	}
	parameters, err := planner.Bind(d.topology.Plan(), request.Workflow, request.Parameters, request.AllowUndeclared)
	if errors.Is(err, planner.ErrNoSuchWorkflow) {
		return nil, &Refusal{NoSuchWorkflow, err}
	} else if err != nil {
		return nil, &Refusal{BadParameters, err}
	}
	execution := request.execution(d.record.Blueprint, parameters)
	for name, declared := range d.topology.Plan().Workflows[request.Workflow].Parameters {
		if declared.Hidden {
			request.Secrets = append(request.Secrets, redact.Of(value.Hide(parameters[name], nil))...)
		}
	}
	for _, secret := range request.Secrets {
		execution.Secrets = append(execution.Secrets, secret.Text)
	}
	d.conceal(request.Secrets...)
	return execution, nil
}

func (r Request) execution(blueprint string, parameters value.Map) *store.Execution {
	return &store.Execution{
		ID: store.ExecutionID(uuid.Must(uuid.NewV7()).String()), Deployment: r.Deployment,
		Blueprint: blueprint, Workflow: r.Workflow, Parameters: parameters, DryRun: r.DryRun,
		Retries: r.Retries, RetryInterval: r.RetryInterval, WaitAfterFail: r.WaitAfterFail,
		Deadline: store.Deadline{Allowed: r.Deadline}, Digest: r.Digest, Parent: r.Parent,
		Status: store.Queued, CreatedAt: time.Now(), CreatedBy: r.User,
	}
}

// Available tells whether a workflow's availability rules let it start now.
func Available(t *topology.Topology, workflow string) bool { return checkAvailable(t, workflow) == nil }

func checkAvailable(t *topology.Topology, workflow string) error {
	rules := t.Plan().Workflows[workflow].Availability
	if rules == nil {
		return nil
	}
	activity := t.Activity()
	holds := map[string]bool{"all": activity.All, "partial": activity.Partial, "none": activity.None}
	hasType := func(node *plan.Node) bool { return slices.ContainsFunc(rules.NodeTypes, node.Types.Is) }
	switch {
	case rules.Disabled:
		return refusef(Unavailable, "the blueprint makes workflow %q unavailable", workflow)
	case len(rules.InstancesActive) > 0 &&
		!slices.ContainsFunc(rules.InstancesActive, func(rule string) bool { return holds[rule] }):
		return refusef(Unavailable,
			"workflow %q is available only when %s of the instances are started; force runs it all the same",
			workflow, strings.ReplaceAll(strings.Join(rules.InstancesActive, " or "), "partial", "some"))
	case len(rules.NodeTypes) > 0 && !slices.ContainsFunc(t.Plan().Nodes, hasType):
		return refusef(Unavailable, "workflow %q needs a node of type %s", workflow, strings.Join(rules.NodeTypes, " or "))
	}
	return nil
}

// unchanged returns the stored deployment if it still stands as it was seen.
func unchanged(tx *store.Tx, seen *store.Deployment) (*store.Deployment, error) {
	d, err := tx.Deployments().Get(seen.DeploymentKey)
	if err == nil && (d.UID != seen.UID || d.Fence != seen.Fence || d.Latest != seen.Latest || d.Busy() != seen.Busy()) {
		return nil, errStale
	}
	return d, err
}

func (e starter) enqueue(ctx context.Context, request Request, seen *Deployment, execution *store.Execution) error {
	unsaved := seen.takeUnsaved()
	return e.config.Store.Update(ctx, func(tx *store.Tx) error {
		d, err := unchanged(tx, seen.record)
		if err != nil {
			return err
		}
		tx.Queues().Enqueue(d, execution.ID)
		tx.Deployments().Conceal(d.DeploymentKey, unsaved...)
		tx.Deployments().Put(d)
		stored := *execution
		return request.add(tx, &stored)
	})
}

// admit takes the deployment and stores the graph in one transaction.
func (e starter) admit(ctx context.Context, request Request, r *run) (*store.Execution, error) {
	e.admission.RLock()
	defer e.admission.RUnlock()
	entry, unsaved := r.machine.Take().Entry, r.takeUnsaved()
	var admitted store.Execution
	owner := e.placement.choose(r.membership)
	err := e.config.Store.Update(ctx, func(tx *store.Tx) error {
		d, err := unchanged(tx, r.record)
		if err != nil {
			return err
		}
		if err := request.passHold(d, r.topology.Plan()); err != nil {
			return err
		}
		admitted = *r.execution
		if admitted.Update != nil {
			d.Next = admitted.Blueprint
		}
		tx.Deployments().Conceal(d.DeploymentKey, unsaved...)
		_, admitted.TotalOperations = r.machine.Operations()
		r.lease = d.TakeLease()
		tx.Executions().Activate(d, &admitted, time.Now())
		tx.Executions().Assign(&admitted, owner)
		tx.Executions().AppendJournal(&admitted, &entry)
		tx.Events().Append(&admitted, r.batch.events...)
		tx.Deployments().Put(d)
		return request.add(tx, &admitted)
	})
	if err != nil {
		return nil, err
	}
	r.execution.Deadline = admitted.Deadline
	r.batch.events = nil
	if owner == r.membership.Member() {
		e.driver().own(admitted.ID, r)
	}
	return &admitted, nil
}

func (e starter) recordDryRun(ctx context.Context, request Request, execution *store.Execution, g graph.Graph) error {
	now := time.Now()
	execution.Status, execution.StartedAt, execution.EndedAt = store.Terminated, now, now
	var events []model.Event
	for _, step := range g.Steps() {
		events = append(events, model.Event{
			Time: now, Type: model.TaskSucceeded, Message: "Task would run", Instance: step.Instance, Operation: step.Operation,
		})
	}
	execution.TotalOperations = len(events)
	if request.Unrecorded {
		execution.ID = ""
		return nil
	}
	events = append(events, model.Event{
		Time:    now,
		Type:    model.WorkflowSucceeded,
		Message: fmt.Sprintf("'%s' workflow execution succeeded (dry run)", execution.Workflow),
	})
	return e.config.Store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Deployments().Get(execution.Deployment); err != nil {
			return err
		}
		stored := *execution
		tx.Events().Append(&stored, events...)
		return request.add(tx, &stored)
	})
}
