package manager

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
)

// Deployments keeps blueprints that have been given inputs, each with its plan and instances.
type Deployments struct {
	records
	compiler *compiler
	grants   grants
	hub      *hub.Hub
	plugins  plugins.Set
	// python is nil if no Python plugin can run.
	python *python.Runtime
	logger *slog.Logger
	// local is as in Config.
	local bool
}

// Deployment is a blueprint with its inputs filled in.
type Deployment struct {
	ID, Blueprint            string
	DisplayName, Description string
	Labels                   Labels
	Site                     string
	Standing                 Standing
	Health                   Health
	// Latest is its last execution, if any.
	Latest store.ExecutionID
	Origin
	// Declared is nil in a listing, which reads no plan.
	Declared *Declarations
}

// Standing sums a deployment up, in the words by which the store's index finds it.
type Standing struct{ Installation, Overall, Latest string }

// Declarations is what a deployment's plan says of the whole.
type Declarations struct {
	Inputs value.Map
	// Outputs and Capabilities hold expressions, not their values.
	Outputs, Capabilities map[string]plan.Output
	Workflows             []Workflow
	Groups                map[string]plan.Group
	ScalingGroups         map[string]ScalingGroup
	// Warnings names what the plan asks for and this manager does not do.
	Warnings []string
}

// Workflow is one that a deployment declares.
type Workflow struct {
	Name string
	plan.Workflow
	Available bool
}

// ScalingGroup is a set of nodes that are copied together.
type ScalingGroup struct {
	Members []string
	Counts  plan.Counts
	Current int
}

func deploymentOrigin(d *store.Deployment) Origin {
	return originOf(d.Tenant, d.Visibility, d.CreatedAt, d.CreatedBy)
}

func showDeployment(d *store.Deployment) Deployment {
	installation, overall, latest := d.Standing()
	return Deployment{
		ID: d.ID, Blueprint: d.Blueprint, DisplayName: d.DisplayName, Description: d.Description, Labels: d.Labels,
		Standing: Standing{installation, overall, latest}, Latest: d.Latest, Origin: deploymentOrigin(d),
		Health: healthOf(d), Site: d.Site,
	}
}

func (s *Deployments) showFully(d *workflow.Deployment) Deployment {
	t, p := d.Topology(), d.Topology().Plan()
	declared := &Declarations{
		Inputs:        showInputs(d.Redactor(), p.Inputs, p.HiddenInputs),
		Outputs:       showOutputs(d.Redactor(), p.Outputs),
		Capabilities:  showOutputs(d.Redactor(), p.Capabilities),
		Groups:        p.Groups,
		ScalingGroups: map[string]ScalingGroup{},
		Warnings:      automationWarnings(p, s.local),
	}
	for _, name := range slices.Sorted(maps.Keys(p.Workflows)) {
		w := p.Workflows[name]
		w.Parameters = showParameters(w.Parameters)
		declared.Workflows = append(declared.Workflows, Workflow{name, w, workflow.Available(t, name)})
	}
	for name, group := range p.ScalingGroups {
		declared.ScalingGroups[name] = ScalingGroup{group.Members, group.Counts, t.Count(name, group.Counts)}
	}
	shown := showDeployment(d.Record())
	shown.Declared = declared
	return shown
}

// Get returns one deployment, with what its plan declares.
func (s *Deployments) Get(ctx context.Context, who auth.Principal, id string) (Deployment, error) {
	d, err := s.open(ctx, who, id)
	if err != nil {
		return Deployment{}, s.explainAbsence(ctx, who, id, err)
	}
	return s.showFully(d), nil
}

func (s *Deployments) explainAbsence(ctx context.Context, who auth.Principal, id string, cause error) error {
	at, err := store.Read(ctx, s.store, func(v *store.View) (time.Time, error) {
		return v.Deployments().DeletedAt(deploymentKey(who, id))
	})
	if err != nil || !errors.Is(cause, store.ErrNotFound) {
		return cause
	}
	return fault.New(fault.Deleted, "%v: it was deleted at %s", cause, at.UTC().Format("2006-01-02T15:04:05.000Z"))
}

// Find returns a page of deployments, and how many all pages hold.
func (s *Deployments) Find(ctx context.Context, among []auth.Principal, q store.Query) ([]Deployment, int, error) {
	search := func(v *store.View, q store.Query) ([]*store.Deployment, int, error) { return v.Deployments().Find(q) }
	return find(ctx, s.store, among, q, search, showDeployment)
}

// Tally counts what Find would list, by the values of indexed fields.
func (s *Deployments) Tally(
	ctx context.Context, among []auth.Principal, q store.Query, fields []string,
) ([]store.Tally, error) {
	q.Scopes = mapSlice(among, auth.Principal.Scope)
	return store.Read(ctx, s.store, func(v *store.View) ([]store.Tally, error) { return v.Deployments().Tally(q, fields) })
}

// Layout places a deployment's nodes on a plane.
func (s *Deployments) Layout(ctx context.Context, who auth.Principal, id string) (drawing.Layout, error) {
	d, err := s.open(ctx, who, id)
	if err != nil {
		return drawing.Layout{}, err
	}
	return drawing.LayOut(d.Topology()), nil
}

