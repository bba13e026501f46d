package manager

import (
	"context"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
)

// ExecutionGroups runs a workflow on each member of a deployment group, some at a time. It also reads and steers
// rollouts, which are execution groups of updates.
type ExecutionGroups struct {
	records
	executions *Executions
	conductor  *conductor
}

// ExecutionGroup is one such run.
type ExecutionGroup struct {
	ID, Group, Workflow string
	// Blueprint is the one that a rollout leads to, if it names one, and Inputs names those that it sets.
	Blueprint string
	Inputs    []string
	// Reverts is the rollout that this one takes back, and RevertedBy the last one that takes this one back.
	Reverts, RevertedBy string
	Status              store.Status
	Error               string

	Concurrency, Canaries      int
	MaxFailures                *int
	SuccessGroup, FailureGroup string
	Members                    map[store.MemberState]int
	EndedAt                    time.Time
	Origin
}

// GroupMember is one deployment's part in an execution group.
type GroupMember struct {
	Deployment string
	Canary     bool
	State      store.MemberState
	// Reason tells why it failed or was skipped.
	Reason    string
	Execution store.ExecutionID
}

func showExecutionGroup(g *store.ExecutionGroup) ExecutionGroup {
	return ExecutionGroup{
		ID: g.ID, Group: g.Group, Workflow: g.Workflow, Blueprint: g.Blueprint, Inputs: g.Inputs,
		Reverts: g.Reverts, RevertedBy: g.RevertedBy, Status: g.Status, Error: g.Error,
		Concurrency: g.Concurrency, Canaries: g.Canaries, MaxFailures: g.MaxFailures,
		SuccessGroup: g.SuccessGroup, FailureGroup: g.FailureGroup, Members: g.Members, EndedAt: g.EndedAt,
		Origin: originOf(g.Tenant, g.Visibility, g.CreatedAt, g.CreatedBy),
	}
}

func readExecutionGroup(v *store.View, who auth.Principal, id string) (*store.ExecutionGroup, error) {
	g, err := v.ExecutionGroups().Get(id)
	if err == nil && (g.Tenant != who.Tenant || !who.Sees(g.Visibility, g.CreatedBy)) {
		return nil, absent("execution group", id)
	}
	return g, err
}

// Get returns one execution group.
func (s *ExecutionGroups) Get(ctx context.Context, who auth.Principal, id string) (ExecutionGroup, error) {
	g, err := store.Read(ctx, s.store, func(v *store.View) (*store.ExecutionGroup, error) {
		return readExecutionGroup(v, who, id)
	})
	if err != nil {
		return ExecutionGroup{}, err
	}
	return showExecutionGroup(g), nil
}

// Find returns a page of execution groups, and how many all pages hold.
func (s *ExecutionGroups) Find(
	ctx context.Context, among []auth.Principal, q store.Query,
) ([]ExecutionGroup, int, error) {
	search := func(v *store.View, q store.Query) ([]*store.ExecutionGroup, int, error) {
		return v.ExecutionGroups().Find(q)
	}
	return find(ctx, s.store, among, q, search, showExecutionGroup)
}

// Executions returns the ids of those that a group has started.
func (s *ExecutionGroups) Executions(ctx context.Context, who auth.Principal, id string) ([]string, error) {
	q := store.Where(who.Tenant, store.ExecutionGroupField, id)
	q.Scopes[0] = who.Scope()
	return store.Read(ctx, s.store, func(v *store.View) ([]string, error) { return v.Executions().IDs(q) })
}

// MemberQuery selects a page of an execution group's members, in the order of their starts.
type MemberQuery struct {
	// State is "" for all.
	State        store.MemberState
	Offset, Size int
}

// Members returns a page, and how many all pages hold.
func (s *ExecutionGroups) Members(
	ctx context.Context, who auth.Principal, id string, q MemberQuery,
) (page []GroupMember, total int, err error) {
	if q.State != "" && !slices.Contains(store.MemberStates, q.State) {
		return nil, 0, fault.New(fault.Invalid, "there is no state %q: use one of %v", q.State, store.MemberStates)
	}
	err = s.store.View(ctx, func(v *store.View) error {
		g, err := readExecutionGroup(v, who, id)
		if err != nil {
			return err
		}
		if page, total = nil, g.Members[q.State]; q.State == "" {
			total = fleet.Size(g)
		}
		return v.ExecutionGroups().Members(id, q.State, q.Offset, func(m *store.GroupMember) bool {
			if len(page) < q.Size {
				page = append(page, GroupMember{m.Deployment, fleet.IsCanary(g, m), m.State, m.Reason, m.Execution})
			}
			return len(page) < q.Size
		})
	})
	return page, total, err
}

// Expire deletes all tenants' groups that ended before a time, and counts them.
func (s *ExecutionGroups) Expire(ctx context.Context, before time.Time) (deleted int, err error) {
	ended, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.ExecutionGroup, error) {
		return v.ExecutionGroups().EndedBefore(before)
	})
	for ; deleted < len(ended) && err == nil; deleted++ {
		err = s.store.Update(ctx, func(tx *store.Tx) error {
			g, err := optional(tx.ExecutionGroups().Get(ended[deleted].ID))
			if g != nil && g.EndedAt.Equal(ended[deleted].EndedAt) { // else it has been resumed
				tx.ExecutionGroups().Delete(g)
			}
			return err
		})
	}
	return deleted, err
}
