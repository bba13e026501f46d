package manager

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

const (
	daemonRetries = 60
	// Someone is watching a command, and would rather see the failure.
	localRetries  = 5
	waitAfterFail = 10 * time.Minute
	longestPause  = 365 * 24 * time.Hour
)

// Executions runs workflows on deployments.
type Executions struct {
	records
	// local is as in Config.
	local bool
}

// NewExecution asks for a workflow to be run.
type NewExecution struct {
	Deployment, Workflow string
	Parameters           value.Map
	// Secrets are those that another deployment has put among the parameters.
	Secrets []redact.Secret
	// AllowUndeclared takes parameters that the workflow does not declare, and Force ignores its availability rules.
	AllowUndeclared, Force bool
	// Queue waits for a busy deployment where the request would be refused.
	Queue bool
	// Preview plans, and runs nothing. With Unrecorded it leaves no execution either.
	Preview, Unrecorded bool
	// Digest, from a preview, has the request refused if the plan has changed since.
	Digest string
	Patience
}

// Patience says how an execution bears failures. Nil stands for the default, and the times are in seconds.
type Patience struct {
	WaitAfterFail     *float64
	TaskRetries       *int
	TaskRetryInterval *float64
	// Deadline is how long it may run. Past that it fails, and can be resumed.
	Deadline *float64
}

// Execution is one run of a workflow on a deployment.
type Execution struct {
	ID                              store.ExecutionID
	Deployment, Blueprint, Workflow string
	Parameters                      value.Map
	Status                          store.Status
	Error                           string
	Preview                         bool
	// Undone tells that it failed, and took back all that it did.
	Undone bool
	// Resumable tells that it has ended, and that Resume would take it.
	Resumable bool
	// Digest is that of a preview, or the one that a run was given.
	Digest string
	// Group is the execution group that started it, if one did.
	Group string
	Origin

	ScheduledFor, StartedAt, EndedAt, DeadlineAt time.Time
	TotalOperations, FinishedOperations, Events  int

	// Warnings tells, for one, why the run would be refused that a preview stands for.
	Warnings []string
	// Graph comes only with the start of a preview.
	Graph *drawing.Graph
}

func showExecution(e *store.Execution) Execution {
	return Execution{
		ID:                 e.ID,
		Deployment:         e.Deployment.ID,
		Blueprint:          e.Blueprint,
		Workflow:           e.Workflow,
		Parameters:         redact.New(redact.Untainted(e.Secrets)).ShowMap(e.Parameters),
		Status:             e.Status,
		Error:              e.Error,
		Preview:            e.DryRun,
		Undone:             e.Undone,
		Digest:             e.Digest,
		Group:              e.Group,
		Warnings:           e.Warnings,
		Origin:             originOf(e.Deployment.Tenant, store.Shared, e.CreatedAt, e.CreatedBy),
		ScheduledFor:       e.ScheduledFor,
		StartedAt:          e.StartedAt,
		EndedAt:            e.EndedAt,
		DeadlineAt:         e.Deadline.At,
		TotalOperations:    e.TotalOperations,
		FinishedOperations: e.FinishedOperations,
		Events:             e.Events,
	}
}

// Start admits a workflow, and returns without waiting for it.
func (s *Executions) Start(ctx context.Context, who auth.Principal, e NewExecution) (Execution, error) {
	return s.start(ctx, who, e, delegation{})
}

// delegation tells for whom a Component or a SharedResource starts an execution. It is zero for who.User's.
type delegation struct {
	// deployment may uninstall one that it depends on.
	deployment string
	execution  store.ExecutionID
	// user is the ID of whoever started that execution.
	user string
}

func (s *Executions) start(ctx context.Context, who auth.Principal, e NewExecution, by delegation) (Execution, error) {
	request, err := s.newRequest(ctx, who, e, by)
	if err != nil {
		return Execution{}, err
	}
	execution, g, err := s.executor.Start(ctx, request)
	if err != nil {
		return Execution{}, err
	}
	shown, err := withKwargsWithheld(ctx, s.store, showExecution(execution))
	if err != nil || !e.Preview {
		return shown, err
	}
	d, err := s.executor.Open(ctx, request.Deployment)
	if err != nil {
		return Execution{}, err
	}
	if planner.KnownAs(d.Topology().Plan(), e.Workflow) == "uninstall" && !e.Force {
		if err := checkUnneeded(d.Record(), "uninstall", by.deployment); err != nil {
			shown.Warnings = append(shown.Warnings, "the run would be refused: "+err.Error())
		}
	}
	shown.Graph = showGraph(g, d)
	return shown, nil
}

