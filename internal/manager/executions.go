package manager

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

const (
	daemonRetries = 60
	// Someone is watching a command, and would rather see the failure.
	localRetries  = 5
	waitAfterFail = 10 * time.Minute
	longestPause  = 365 * 24 * time.Hour
)

// StartExecution admits a workflow, and returns without waiting for it.
func (a *Access) StartExecution(ctx context.Context, e client.NewExecution) (client.Execution, error) {
	if e.ScheduledTime != "" {
		return a.scheduleOnce(ctx, e)
	}
	return a.startExecution(ctx, e, delegation{})
}

// delegation tells for whom a Component or a SharedResource starts an execution. It is zero for a user's.
type delegation struct {
	// deployment may uninstall one that it depends on.
	deployment string
	execution  store.ExecutionID
	// secrets are those among the parameters.
	secrets []redact.Secret
}

func (a *Access) startExecution(ctx context.Context, e client.NewExecution, by delegation) (client.Execution, error) {
	if err := a.checkVisible(ctx, e.Deployment); err != nil {
		return client.Execution{}, err
	}
	request, err := a.newRequest(e)
	if err == nil && e.Workflow == "uninstall" {
		err = a.checkUninstall(ctx, e, by.deployment)
	}
	if err != nil {
		return client.Execution{}, err
	}
	request.Parent, request.Secrets = by.execution, by.secrets
	execution, g, err := a.executor.Start(ctx, request)
	if err != nil {
		return client.Execution{}, err
	}
	described := a.describeExecution(execution)
	if e.DryRun {
		d, err := a.executor.Open(ctx, request.Deployment)
		if err != nil {
			return described, err
		}
		if err := checkUnneeded(d.Record(), "uninstall", by.deployment); err != nil && e.Workflow == "uninstall" && !e.Force {
			described.Warnings = append(described.Warnings, "the run would be refused: "+err.Error())
		}
		described.Graph = drawing.Describe(g, d.Topology())
		described.Graph.Changes = drawing.Changes(g, d.Redactor())
	}
	return described, nil
}

func (a *Access) checkUninstall(ctx context.Context, e client.NewExecution, by string) error {
	if recursive, _ := strconv.ParseBool(value.Text(e.Parameters["recursive"])); recursive {
		if err := a.checkChildrenGone(ctx, e.Deployment); err != nil {
			return err
		}
	}
	d, err := a.deploymentRecord(ctx, e.Deployment)
	if err != nil || e.Force || e.DryRun {
		return err
	}
	return checkUnneeded(d, "uninstall", by)
}

func (a *Access) newRequest(e client.NewExecution) (workflow.Request, error) {
	request := workflow.Request{
		Deployment: a.deploymentKey(e.Deployment), Workflow: e.Workflow, Parameters: e.Parameters, User: a.starter,
		AllowUndeclared: bool(e.AllowCustomParameters), Force: bool(e.Force), Queue: bool(e.Queue), DryRun: bool(e.DryRun),
		Digest: e.Digest, Retries: daemonRetries, WaitAfterFail: waitAfterFail,
	}
	if a.manager.config.Local {
		request.Retries = localRetries
	}
	if e.TaskRetries != nil {
		request.Retries = *e.TaskRetries
	}
	if e.TaskRetryInterval != nil {
		request.RetryInterval = new(seconds(*e.TaskRetryInterval))
	}
	if e.WaitAfterFail != nil {
		request.WaitAfterFail = seconds(*e.WaitAfterFail)
	}
	if request.Retries < plan.Unbounded {
		return request, fault.New(fault.Invalid, "task_retries must be 0 or more, or -1 for no limit")
	}
	var err error
	request.Deadline, err = timeAllowed(e.Deadline)
	return request, err
}

// timeAllowed returns 0 for no deadline.
func timeAllowed(deadline *float64) (time.Duration, error) {
	if deadline == nil {
		return 0, nil
	} else if seconds(*deadline) <= 0 {
		return 0, fault.New(fault.Invalid, "deadline must be a number of seconds above 0")
	}
	return seconds(*deadline), nil
}

