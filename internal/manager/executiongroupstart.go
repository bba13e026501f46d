package manager

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/fleet"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

const (
	defaultConcurrency = 5
	maxConcurrency     = 1000
	// plannedAtOnce is how many members are planned side by side. Planning may wait for a cloud.
	plannedAtOnce = 4
)

// Pace says how fast an execution group goes and when it stops. Nil stands for the default.
type Pace struct {
	// Concurrency is how many members run at once. With 0 the group is paused.
	Concurrency *int
	// MaxFailures is how many may fail before no more are started, or -1 for any number.
	MaxFailures *int
}

func (p Pace) applyTo(g *store.ExecutionGroup) error {
	if p.Concurrency != nil {
		g.Concurrency = *p.Concurrency
	}
	if g.Concurrency < 0 || g.Concurrency > maxConcurrency {
		return fault.New(fault.Invalid, "concurrency must be from 1 to %d, or 0 to pause", maxConcurrency)
	}
	switch {
	case p.MaxFailures == nil:
	case *p.MaxFailures == -1:
		g.MaxFailures = nil
	case *p.MaxFailures < 0:
		return fault.New(fault.Invalid, "max_failures must be 0 or more, or -1 for no bound")
	default:
		g.MaxFailures = p.MaxFailures
	}
	return nil
}

// NewExecutionGroup asks for a workflow to be run on the members of a group. By default failures do not stop it.
type NewExecutionGroup struct {
	Group, Workflow string
	// MemberParameters are laid over Parameters, by deployment.
	Parameters       value.Map
	MemberParameters map[string]value.Map
	// These are as in NewExecution.
	Secrets                []redact.Secret
	AllowUndeclared, Force bool
	Pace
	Patience
}

// Start checks that each member has the workflow and takes its parameters, and returns without waiting.
// A member for which the workflow is unavailable when its turn comes is skipped.
func (s *ExecutionGroups) Start(ctx context.Context, who auth.Principal, e NewExecutionGroup) (ExecutionGroup, error) {
	if e.Workflow == workflow.UpdateWorkflow {
		return ExecutionGroup{}, fault.New(fault.Invalid, "a group is updated by a rollout: use \"cfy-go rollouts start\"")
	}
	g, members, err := s.draftGroup(ctx, who, e.Group, e.Workflow, e.MemberParameters)
	if err == nil {
		err = cmp.Or(e.Pace.applyTo(g), e.Patience.applyTo(&workflow.Request{}))
	}
	if err != nil {
		return ExecutionGroup{}, err
	}
	order := &store.GroupOrder{
		Values: e.Parameters, Secrets: e.Secrets, AllowUndeclared: e.AllowUndeclared, Force: e.Force,
		Patience: store.Patience(e.Patience),
	}
	var unfit fleet.Remarks
	err = planEach(members, &unfit, func(m *store.GroupMember) (struct{}, error) {
		return struct{}{}, s.checkMember(ctx, who, executionOf(g, order, m))
	}, func(*store.GroupMember, struct{}) {})
	if err := cmp.Or(err, refuseUnfit(unfit.All, "run "+e.Workflow, "")); err != nil {
		return ExecutionGroup{}, err
	}
	return s.begin(ctx, who, g, order, members)
}

func (s *ExecutionGroups) checkMember(ctx context.Context, who auth.Principal, e NewExecution) error {
	request, err := s.executions.newRequest(ctx, who, e, delegation{})
	if err != nil {
		return err
	}
	d, _, err := s.executor.Preview(ctx, request)
	if err != nil {
		return err
	}
	return workflow.CheckHold(d.Record())
}

func executionOf(g *store.ExecutionGroup, order *store.GroupOrder, m *store.GroupMember) NewExecution {
	parameters := value.Map{}
	maps.Copy(parameters, order.Values)
	maps.Copy(parameters, m.Values)
	return NewExecution{
		Deployment: m.Deployment, Workflow: g.Workflow, Parameters: parameters, Secrets: order.Secrets,
		AllowUndeclared: order.AllowUndeclared, Force: order.Force, Patience: Patience(order.Patience),
	}
}

func newExecutionGroup(who auth.Principal, group, workflow string) *store.ExecutionGroup {
	now := time.Now()
	return &store.ExecutionGroup{
		Tenant: who.Tenant, ID: uuid.Must(uuid.NewV7()).String(), Group: group, Workflow: workflow, Status: store.Started,
		Concurrency: defaultConcurrency, Driver: driverOf(who), DrivenAt: now, CreatedAt: now, CreatedBy: who.User,
	}
}

func driverOf(who auth.Principal) store.Driver {
	return store.Driver{User: who.User, Oversees: who.Oversees(), Shared: who.Shared}
}

