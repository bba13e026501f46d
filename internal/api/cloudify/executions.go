package cloudify

import (
	"context"
	"net/http"
	"slices"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

type executionRoutes struct {
	executions *manager.Executions
	schedules  *manager.Schedules
}

func addExecutions(r *router, m *manager.Manager) {
	executions, schedules := m.Executions, m.Schedules
	routes := executionRoutes{executions, schedules}
	route(r, auth.Operate, "POST /executions", http.StatusCreated, routes.start)
	route(r, auth.Operate, "POST /executions/{id}", http.StatusOK, routes.steer)
	route(r, auth.Operate, "DELETE /executions", http.StatusOK, routes.purge)
	r.takes("DELETE /executions", slices.Concat(store.ExecutionFields, []string{"id", "_search", "_all_tenants"})...)
	routeGet(r, auth.View, "/executions/{id}", r.executionOrStandIn(executions), describeExecution)
	page := indexedPage(store.ExecutionFields, executions.Find, describeExecution)
	addListing(r, auth.View, "/executions", page)
	addSummary(r, "executions", page, counter{store.ExecutionFields, executions.Tally})
}

func (s executionRoutes) start(
	ctx context.Context, c caller, in *bodyOnly[client.NewExecution],
) (client.Execution, error) {
	e := in.Body
	c.note("workflow %s, deployment %s", e.Workflow, e.Deployment)
	if e.ScheduledTime != "" {
		return s.scheduleOnce(ctx, c.principal, e)
	}
	started, err := s.executions.Start(ctx, c.principal, manager.NewExecution{
		Deployment: e.Deployment, Workflow: e.Workflow, Parameters: e.Parameters,
		AllowUndeclared: bool(e.AllowCustomParameters), Force: bool(e.Force), Queue: bool(e.Queue),
		Preview: bool(e.DryRun || e.Preview), Unrecorded: bool(e.Preview), Digest: e.Digest,
		Patience: manager.Patience(e.Patience), Secrets: redact.Of(tainted(ctx, e.Parameters)),
	})
	return describeExecution(started), err
}

// scheduleOnce describes an execution that does not exist yet, and has the id of the schedule.
func (s executionRoutes) scheduleOnce(
	ctx context.Context, who auth.Principal, e client.NewExecution,
) (client.Execution, error) {
	switch {
	case e.TaskRetries != nil || e.TaskRetryInterval != nil:
		return client.Execution{}, fault.New(fault.Invalid, "a scheduled execution cannot set its retries")
	case e.Digest != "":
		return client.Execution{}, fault.New(fault.Invalid, "a scheduled execution cannot be given a digest")
	case bool(e.Preview):
		return client.Execution{}, fault.New(fault.Invalid, "a preview cannot be scheduled: give dry_run")
	}
	once, err := s.schedules.Create(ctx, who, e.Deployment, uuid.NewString(), manager.NewSchedule{
		ScheduleChange: manager.ScheduleChange{Workflow: e.Workflow, Since: e.ScheduledTime, Count: 1},
		Parameters:     e.Parameters,
		Arguments: manager.ScheduleArguments{
			AllowUndeclared: bool(e.AllowCustomParameters), Force: bool(e.Force), Preview: bool(e.DryRun),
			WaitAfterFail: e.WaitAfterFail, Deadline: e.Deadline,
		},
	})
	return client.Execution{
		ID: once.ID, Workflow: once.Workflow, Deployment: once.Deployment, Parameters: once.Parameters,
		Status: client.Scheduled, StatusDisplay: string(client.Scheduled), DryRun: bool(e.DryRun),
		ScheduledFor: timeOf(once.Next), Origin: describeOrigin(once.Origin),
	}, err
}

func (s executionRoutes) steer(
	ctx context.Context, c caller, in *withBody[client.Steering],
) (none client.Execution, _ error) {
	action := in.Body.Action
	c.note("%s", action)
	execution, err := s.executions.Get(ctx, c.principal, in.ID)
	if err != nil {
		return none, err
	}
	switch action {
	case client.Cancel, client.ForceCancel, client.Kill:
		if in.Body.Deadline != nil {
			return none, fault.New(fault.Invalid, "a deadline goes only with a resume")
		}
		execution, err = s.executions.Cancel(ctx, c.principal, in.ID, action != client.Cancel)
	case client.Resume, client.ForceResume:
		execution, err = s.executions.Resume(ctx, c.principal, in.ID, in.Body.Deadline)
	default:
		err = fault.New(fault.Invalid, "there is no action %q: use cancel, force-cancel, kill, resume or force-resume",
			action)
	}
	return describeExecution(execution), err
}

// purge says which executions are old, in one way or the other.
type purge struct {
	KeepLast int    `json:"keep_last"`
	Before   string `json:"to_datetime"`
}

type purged struct {
	Count int `json:"count"`
}

func (s executionRoutes) purge(
	ctx context.Context, c caller, in *bodyOnly[*purge],
) (reply client.List[purged], err error) {
	q, _ := splitQuery(c.query, "id", store.ExecutionFields) // the route takes nothing else
	if in.Body == nil {
		return reply, fault.New(fault.Invalid, "give keep_last or to_datetime")
	}
	before, good := readTime(in.Body.Before)
	if !good || in.Body.KeepLast < 0 || (in.Body.KeepLast == 0) == before.IsZero() {
		return reply, fault.New(fault.Invalid, "give either keep_last, above 0, or to_datetime, such as 2030-01-31T12:00:00")
	}
	c.note("keep_last %d, to_datetime %q", in.Body.KeepLast, in.Body.Before)
	q.ByID, q.Descending, q.Before = false, true, before
	q.Offset, q.Size = min(in.Body.KeepLast, store.All), store.All
	principals := []auth.Principal{c.principal}
	if c.who.Admin { // another user's role may be lower elsewhere
		if principals, err = c.principals(ctx); err != nil {
			return reply, err
		}
	}
	var total purged
	for i := 0; i < len(principals) && err == nil; i++ {
		var count int
		count, err = s.executions.Delete(ctx, principals[i], q)
		total.Count += count
	}
	return newList([]purged{total}, client.Pagination{Total: 1, Size: 1}), err
}

func describeExecution(e manager.Execution) client.Execution {
	return client.Execution{
		ID: string(e.ID), Workflow: e.Workflow, Deployment: e.Deployment, Blueprint: e.Blueprint,
		Status: client.Status(e.Status), StatusDisplay: e.Status.Display(), Error: e.Error,
		Parameters: e.Parameters, DryRun: e.Preview, Digest: e.Digest, Resumable: e.Resumable, Group: e.Group,
		StartedAt: timeOf(e.StartedAt), EndedAt: timeOf(e.EndedAt),
		ScheduledFor: timeOf(e.ScheduledFor), DeadlineAt: timeOf(e.DeadlineAt),
		TotalOperations: e.TotalOperations, FinishedOperations: e.FinishedOperations, Events: e.Events,
		Origin: describeOrigin(e.Origin), Warnings: e.Warnings, Graph: describeGraph(e.Graph),
	}
}