func showGraph(g graph.Graph, d *workflow.Deployment) *drawing.Graph {
	shown := drawing.Describe(g, d.Topology())
	shown.Changes = drawing.Changes(g, d.Redactor())
	return shown
}

// claim is a part of the transaction that stores an execution.
type claim = func(*store.Tx, *store.Execution) error

// startClaimed is for what starts with no request, whose user has not just signed in. It admits an
// execution only if that user may still start it, and c succeeds, in the same transaction.
func (s *Executions) startClaimed(ctx context.Context, who auth.Principal, e NewExecution, c claim) error {
	request, err := s.newRequest(ctx, who, e, delegation{})
	if err != nil {
		return err
	}
	request.Claim = func(tx *store.Tx, e *store.Execution) error {
		if err := checkMayStart(&tx.View, e); err != nil {
			return err
		}
		return c(tx, e)
	}
	_, _, err = s.executor.Start(ctx, request)
	return err
}

func checkMayStart(v *store.View, e *store.Execution) error {
	d, err := v.Deployments().Get(e.Deployment)
	if err != nil {
		return err
	}
	reason, err := v.Users().ShutOut(e.CreatedBy, d)
	if reason != "" {
		return fault.New(fault.Forbidden, "%s", reason)
	}
	return err
}

// newRequest makes all the checks that come before planning.
func (s *Executions) newRequest(
	ctx context.Context, who auth.Principal, e NewExecution, by delegation,
) (request workflow.Request, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return request, err
	}
	if err := s.checkVisible(ctx, who, e.Deployment); err != nil {
		return request, err
	}
	secrets, err := s.secretKwargs(ctx, who, e.Deployment, e.Parameters)
	if err != nil {
		return request, err
	}
	request = workflow.Request{
		Deployment: deploymentKey(who, e.Deployment), Workflow: e.Workflow, Parameters: e.Parameters,
		AllowUndeclared: e.AllowUndeclared, Force: e.Force, Queue: e.Queue, DryRun: e.Preview, Digest: e.Digest,
		User: cmp.Or(by.user, who.User), Parent: by.execution, Secrets: append(secrets, e.Secrets...),
		Unrecorded: e.Unrecorded, Retries: daemonRetries, WaitAfterFail: waitAfterFail,
	}
	if s.local {
		request.Retries = localRetries
	}
	if err := e.applyTo(&request); err != nil {
		return request, err
	}
	removes, err := s.removesAll(ctx, request)
	if err == nil && removes {
		err = s.checkUninstall(ctx, who, e, by.deployment)
	}
	return request, err
}

