package manager

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// NewDeployment asks for a deployment.
type NewDeployment struct {
	Blueprint string
	// Inputs may hold tainted secrets.
	Inputs      dsl.Inputs
	DisplayName string
	Labels      Labels
	Visibility  store.Visibility
	// Environments apply after those that were uploaded with the template.
	Environments *store.Environments
	// IfAbsent accepts a deployment of that id if it has the same blueprint and inputs.
	IfAbsent bool
	// Site is "" for none.
	Site string
	// groups are those that it joins, beside those that its blueprint names.
	groups []string
}

// Create stores a deployment with its plan and instances in one transaction. It installs nothing.
func (s *Deployments) Create(
	ctx context.Context, who auth.Principal, id string, request NewDeployment,
) (Deployment, error) {
	if err := who.Require(auth.Operate); err != nil {
		return Deployment{}, err
	}
	if err := checkID("deployment", id); err != nil {
		return Deployment{}, err
	}
	if _, err := deploymentVisibility(who, "", request.Visibility); err != nil {
		return Deployment{}, err
	}
	blueprint, p, err := s.plan(ctx, who, request)
	if err != nil {
		return Deployment{}, err
	}
	if existing, err := optional(s.open(ctx, who, id)); err != nil {
		return Deployment{}, err
	} else if existing != nil {
		return s.showFully(existing), checkRepeat(existing, request, p)
	}
	secrets := workflow.SecretsOf(p)
	d, err := s.draft(ctx, who, id, request, p, secrets)
	if err != nil {
		return Deployment{}, err
	}
	schedules, err := declaredSchedules(ctx, who, d)
	if err != nil {
		return Deployment{}, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		if current, err := tx.Blueprints().Get(blueprint.BlueprintKey); err != nil {
			return err
		} else if current.Digest != blueprint.Digest {
			return fault.New(fault.Conflict, "blueprint %q was replaced meanwhile: try again", blueprint.ID)
		}
		if err := cmp.Or(checkSite(&tx.View, who, d.Record()), joinNamedGroups(tx, who, d.Record())); err != nil {
			return err
		}
		tx.Deployments().Conceal(d.Record().DeploymentKey, secrets...)
		if err := insert(tx, d, blueprint, request.Environments); err != nil {
			return err
		}
		return putDeclared(tx, d.Record().DeploymentKey, schedules)
	})
	return s.showFully(d), err
}

func (s *Deployments) plan(
	ctx context.Context, who auth.Principal, request NewDeployment,
) (*store.Blueprint, *plan.Plan, error) {
	blueprint, parsed, err := s.compiler.parseStored(ctx, who, request.Blueprint, request.Environments, pinOrder{})
	if err != nil {
		return nil, nil, err
	}
	p, problems := parsed.Plan(request.Inputs)
	return blueprint, p, fault.Diagnosed(fault.Undeployable, scriptsRequired(problems))
}

// rehearse refuses what Create would, and stores nothing.
func (s *Deployments) rehearse(
	ctx context.Context, who auth.Principal, id string, request NewDeployment, p *plan.Plan,
) error {
	if err := checkID("deployment", id); err != nil {
		return err
	}
	d, err := s.draft(ctx, who, id, request, p, workflow.SecretsOf(p))
	if err != nil {
		return err
	}
	_, badSchedules := declaredSchedules(ctx, who, d)
	return cmp.Or(badSchedules, s.store.View(ctx, func(v *store.View) error {
		return cmp.Or(checkIDFree(v, d.Record()), checkSite(v, who, d.Record()))
	}))
}

func checkIDFree(v *store.View, d *store.Deployment) error {
	rival, err := optional(v.Deployments().Get(d.DeploymentKey))
	if rival != nil {
		return fault.New(fault.Conflict, "deployment %q exists already", d.ID)
	}
	return err
}

func checkRepeat(existing *workflow.Deployment, request NewDeployment, p *plan.Plan) error {
	record, old := existing.Record(), existing.Topology().Plan()
	switch {
	case !request.IfAbsent:
		return fault.New(fault.Conflict, "deployment %q exists already", record.ID)
	case request.Visibility == store.Private && record.Visibility != store.Private:
		return fault.New(fault.Conflict, "deployment %q exists already, and cannot be made private", record.ID)
	case record.Blueprint != request.Blueprint:
		return fault.New(fault.Conflict, "deployment %q exists already, with the blueprint %q", record.ID, record.Blueprint)
	}
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(p.Inputs)) {
		if value.SpacedJSON(value.Written(old.Inputs[name])) != value.SpacedJSON(value.Written(p.Inputs[name])) {
			changed = append(changed, name)
		}
	}
	if len(changed) > 0 {
		return fault.New(fault.Conflict,
			"deployment %q exists already, with other values for the inputs %s: change them with \"cfy-go apply\", "+
				"or choose another id",
			record.ID, abridge(changed))
	}
	return nil
}

