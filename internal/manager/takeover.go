package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin"
	"github.com/cfy-go/cfy-go/workflow"
)

// takeover is the adoption of one stack, from when it is read until its execution starts.
type takeover struct {
	*Takeovers
	Takeover
	who     auth.Principal
	request NewTakeover
	heat    *origin.Heat
	live    *plugins.LiveStack
	// replaces is nil, or an adoption of the same stack that came to nothing.
	replaces      *store.Deployment
	replacedStack *store.Stack
	candidate     *candidate
	draft         *workflow.Deployment
}

func (t *takeover) read(ctx context.Context) (err error) {
	if t.heat, err = t.openHeat(ctx, t.who, t.request.OldHeat); err != nil {
		return err
	}
	live, found, err := t.heat.Read(ctx, t.request.Stack)
	if err != nil {
		return fromHeat(err)
	}
	t.live, t.Takeover = live, Takeover{
		Stack: StackRef{live.Name, live.ID}, Tenant: t.who.Tenant, Deployment: cmp.Or(t.request.Deployment, live.Name),
		Refusals:     mapSlice(found.Refusals, origin.Finding.String),
		SignalLosses: mapSlice(found.Losses, origin.Finding.String), Losses: []string{"the stack's events"},
	}
	eachResource(live, "", func(node plan.NodeID, resource *plugins.LiveResource) {
		t.Resources = append(t.Resources, TakenResource{node, resource.Type, resource.ID})
	})
	if t.request.Member == nil {
		t.Losses = append(t.Losses, "its place in Heat's API: it becomes a deployment of tenant "+t.who.Tenant)
	}
	return nil
}

// eachResource visits them by name, each before those in it.
func eachResource(stack *plugins.LiveStack, prefix plan.NodeID, visit func(plan.NodeID, *plugins.LiveResource)) {
	for _, name := range slices.Sorted(maps.Keys(stack.Resources)) {
		node, resource := prefix+plan.NodeID(name), stack.Resources[name]
		if visit(node, resource); resource.Nested != nil {
			eachResource(resource.Nested, node+"/", visit)
		}
	}
}

// examine gathers the Refusals, in steps of which each needs those before it to have found none.
func (t *takeover) examine(ctx context.Context) error {
	for _, steps := range [][]func(context.Context) error{
		{t.checkPlace, t.supplyHidden, t.compile}, {t.plan}, {t.rehearse, t.checkRelease},
	} {
		for _, step := range steps {
			if err := step(ctx); fault.IsRefusal(err) {
				t.Refusals = append(t.Refusals, strings.TrimSpace(err.Error()))
			} else if err != nil {
				return err
			}
		}
		if len(t.Refusals) > 0 {
			return nil
		}
	}
	return nil
}

func (t *takeover) refusal() error {
	reasons := t.Refusals
	if len(t.SignalLosses) > 0 && !t.request.AcceptSignalLoss {
		reasons = slices.Concat(reasons, t.SignalLosses, []string{"to do without those, pass --accept-signal-loss"})
	}
	if len(reasons) == 0 {
		return nil
	}
	return fault.New(fault.WrongState, "stack %s cannot be adopted:\n  %s", t.live.Name,
		strings.ReplaceAll(strings.Join(reasons, "\n"), "\n", "\n  "))
}

func (t *takeover) checkPlace(ctx context.Context) error {
	if err := checkID("deployment", t.Deployment); err != nil {
		return err
	} else if t.request.Member != nil && !validStackName().MatchString(t.Deployment) {
		return fault.New(fault.Invalid, "%q cannot be the name of a stack", t.Deployment)
	} else if t.request.Member != nil && plan.StackFamily(t.live.ID) == "" {
		return fault.New(fault.Invalid, "its id %.100q is no UUID", t.live.ID)
	}
	return t.store.View(ctx, t.checkVacant)
}

func (t *takeover) checkVacant(v *store.View) error {
	free := func(id string) bool { return t.replaces != nil && t.replaces.ID == id }
	heir, err := v.Takeovers().Heir(t.Tenant, t.live.ID)
	if err == nil && !free(heir) {
		return fault.New(fault.Conflict, "it is being adopted as deployment %q: repeat the command with that id", heir)
	} else if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	rival, err := optional(v.Deployments().Get(deploymentKey(t.who, t.Deployment)))
	if rival != nil && !free(rival.ID) {
		return fault.New(fault.Conflict, "deployment %q exists already: choose another id with -d", rival.ID)
	}
	return cmp.Or(err, t.checkOtherTenants(v))
}