// draftGroup returns a new execution group with the members that the principal sees, each with its own values.
func (s records) draftGroup(
	ctx context.Context, who auth.Principal, group, workflow string, own map[string]value.Map,
) (g *store.ExecutionGroup, members []*store.GroupMember, err error) {
	g = newExecutionGroup(who, group, workflow)
	err = s.store.View(ctx, func(v *store.View) error {
		record, err := groupRecords.changeable(v, who, group)
		if err != nil {
			return err
		}
		deployments, _, err := v.Deployments().Find(membersQuery(who, group))
		g.Visibility, members = record.Visibility, nil
		strangers := maps.Clone(own)
		for _, d := range deployments {
			if d.Visibility == store.Private { // its name and its failures are kept from the others
				g.Visibility = store.Private
			}
			members = append(members, &store.GroupMember{Deployment: d.ID, UID: d.UID, Values: own[d.ID]})
			delete(strangers, d.ID)
		}
		switch {
		case err != nil:
			return err
		case len(members) == 0:
			return fault.New(fault.Invalid, "group %q has no deployments", group)
		case len(strangers) > 0:
			return fault.New(fault.Invalid, "there are values for deployments that are not in group %q: %s",
				group, abridge(slices.Sorted(maps.Keys(strangers))))
		}
		return nil
	})
	slices.SortFunc(members, func(a, b *store.GroupMember) int { return strings.Compare(a.Deployment, b.Deployment) })
	return g, members, err
}

// planEach plans members side by side, and gives take the results in the members' order. It holds few at a time.
// A member whose planning is refused is skipped, and noted among the unfit.
func planEach[T any](
	members []*store.GroupMember, unfit *fleet.Remarks,
	plan func(*store.GroupMember) (T, error), take func(*store.GroupMember, T),
) error {
	const held = 64
	for some := range slices.Chunk(members, held) {
		results, failures := make([]T, len(some)), make([]error, len(some))
		sideBySide(len(some), func(i int) {
			failures[i] = survive(func() (err error) {
				results[i], err = plan(some[i])
				return err
			})
		})
		for i, m := range some {
			switch err := failures[i]; {
			case err == nil:
				take(m, results[i])
			case !fault.IsRefusal(err):
				return fmt.Errorf("deployment %q: %w", m.Deployment, err)
			default:
				m.State, m.Reason = store.MemberSkipped, err.Error()
				unfit.Add(m.Deployment, m.Reason)
			}
		}
	}
	return nil
}

func sideBySide(n int, work func(i int)) {
	var workers sync.WaitGroup
	next := make(chan int)
	for range min(plannedAtOnce, n) {
		workers.Go(func() {
			for i := range next {
				work(i)
			}
		})
	}
	for i := range n {
		next <- i
	}
	close(next)
	workers.Wait()
}

func refuseUnfit(unfit []fleet.Remark, action, advice string) error {
	const shown = 10
	if len(unfit) == 0 {
		return nil
	}
	lines := []string{"nothing was changed, as some deployments cannot " + action + advice}
	for _, r := range unfit[:min(shown, len(unfit))] {
		lines = append(lines, abridge(r.Deployments)+": "+r.Text)
	}
	if len(unfit) > shown {
		lines = append(lines, fmt.Sprintf("and others, for %d more reasons", len(unfit)-shown))
	}
	return fault.New(fault.InvalidParameters, "%s", strings.Join(lines, "\n"))
}

// begin stores a group, whose members have no state unless they are skipped, and sets it going.
func (s *ExecutionGroups) begin(
	ctx context.Context, who auth.Principal, draft *store.ExecutionGroup, order *store.GroupOrder,
	members []*store.GroupMember,
) (shown ExecutionGroup, err error) {
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		g := *draft
		g.Members = map[store.MemberState]int{}
		if err := checkMayRun(tx, who, &g); err != nil {
			return err
		}
		for i, drafted := range members {
			m := *drafted
			m.Number, m.State = i, ""
			tx.ExecutionGroups().PutMember(&g, m, cmp.Or(drafted.State, store.MemberWaiting))
		}
		logGroup(tx, &g, model.WorkflowStarted, "", "Starting '%s' on %d of the %d deployments of group %s",
			g.Workflow, g.Members[store.MemberWaiting], len(members), g.Group)
		tx.ExecutionGroups().PutOrder(g.ID, order)
		putConcluded(tx, &g)
		shown = showExecutionGroup(&g)
		return nil
	})
	if err == nil {
		s.conductor.follow(draft.ID)
	}
	return shown, err
}

// checkMayRun keeps two rollouts of a group from undoing each other's work, and notes a rollback on what it reverts.
func checkMayRun(tx *store.Tx, who auth.Principal, g *store.ExecutionGroup) error {
	if _, err := tx.Tenants().Get(g.Tenant); err != nil || g.Workflow != workflow.UpdateWorkflow {
		return err
	}
	if err := checkNoneRunsOn(&tx.View, who, g.Group, workflow.UpdateWorkflow); err != nil || g.Reverts == "" {
		return err
	}
	reverted, err := optional(tx.ExecutionGroups().Get(g.Reverts))
	if reverted != nil {
		reverted.RevertedBy = g.ID
		tx.ExecutionGroups().Put(reverted)
	}
	return err
}

// checkNoneRunsOn refuses a deployment group on which a workflow is running, or with "" any.
func checkNoneRunsOn(v *store.View, who auth.Principal, group, workflow string) error {
	q := store.Where(who.Tenant, "deployment_group_id", group)
	unended := []string{string(store.Started), string(store.Cancelling), string(store.ForceCancelling)}
	q.Where = append(q.Where, store.Filter{Field: "status", Values: unended})
	running, _, err := v.ExecutionGroups().Find(q)
	for _, g := range running {
		if workflow == "" || g.Workflow == workflow {
			return fault.New(fault.Busy, "group %q is running %s (%s): wait for it, or cancel it", group, g.Workflow, g.ID)
		}
	}
	return err
}