func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), longestPause.Seconds()) * float64(time.Second))
}

// SteerExecution cancels or resumes an execution.
func (a *Access) SteerExecution(ctx context.Context, id string, s client.Steering) (client.Execution, error) {
	execution, err := a.executionRecord(ctx, id)
	allowed, badDeadline := timeAllowed(s.Deadline)
	if err := cmp.Or(err, badDeadline); err != nil {
		return client.Execution{}, err
	}
	switch action := s.Action; action {
	case client.Cancel, client.ForceCancel, client.Kill:
		if allowed > 0 {
			return client.Execution{}, fault.New(fault.Invalid, "a deadline goes only with a resume")
		}
		execution, err = a.executor.Cancel(ctx, execution.ID, action != client.Cancel)
	case client.Resume, client.ForceResume:
		execution, err = a.executor.ResumeFor(ctx, execution.ID, allowed)
	default:
		err = fault.New(fault.Invalid, "there is no action %q: use cancel, force-cancel, kill, resume or force-resume", action)
	}
	if err != nil {
		return client.Execution{}, err
	}
	return a.describeExecution(execution), nil
}

func (a *Access) executionRecord(ctx context.Context, id string) (*store.Execution, error) {
	return store.Read(ctx, a.store, func(v *store.View) (*store.Execution, error) { return a.readExecution(v, id) })
}

func (a *Access) readExecution(v *store.View, id string) (*store.Execution, error) {
	execution, err := v.Executions().Get(store.ExecutionID(id))
	if err != nil {
		return nil, err
	}
	if hidden, err := a.hides(v, execution.Deployment.ID); hidden || execution.Deployment.Tenant != a.tenant || err != nil {
		return nil, cmp.Or(err, absent("execution", id))
	}
	return execution, nil
}

// Execution returns one execution.
func (a *Access) Execution(ctx context.Context, id string) (client.Execution, error) {
	execution, err := a.executionRecord(ctx, id)
	if err != nil {
		return client.Execution{}, err
	}
	return a.describeExecution(execution), nil
}

// Executions lists the executions of a deployment, oldest first.
func (a *Access) Executions(ctx context.Context, deployment string) ([]client.Execution, error) {
	records, err := store.Read(ctx, a.store, func(v *store.View) ([]*store.Execution, error) { return a.history(v, deployment) })
	return mapSlice(records, a.describeExecution), err
}

func (a *Access) history(v *store.View, deployment string) ([]*store.Execution, error) {
	if hidden, err := a.hides(v, deployment); hidden || deployment == "" || err != nil {
		return nil, err
	}
	return v.Executions().List(a.deploymentKey(deployment))
}

// FindExecutions returns a page of executions, and how many all pages hold.
func (a *Access) FindExecutions(ctx context.Context, q store.Query) ([]client.Execution, int, error) {
	return find(ctx, a, q, func(v *store.View, q store.Query) ([]*store.Execution, int, error) {
		return v.Executions().Find(q)
	}, a.describeExecution)
}

func (a *Access) describeExecution(e *store.Execution) client.Execution {
	return client.Execution{
		ID: string(e.ID), Workflow: e.Workflow, Deployment: e.Deployment.ID, Blueprint: e.Blueprint,
		Status: client.Status(e.Status), StatusDisplay: e.Status.Display(), Error: e.Error, Parameters: redact.New(redact.Untainted(e.Secrets)).ShowMap(e.Parameters), DryRun: e.DryRun,
		StartedAt: client.Time{Time: e.StartedAt}, EndedAt: client.Time{Time: e.EndedAt}, ScheduledFor: client.Time{Time: e.ScheduledFor},
		DeadlineAt: client.Time{Time: e.Deadline.At}, Digest: e.Digest, Warnings: e.Warnings,
		TotalOperations: e.TotalOperations, FinishedOperations: e.FinishedOperations, Events: e.Events, Origin: originOf(e.Deployment.Tenant, store.Shared, e.CreatedAt, e.CreatedBy),
	}
}
