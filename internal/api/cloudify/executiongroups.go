package cloudify

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

type executionGroupRoutes struct {
	groups   *manager.ExecutionGroups
	rollouts rolloutRoutes
}

func addExecutionGroups(r *router, m *manager.Manager) {
	const one = "/execution-groups/{id}"
	groups := m.ExecutionGroups
	routes := executionGroupRoutes{groups, rolloutRoutes{m.Rollouts, r.bodies}}
	route(r, auth.Operate, "POST /execution-groups", http.StatusOK, routes.start)
	route(r, auth.Operate, "POST "+one, http.StatusOK, routes.steer)
	routeChange(r, auth.Operate, "PATCH "+one, http.StatusOK,
		executionGroupChangeOf, groups.Change, describeExecutionGroup)
	route(r, auth.View, "GET "+one, http.StatusOK, routes.get)
	route(r, auth.View, "GET "+one+"/members", http.StatusOK, routes.members)
	addListing(r, auth.View, "/execution-groups",
		indexedPage(store.ExecutionGroupFields, groups.Find, describeExecutionGroup))
	route(r, auth.Operate, "POST /rollouts", http.StatusOK, routes.rollouts.start)
	routeChange(r, auth.Operate, "POST /rollouts/{id}/rollback", http.StatusOK,
		func(t client.RolloutTerms) (manager.RolloutTerms, error) { return termsOf(t), nil },
		m.Rollouts.RollBack, describeRollout)
}

func (s executionGroupRoutes) start(
	ctx context.Context, c caller, in *bodyOnly[client.NewExecutionGroup],
) (client.Rollout, error) {
	e := in.Body
	c.note("workflow %s, group %s, preview %t", e.Workflow, e.Group, e.Preview)
	if e.Workflow == groupUpdateWorkflow {
		return s.rollouts.startAsWorkflow(ctx, c.principal, e)
	}
	secrets := redact.Of(tainted(ctx, e.Parameters))
	for _, own := range e.MemberParameters {
		secrets = append(secrets, redact.Of(tainted(ctx, own))...)
	}
	g, err := s.groups.Start(ctx, c.principal, manager.NewExecutionGroup{
		Group: e.Group, Workflow: e.Workflow, Parameters: e.Parameters, MemberParameters: e.MemberParameters,
		Secrets: secrets, AllowUndeclared: bool(e.AllowCustomParameters), Force: bool(e.Force),
		Pace: manager.Pace(e.Pace), Patience: manager.Patience(e.Patience), Preview: bool(e.Preview), Digest: e.Digest,
	})
	return describeRollout(g), err
}

var stoppings = map[client.Action]manager.Stopping{
	client.Stop: manager.LetFinish, client.Cancel: manager.CancelRunning,
	client.ForceCancel: manager.ForceCancelRunning, client.Kill: manager.ForceCancelRunning,
}

func (s executionGroupRoutes) steer(
	ctx context.Context, c caller, in *withBody[client.GroupSteering],
) (_ client.ExecutionGroup, err error) {
	var g manager.ExecutionGroup
	steering := in.Body
	c.note("%s", steering.Action)
	switch how, stops := stoppings[steering.Action]; {
	case steering.Action == client.Resume || steering.Action == client.ForceResume:
		resumption := manager.Resumption{SkipFailed: bool(steering.SkipFailed), Pace: manager.Pace(steering.Pace)}
		g, err = s.groups.Resume(ctx, c.principal, in.ID, resumption)
	case !stops:
		err = fault.New(fault.Invalid, "there is no action %q: use stop, cancel, force-cancel, kill, resume or force-resume",
			steering.Action)
	case steering != client.GroupSteering{Action: steering.Action}:
		err = fault.New(fault.Invalid, "skip_failed, concurrency and max_failures go only with a resume")
	default:
		g, err = s.groups.Stop(ctx, c.principal, in.ID, how)
	}
	return describeExecutionGroup(g), err
}

func (s executionGroupRoutes) get(ctx context.Context, c caller, in *byID) (client.ExecutionGroup, error) {
	g, err := s.groups.Get(ctx, c.principal, in.ID)
	described := describeExecutionGroup(g)
	if names := included(c.query); err == nil && (len(names) == 0 || slices.Contains(names, "execution_ids")) {
		described.Executions, err = s.groups.Executions(ctx, c.principal, in.ID)
	}
	return described, err
}

func (s executionGroupRoutes) members(
	ctx context.Context, c caller, in *byID,
) (none client.List[client.ExecutionGroupMember], _ error) {
	for _, name := range slices.Sorted(maps.Keys(c.query)) {
		taken := []string{"state", "_offset", "_size", "_get_all_results", "_include", "_tenant"}
		if !slices.Contains(taken, name) && c.query.Get(name) != "" || len(c.query[name]) > 1 {
			return none, fault.New(fault.Invalid, "members are listed in order, and take only one each of %s",
				strings.Join(taken[:3], ", "))
		}
	}
	paging, err := readPaging(c.query, defaultPageSize)
	if err != nil {
		return none, err
	}
	page, total, err := s.groups.Members(ctx, c.principal, in.ID, manager.MemberQuery{
		State: store.MemberState(c.query.Get("state")), Offset: paging.Offset, Size: paging.Size,
	})
	paging.Total = total
	return newList(describeAll(page, func(m manager.GroupMember) client.ExecutionGroupMember {
		return client.ExecutionGroupMember{
			Deployment: m.Deployment, Canary: m.Canary, State: string(m.State), Reason: m.Reason,
			Execution: string(m.Execution),
		}
	}), paging), err
}

func executionGroupChangeOf(c client.ExecutionGroupChange) (manager.ExecutionGroupChange, error) {
	return manager.ExecutionGroupChange{
		SuccessGroup: c.SuccessGroup, FailureGroup: c.FailureGroup, Pace: manager.Pace(c.Pace),
	}, nil
}

func describeExecutionGroup(g manager.ExecutionGroup) client.ExecutionGroup {
	described := client.ExecutionGroup{
		ID: g.ID, Group: g.Group, Workflow: g.Workflow, Status: client.Status(g.Status), Error: g.Error,
		Blueprint: g.Blueprint, Inputs: g.Inputs, Reverts: g.Reverts, RevertedBy: g.RevertedBy,
		Concurrency: g.Concurrency, Canaries: g.Canaries, MaxFailures: -1,
		SuccessGroup: g.SuccessGroup, FailureGroup: g.FailureGroup,
		Members: client.MemberCounts{
			Waiting: g.Members[store.MemberWaiting], Running: g.Members[store.MemberRunning],
			Succeeded: g.Members[store.MemberSucceeded], Failed: g.Members[store.MemberFailed],
			Cancelled: g.Members[store.MemberCancelled], Skipped: g.Members[store.MemberSkipped],
		},
		EndedAt: timeOf(g.EndedAt), Origin: describeOrigin(g.Origin),
	}
	for _, count := range g.Members {
		described.Members.Total += count
	}
	if g.MaxFailures != nil {
		described.MaxFailures = *g.MaxFailures
	}
	return described
}