// checkOtherTenants keeps a stack from getting two owners: its resources have no marks until Heat has let go.
func (t *takeover) checkOtherTenants(v *store.View) error {
	unfinished, err := v.Takeovers().Unfinished()
	for _, key := range unfinished {
		lineage, err := v.Takeovers().Lineage(key)
		if err != nil {
			return err
		} else if key.Tenant != t.Tenant && lineage.IDs[""] == t.live.ID {
			return fault.New(fault.Conflict, "it is being adopted into tenant %q: repeat the command as it was begun",
				key.Tenant)
		}
	}
	return err
}

// compile leaves the environment's parameters to the inputs, where the hidden ones are secrets.
func (t *takeover) compile(ctx context.Context) error {
	source := StackSource{
		Template: t.live.Template, Files: t.live.Files, Environments: outlasting([]string{t.live.Environment}, nil),
	}
	upload, err := t.stacks.compiler.upload(ctx, t.who, source, t.Deployment)
	if err == nil {
		t.candidate, err = t.stacks.compiler.examine(ctx, t.who, fmt.Sprintf("%.240s-%.8s", t.Deployment, uuid.New()), upload)
	}
	return err
}

func (t *takeover) given() value.Map {
	given := value.CloneMap(t.request.Inputs.Values)
	for name, text := range t.request.Inputs.Text {
		given[name] = text
	}
	return given
}

func (t *takeover) supplyHidden(ctx context.Context) error {
	given := t.given()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := origin.Supply(t.live, name, given[name]); err != nil {
			return fault.New(fault.UnknownInput, "%v", err)
		}
	}
	switch missing := origin.Missing(t.live); {
	case len(missing) == 0:
		return nil
	case t.request.RecoverHidden:
		return fromHeat(t.heat.RecoverHidden(ctx, t.live))
	default:
		return fault.New(fault.MissingInput, "Heat hides the parameters %s: give each with -i NAME=VALUE, or have Heat "+
			"tell them with --recover-hidden", strings.Join(missing, ", "))
	}
}

// plan gives values only to the parameters that were given, so that the others follow their defaults in an update.
func (t *takeover) plan(ctx context.Context) (err error) {
	inputs := dsl.Inputs{Values: value.Map{}}
	stated := entriesOf([]string{t.live.Environment}, "parameters")
	for name, v := range t.live.Parameters {
		if declared := t.candidate.parsed.Inputs[name]; stated[name] != nil || declared.Required() || declared.Hidden {
			inputs.Values[name] = v
		}
	}
	p, problems := t.candidate.parsed.Plan(inputs)
	if err := fault.Diagnosed(fault.Undeployable, problems); err != nil {
		return err
	}
	asked := NewDeployment{Blueprint: t.candidate.record.ID}
	if t.draft, err = t.stacks.deployments.draft(ctx, t.who, t.Deployment, asked, p, workflow.SecretsOf(p)); err == nil {
		record := t.draft.Record()
		record.TakingOver, record.CreatedAt = true, cmp.Or(t.live.CreatedAt, record.CreatedAt)
		// A stack's UID is its id. Any other keeps its own, as an author may name a Heat that answers what it likes.
		if t.request.Member != nil {
			record.UID = t.live.ID
		}
	}
	return err
}

func (t *takeover) checkRelease(ctx context.Context) error {
	found, err := t.heat.CheckRelease(ctx, t.live)
	if t.Refusals = append(t.Refusals, mapSlice(found, origin.Finding.String)...); err == nil && len(found) == 0 {
		err = t.heat.CheckSupplied(ctx, t.live, slices.Sorted(maps.Keys(t.given())))
	}
	return fromHeat(err)
}