func (p Patience) applyTo(request *workflow.Request) (err error) {
	if p.TaskRetries != nil {
		request.Retries = *p.TaskRetries
	}
	if p.TaskRetryInterval != nil {
		request.RetryInterval = new(seconds(*p.TaskRetryInterval))
	}
	if p.WaitAfterFail != nil {
		request.WaitAfterFail = seconds(*p.WaitAfterFail)
	}
	if request.Retries < plan.Unbounded {
		return fault.New(fault.Invalid, "task_retries must be 0 or more, or -1 for no limit")
	}
	request.Deadline, err = timeAllowed(p.Deadline)
	return err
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

func (s *Executions) checkUninstall(ctx context.Context, who auth.Principal, e NewExecution, by string) error {
	if recursive, _ := strconv.ParseBool(value.Text(e.Parameters["recursive"])); recursive {
		if err := s.checkChildrenGone(ctx, who, e.Deployment); err != nil {
			return err
		}
	}
	d, err := s.deploymentRecord(ctx, who, e.Deployment)
	if err != nil || e.Force || e.Preview {
		return err
	}
	return checkUnneeded(d, "uninstall", by)
}

// Cancel stops an execution: at once if forced, and else when its running operations have ended.
func (s *Executions) Cancel(ctx context.Context, who auth.Principal, id string, force bool) (Execution, error) {
	return s.steer(ctx, who, id, func(id store.ExecutionID) (*store.Execution, error) {
		return s.executor.Cancel(ctx, id, force)
	})
}

// Resume runs again whatever has not succeeded. The deadline is as in Patience, and counts from now.
func (s *Executions) Resume(ctx context.Context, who auth.Principal, id string, deadline *float64) (Execution, error) {
	return s.steer(ctx, who, id, func(id store.ExecutionID) (*store.Execution, error) {
		allowed, err := timeAllowed(deadline)
		if err != nil {
			return nil, err
		}
		return s.executor.ResumeFor(ctx, id, allowed)
	})
}

func (s *Executions) steer(
	ctx context.Context, who auth.Principal, id string, act func(store.ExecutionID) (*store.Execution, error),
) (Execution, error) {
	if err := who.Require(auth.Operate); err != nil {
		return Execution{}, err
	}
	execution, err := s.executionRecord(ctx, who, id)
	if err != nil {
		return Execution{}, err
	}
	if execution, err = act(execution.ID); err != nil {
		return Execution{}, err
	}
	return s.show(ctx, execution)
}

// Get returns one execution.
func (s *Executions) Get(ctx context.Context, who auth.Principal, id string) (Execution, error) {
	execution, err := s.executionRecord(ctx, who, id)
	if err != nil {
		return Execution{}, err
	}
	return s.show(ctx, execution)
}

func (s *Executions) show(ctx context.Context, e *store.Execution) (Execution, error) {
	shown := showExecution(e)
	if e.Status == store.Failed || e.Status == store.Cancelled {
		d, err := store.Read(ctx, s.store, func(v *store.View) (*store.Deployment, error) {
			return v.Deployments().Get(e.Deployment)
		})
		if err != nil {
			return Execution{}, err
		}
		shown.Resumable = workflow.CheckResumable(d, e) == nil
	}
	return withKwargsWithheld(ctx, s.store, shown)
}

// Find returns a page of executions, and how many all pages hold.
func (s *Executions) Find(ctx context.Context, among []auth.Principal, q store.Query) ([]Execution, int, error) {
	search := func(v *store.View, q store.Query) ([]*store.Execution, int, error) { return v.Executions().Find(q) }
	page, total, err := find(ctx, s.store, among, q, search, showExecution)
	if err != nil {
		return nil, 0, err
	}
	return page, total, withholdKwargs(ctx, s.store, page...)
}

// List lists the executions of a deployment, oldest first.
func (s *Executions) List(ctx context.Context, who auth.Principal, deployment string) ([]Execution, error) {
	records, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Execution, error) {
		return history(v, who, deployment)
	})
	if err != nil {
		return nil, err
	}
	shown := mapSlice(records, showExecution)
	return shown, withholdKwargs(ctx, s.store, shown...)
}

func history(v *store.View, who auth.Principal, deployment string) ([]*store.Execution, error) {
	if hidden, err := hides(v, who, deployment); hidden || deployment == "" || err != nil {
		return nil, err
	}
	return v.Executions().List(deploymentKey(who, deployment))
}

// Tally counts what Find would list, by the values of indexed fields.
func (s *Executions) Tally(
	ctx context.Context, among []auth.Principal, q store.Query, fields []string,
) ([]store.Tally, error) {
	q.Scopes = mapSlice(among, auth.Principal.Scope)
	return store.Read(ctx, s.store, func(v *store.View) ([]store.Tally, error) { return v.Executions().Tally(q, fields) })
}

// Holdups tells why an execution's operations have not begun. One that can no
// longer go on has none.
func (s *Executions) Holdups(ctx context.Context, who auth.Principal, id string) (drawing.Holdups, error) {
	journal, err := store.Read(ctx, s.store, func(v *store.View) ([]*graph.Entry, error) {
		execution, err := readExecution(v, who, id)
		if err != nil {
			return nil, err
		}
		return v.Executions().Journal(execution.ID)
	})
	return drawing.FindHoldups(journal), err
}

// Delete removes those that a query finds, with their events, and
// counts them. What a deployment still works with stays.
func (s *Executions) Delete(ctx context.Context, who auth.Principal, q store.Query) (deleted int, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return 0, err
	}
	const batch = 100 // which keeps running executions from waiting for the writer
	found, _, err := s.Find(ctx, []auth.Principal{who}, q)
	if err != nil {
		return 0, err
	}
	for some := range slices.Chunk(found, batch) {
		var count int
		err := s.store.Update(ctx, func(tx *store.Tx) error {
			count = 0
			for _, listed := range some {
				e, err := optional(tx.Executions().Get(listed.ID))
				needs := store.Needs{Record: true}
				if e != nil {
					needs, err = tx.Executions().Needs(e)
				}
				if err != nil {
					return err
				}
				if !needs.Record {
					tx.Executions().Delete(e)
					count++
				}
			}
			return nil
		})
		if err != nil {
			return deleted, err
		}
		deleted += count
	}
	return deleted, nil
}