// Change sets a deployment's labels, name, owner or visibility.
func (s *Deployments) Change(
	ctx context.Context, who auth.Principal, id string, change DetailsChange,
) (changed Deployment, err error) {
	if err := who.Require(auth.Operate); err != nil {
		return changed, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		d, err := readDeployment(&tx.View, who, id)
		if err != nil {
			return err
		}
		if d.Labels, err = change.relabel(d.Labels); err != nil {
			return err
		}
		was := cmp.Or(d.Visibility, store.Shared)
		if d.Visibility, err = deploymentVisibility(who, was, change.Visibility); err != nil {
			return err
		}
		if was == store.Private && d.Visibility == store.Shared {
			if err := cmp.Or(checkShareable(&tx.View, who, d), checkSite(&tx.View, who, d)); err != nil {
				return err
			}
		}
		owner, err := ownerAfter(&tx.View, who, d.CreatedBy, change.Owner)
		if err != nil {
			return err
		}
		if err := handOver(tx, d, owner); err != nil {
			return err
		}
		d.DisplayName = cmp.Or(change.DisplayName, d.DisplayName)
		tx.Deployments().Put(d)
		changed = showDeployment(d)
		return nil
	})
	return changed, err
}

// Delete forgets a deployment. Unless forced, nothing of it may be
// installed and no other may depend on it.
func (s *Deployments) Delete(ctx context.Context, who auth.Principal, id string, force bool) error {
	return s.deleteFor(ctx, who, id, force, "")
}

// CheckChildless refuses a recursive delete that would leave a child behind.
func (s *Deployments) CheckChildless(ctx context.Context, who auth.Principal, id string) error {
	labelled := store.Where(who.Tenant, store.LabelField, component.ParentLabel+":"+id)
	children, _, err := s.Find(ctx, []auth.Principal{who}, labelled)
	if len(children) > 0 {
		return fault.New(fault.Needed, "recursive is not supported for the children %s: delete those first",
			abridge(mapSlice(children, func(d Deployment) string { return d.ID })))
	}
	return err
}

// deleteFor is Delete for the deployment by, whose own need of the other does not count.
func (s *Deployments) deleteFor(ctx context.Context, who auth.Principal, id string, force bool, by string) error {
	if err := who.Require(auth.Operate); err != nil {
		return err
	}
	var uid string
	var stack *store.Stack
	var installed error
	var redelegated bool
	err := s.store.Update(ctx, func(tx *store.Tx) error {
		d, err := readDeployment(&tx.View, who, id)
		if err != nil {
			return err
		}
		if err := checkDeletable(&tx.View, d, force, by); err != nil {
			return err
		}
		uid, installed = d.UID, checkUninstalled(&tx.View, d)
		if redelegated, err = leavesRedelegated(&tx.View, d); err != nil {
			return err
		}
		stack, err = dropDeployment(tx, who, d)
		return err
	})
	if err != nil {
		return err
	}
	if stack != nil {
		s.grants.end(ctx, stack, redelegated)
	}
	if installed == nil { // what is left running may still read its files
		s.havePluginsForget(id, uid)
	}
	if s.python != nil {
		s.python.Forget(context.WithoutCancel(ctx), who.Tenant, id)
	}
	return s.hub.Forget(context.WithoutCancel(ctx), who.Tenant, id)
}

// checkDeletable does not count the need that the deployment by has of d.
func checkDeletable(v *store.View, d *store.Deployment, force bool, by string) error {
	if d.Busy() {
		return fault.New(fault.Needed, "deployment %q is running execution %s: wait for it, or cancel it", d.ID, d.Latest)
	} else if force {
		return nil
	}
	installed := checkUninstalled(v, d)
	return cmp.Or(checkAdopted(v, d, installed != nil), checkUnneeded(d, "delete", by), installed)
}

// dropDeployment also deletes what was kept only for it. It returns its stack, if it is one.
func dropDeployment(tx *store.Tx, who auth.Principal, d *store.Deployment) (*store.Stack, error) {
	if err := release(tx, who, d); err != nil {
		return nil, err
	}
	if err := dropSuperseded(tx, who, d); err != nil {
		return nil, err
	}
	stack, err := dropStack(tx, who, d)
	if err != nil {
		return nil, err
	}
	return stack, tx.Deployments().Delete(d.DeploymentKey, time.Now())
}

func (s *Deployments) havePluginsForget(id, uid string) {
	for _, plugin := range s.plugins {
		if plugin.Forget == nil {
			continue
		}
		if err := plugin.Forget(uid); err != nil {
			s.logger.Warn("a deleted deployment has left files", "deployment", id, "plugin", plugin.Name, "error", err)
		}
	}
}

// checkAdopted keeps a plain delete from a deployment that cannot be uninstalled yet, and tells the way out.
func checkAdopted(v *store.View, d *store.Deployment, installed bool) error {
	if d.Unconfirmed() && installed {
		return fault.New(fault.Needed, "deployment %q is held: forget it with \"cfy-go adopt drop %[1]s\"", d.ID)
	}
	release, err := optional(v.Takeovers().Release(d.DeploymentKey))
	if release != nil && release.Begun {
		return fault.New(fault.Needed, "Heat has begun to let go of deployment %q: repeat \"cfy-go adopt heat\". A "+
			"delete by force leaves its resources with no owner and no mark, and loses its keys and random strings", d.ID)
	}
	return err
}

func checkUninstalled(v *store.View, d *store.Deployment) error {
	instances, err := v.Instances().List(d.DeploymentKey)
	var live []string
	for _, instance := range instances {
		if !instance.State.Absent() {
			live = append(live, string(instance.ID))
		}
	}
	if len(live) > 0 {
		return fault.New(fault.Needed,
			"deployment %q has live instances (%s): uninstall it, or delete it by force and leave their resources",
			d.ID, abridge(live))
	}
	return err
}