// put stores the deployment with nothing taken yet.
func (t *takeover) put(tx *store.Tx, grant *plugins.Grant) error {
	key := t.draft.Record().DeploymentKey
	lineage := plan.Lineage{
		Project: t.live.Project, Names: map[plan.NodeID]string{"": t.live.Name}, IDs: map[plan.NodeID]string{"": t.live.ID},
	}
	eachResource(t.live, "", func(node plan.NodeID, resource *plugins.LiveResource) {
		if nested := resource.Nested; nested != nil {
			lineage.Names[node], lineage.IDs[node] = nested.Name, nested.ID
		} else if resource.Inert {
			lineage.IDs[node] = resource.ID
		}
	})
	tx.Takeovers().Begin(key, t.live, lineage, t.heat.URL())
	tx.Deployments().Conceal(key, workflow.SecretsOf(t.draft.Topology().Plan())...)
	if grant != nil {
		tx.Stacks().Put(t.stack(*grant))
	}
	return insert(tx, t.draft, t.candidate.record, nil)
}

func (t *takeover) stack(grant plugins.Grant) *store.Stack {
	stack := &store.Stack{
		DeploymentKey: t.draft.Record().DeploymentKey, UUID: t.live.ID, Grant: grant, Grantor: t.who.User,
		Tags: t.live.Tags, RollsBack: !t.live.DisableRollback, UpdatedAt: t.live.UpdatedAt,
		Action: store.StackAdopt, Tended: true,
	}
	if t.live.Timeout > 0 {
		stack.Timeout = new(int(t.live.Timeout.Minutes()))
	}
	return stack
}

func (t *takeover) begin(ctx context.Context) error {
	if err := t.stacks.compiler.stage(ctx, t.candidate); err != nil {
		return err
	}
	if err := t.store.Update(ctx, t.makeRoom); err != nil {
		return err
	}
	if t.replaces = nil; t.replacedStack != nil {
		t.stacks.grants.end(ctx, t.replacedStack, false)
	}
	var grant *plugins.Grant
	if member := t.request.Member; member != nil {
		granted, err := member.Grantor(ctx, plugins.Grant{})
		if err != nil {
			return err
		}
		grant = &granted
	}
	ctx = context.WithoutCancel(ctx) // a client that has gone must not leave it half begun
	defer t.stacks.tender.spare(t.draft.Record().DeploymentKey)()
	err := t.store.Update(ctx, func(tx *store.Tx) error {
		if err := t.checkVacant(&tx.View); err != nil {
			return err
		}
		tx.Blueprints().Put(t.candidate.record, t.candidate.zipped, t.candidate.downloads)
		return t.put(tx, grant)
	})
	if err != nil {
		t.stacks.grants.withdraw(ctx, *cmp.Or(grant, &plugins.Grant{}))
		return err
	}
	asked := NewExecution{Deployment: t.Deployment, Workflow: workflow.TakeoverWorkflow, Patience: t.request.Patience}
	request, err := t.stacks.executions.newRequest(ctx, t.who, asked, delegation{})
	if err != nil {
		return err
	}
	if grant != nil {
		request.Claim = begin(t.stack(*grant), store.StackAdopt, unchanged)
	}
	execution, _, err := t.executor.Start(ctx, request)
	if err == nil {
		t.Execution = execution.ID
	}
	return err
}

func (t *takeover) makeRoom(tx *store.Tx) error {
	if t.request.Member != nil {
		if err := tx.Tenants().EnsureProject(t.Tenant); err != nil {
			return err
		}
	}
	return t.dropReplaced(tx)
}

// dropReplaced leaves the resources, and the caller gives back any trust.
func (t *takeover) dropReplaced(tx *store.Tx) error {
	if t.replaces == nil {
		return nil
	}
	old, badDeployment := tx.Deployments().Get(t.replaces.DeploymentKey)
	release, badRelease := tx.Takeovers().Release(t.replaces.DeploymentKey)
	if err := cmp.Or(badDeployment, badRelease); err != nil {
		return err
	} else if old.Busy() || release.Begun {
		return fault.New(fault.Busy, "the adoption has been resumed meanwhile: repeat the command")
	}
	b, err := tx.Blueprints().Get(old.BlueprintKey())
	if err != nil {
		return err
	}
	deployments, importers, err := usersOf(&tx.View, t.who, b)
	if err == nil {
		t.replacedStack, err = dropDeployment(tx, t.who, old)
	}
	if len(deployments)+len(importers) == 1 {
		tx.Blueprints().Delete(b.BlueprintKey)
	}
	return err
}
