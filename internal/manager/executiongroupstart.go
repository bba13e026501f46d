package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// NewExecutionGroup asks for a workflow to be run on the members of a group. By default failures do not stop it.
type NewExecutionGroup struct {
	Group, Workflow string
	// MemberParameters are laid over Parameters, by deployment.
	Parameters       value.Map
	MemberParameters map[string]value.Map
	// These are as in NewExecution.
	Secrets                []redact.Secret
	AllowUndeclared, Force bool
	Preview                bool
	Digest                 string
	Pace
	Patience
}

// Start previews each member, which must have the workflow and take its parameters, and returns without waiting.
// Only with a digest are the members held to their previews. With none, each is planned as it stands at its turn.
func (s *ExecutionGroups) Start(ctx context.Context, who auth.Principal, e NewExecutionGroup) (Rollout, error) {
	if e.Workflow == workflow.UpdateWorkflow {
		return Rollout{}, fault.New(fault.Invalid, "a group is updated by a rollout: use \"cfy-go rollouts start\"")
	}
	g, members, err := s.draftGroup(ctx, who, e.Group, e.Workflow, e.MemberParameters)
	if err == nil {
		err = cmp.Or(e.Pace.applyTo(g), e.Patience.applyTo(&workflow.Request{}))
	}
	if err != nil {
		return Rollout{}, err
	}
	order := &store.GroupOrder{
		Values: e.Parameters, Secrets: e.Secrets, AllowUndeclared: e.AllowUndeclared, Force: e.Force,
		Patience: store.Patience(e.Patience),
	}
	shown, err := s.previewMembers(members, func(m *store.GroupMember) (memberPreview, error) {
		return s.previewMember(ctx, who, executionOf(g, order, m))
	})
	if err != nil || e.Preview {
		shown.ExecutionGroup = showDraft(*g, members)
		return shown, err
	}
	if err := cmp.Or(shown.checkDigest(e.Digest), refuseUnfit(shown.Unfit, "run "+e.Workflow, "")); err != nil {
		return Rollout{}, err
	}
	for i := 0; i < len(members) && e.Digest == ""; i++ {
		members[i].Digest, members[i].State, members[i].Reason = "", "", ""
	}
	shown.ExecutionGroup, err = s.begin(ctx, who, g, order, members)
	return shown, err
}

func (s *ExecutionGroups) previewMember(
	ctx context.Context, who auth.Principal, e NewExecution,
) (p memberPreview, _ error) {
	request, err := s.executions.newRequest(ctx, who, e, delegation{}) // as for a run, which is refused for more
	if err != nil {
		return p, err
	}
	d, err := s.executor.Open(ctx, request.Deployment)
	if err != nil {
		return p, err
	} else if err := workflow.CheckHold(d.Record()); err != nil {
		return p, err
	}
	request.DryRun, request.Unrecorded = true, true
	planned, g, err := s.executor.Start(ctx, request)
	if err != nil && fault.Of(err).Kind == fault.UnavailableWorkflow {
		return memberPreview{unavailable: err.Error()}, nil
	} else if err != nil {
		return p, err
	}
	p.OldBlueprint, p.NewBlueprint = planned.Blueprint, planned.Blueprint
	p.Digest, p.Warnings, p.Graph = planned.Digest, planned.Warnings, showGraph(g, d)
	return p, nil
}

func executionOf(g *store.ExecutionGroup, order *store.GroupOrder, m *store.GroupMember) NewExecution {
	parameters := value.Map{}
	maps.Copy(parameters, order.Values)
	maps.Copy(parameters, m.Values)
	return NewExecution{
		Deployment: m.Deployment, Workflow: g.Workflow, Parameters: parameters, Secrets: order.Secrets,
		AllowUndeclared: order.AllowUndeclared, Force: order.Force, Digest: m.Digest, Patience: Patience(order.Patience),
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