func (s *Deployments) draft(
	ctx context.Context, who auth.Principal, id string, request NewDeployment, p *plan.Plan, secrets []redact.Secret,
) (*workflow.Deployment, error) {
	if err := s.checkDeployable(ctx, who, p); err != nil {
		return nil, err
	}
	instances, err := plan.Expand(p, workflow.InstanceSuffixes())
	if err != nil {
		return nil, fault.New(fault.Undeployable, "%v", err)
	}
	labels := mergeLabels(p.Labels, request.Labels)
	if err := labels.check(); err != nil {
		return nil, err
	}
	record := &store.Deployment{
		DeploymentKey: deploymentKey(who, id), UID: rand.Text(), Blueprint: request.Blueprint, DisplayName: id,
		Description: p.Description, Labels: labels, CreatedAt: time.Now(), CreatedBy: who.User,
		Visibility: request.Visibility, Site: request.Site, Groups: slices.Clone(request.groups),
	}
	d := s.executor.Draft(record, topology.Fresh(p, instances), secrets)
	if err := applySettings(ctx, d); err != nil {
		return nil, fault.New(fault.Undeployable, "%v", err)
	}
	record.DisplayName = cmp.Or(request.DisplayName, record.DisplayName)
	return d, nil
}

// checkDeployable refuses a plan with a count out of bounds, or one that reads a secret which is not there.
func (s records) checkDeployable(ctx context.Context, who auth.Principal, p *plan.Plan) error {
	if err := checkBounds(p); err != nil {
		return err
	}
	var missing []string
	err := s.store.View(ctx, func(v *store.View) error {
		for _, key := range p.Secrets {
			if secret, err := optional(readSecret(v, who, key)); err != nil {
				return err
			} else if _, assumed := workflow.Assumed(ctx, key); secret == nil && !assumed {
				missing = append(missing, key)
			}
		}
		return nil
	})
	if len(missing) > 0 {
		return fault.New(fault.MissingSecret,
			"the blueprint reads secrets that do not exist: %s. Store each with \"cfy-go secrets create\"", abridge(missing))
	}
	return err
}

// applySettings evaluates what the blueprint says about the deployment itself.
func applySettings(ctx context.Context, d *workflow.Deployment) error {
	record, p := d.Record(), d.Topology().Plan()
	late, err := d.Evaluate(ctx, p.LateLabels)
	if err != nil {
		return err
	}
	for key, values := range late {
		if !plan.IsReservedLabel(key) { // labels are shown to all in the tenant
			values = value.Mask(values)
		}
		Labels(record.Labels).Add(key, value.Strings(value.Reveal(values))...)
	}
	settings, err := d.Evaluate(ctx, value.Map{
		"display_name": p.Settings["display_name"], "default_groups": p.Settings["default_groups"],
	})
	record.Groups = append(record.Groups, value.Strings(d.Redactor().Show(settings["default_groups"]))...)
	if name := settings["display_name"]; name != nil {
		record.DisplayName = value.Text(d.Redactor().Show(name))
	}
	return err
}

func insert(tx *store.Tx, d *workflow.Deployment, blueprint *store.Blueprint, environments *store.Environments) error {
	record, p := *d.Record(), d.Topology().Plan()
	if _, err := tx.Tenants().Get(record.Tenant); err != nil { // it may have been deleted meanwhile
		return err
	}
	if err := checkIDFree(&tx.View, &record); err != nil {
		return err
	}
	if err := tx.Plugins().Require(record.Tenant, p.Uploads()); err != nil {
		return err
	}
	if err := linkProviders(tx, &record, p); err != nil {
		return err
	}
	tx.Revisions().Revise(&record, p, store.NewRevision(p, blueprint.ID, environments, record.CreatedBy))
	record.Size = d.Topology().Size()
	tx.Deployments().Put(&record)
	for _, instance := range d.Topology().Records() {
		tx.Instances().Put(record.DeploymentKey, instance)
	}
	return nil
}
