package manager

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// CreateDeployment stores a deployment with its plan and instances in one transaction.
func (a *Access) CreateDeployment(ctx context.Context, id string, request client.NewDeployment) (client.Deployment, error) {
	if err := checkID("deployment", id); err != nil {
		return client.Deployment{}, err
	}
	if err := a.checkNew(request); err != nil {
		return client.Deployment{}, err
	}
	blueprint, p, err := a.compile(ctx, request)
	if err != nil {
		return client.Deployment{}, err
	}
	if existing, err := optional(a.open(ctx, id)); err != nil {
		return client.Deployment{}, err
	} else if existing != nil {
		return a.describeFully(existing), checkRepeat(existing, request, p)
	}
	secrets := workflow.SecretsOf(p)
	d, err := a.draft(ctx, id, request, p, secrets)
	if err != nil {
		return client.Deployment{}, err
	}
	schedules, err := a.declaredSchedules(ctx, d)
	if err != nil {
		return client.Deployment{}, err
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		tx.Deployments().Conceal(d.Record().DeploymentKey, secrets...)
		return cmp.Or(a.insert(tx, d, blueprint, (*store.Environments)(request.Environments)), putDeclared(tx, d.Record().DeploymentKey, schedules))
	})
	return a.describeFully(d), err
}

func (a *Access) checkNew(request client.NewDeployment) error {
	if request.Site != "" {
		return fault.New(fault.Invalid, "site_name is not supported: use a label")
	}
	_, err := a.deploymentVisibility("", request.Visibility)
	return err
}

func (a *Access) compile(ctx context.Context, request client.NewDeployment) (*store.Blueprint, *plan.Plan, error) {
	record, parsed, err := a.parseStored(ctx, request.Blueprint, (*store.Environments)(request.Environments))
	if err != nil {
		return nil, nil, err
	}
	p, problems := parsed.Plan(dsl.Inputs{Values: request.Inputs, Text: request.TextInputs})
	return record, p, fault.Diagnosed(fault.Undeployable, scriptsRequired(problems))
}

func (a *Access) parseWith(ctx context.Context, source dsl.Source, downloads map[string][]byte, environments *store.Environments) (_ *dsl.Blueprint, err error) {
	if environments != nil {
		done, err := a.awaitTurn(ctx)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	if source.Later, err = openEnvironments(environments); err != nil {
		return nil, err
	}
	parsed, problems := dsl.Parse(ctx, source, a.compiler(downloads))
	return parsed, fault.Diagnosed(fault.InvalidBlueprint, problems)
}

func checkRepeat(existing *workflow.Deployment, request client.NewDeployment, p *plan.Plan) error {
	record, old := existing.Record(), existing.Topology().Plan()
	switch {
	case !bool(request.IfAbsent):
		return fault.New(fault.Conflict, "deployment %q exists already", record.ID)
	case request.Visibility == string(store.Private) && record.Visibility != store.Private:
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
		return fault.New(fault.Conflict, "deployment %q exists already, with other values for the inputs %s: change them with \"cfy-go apply\", or choose another id",
			record.ID, abridge(changed))
	}
	return nil
}

func (a *Access) draft(ctx context.Context, id string, request client.NewDeployment, p *plan.Plan, secrets []redact.Secret) (*workflow.Deployment, error) {
	if err := cmp.Or(checkBounds(p), a.checkSecrets(ctx, p)); err != nil {
		return nil, err
	}
	instances, err := plan.Expand(p, workflow.InstanceSuffixes())
	if err != nil {
		return nil, fault.New(fault.Undeployable, "%v", err)
	}
	labels := newLabelSet(p.Labels)
	for _, given := range request.Labels {
		for key, text := range given {
			labels.add(key, text)
		}
	}
	if err := labels.check(); err != nil {
		return nil, err
	}
	record := &store.Deployment{
		DeploymentKey: a.deploymentKey(id), UID: rand.Text(), Blueprint: request.Blueprint, DisplayName: id,
		Description: p.Description, Labels: labels, CreatedAt: time.Now(), CreatedBy: a.user, Visibility: store.Visibility(request.Visibility),
	}
	d := a.executor.Draft(record, topology.Fresh(p, instances), secrets)
	if err := a.applySettings(ctx, d); err != nil {
		return nil, fault.New(fault.Undeployable, "%v", err)
	}
	record.DisplayName = cmp.Or(request.DisplayName, record.DisplayName)
	return d, nil
}

func (a *Access) checkSecrets(ctx context.Context, p *plan.Plan) error {
	var missing []string
	err := a.store.View(ctx, func(v *store.View) error {
		for _, key := range p.Secrets {
			if secret, err := optional(a.readSecret(v, key)); err != nil {
				return err
			} else if _, assumed := workflow.Assumed(ctx, key); secret == nil && !assumed {
				missing = append(missing, key)
			}
		}
		return nil
	})
	if len(missing) > 0 {
		return fault.New(fault.MissingSecret, "the blueprint reads secrets that do not exist: %s. Store each with \"cfy-go secrets create\"", abridge(missing))
	}
	return err
}

// applySettings evaluates what the blueprint says about the deployment itself.
func (a *Access) applySettings(ctx context.Context, d *workflow.Deployment) error {
	record, p := d.Record(), d.Topology().Plan()
	late, err := d.Evaluate(ctx, p.LateLabels)
	if err != nil {
		return err
	}
	for key, values := range late {
		if !plan.IsReservedLabel(key) { // labels are shown to all in the tenant
			values = value.Mask(values)
		}
		labelSet(record.Labels).add(key, value.Strings(value.Reveal(values))...)
	}
	settings, err := d.Evaluate(ctx, value.Map{"display_name": p.Settings["display_name"]})
	if name := settings["display_name"]; name != nil {
		record.DisplayName = value.Text(d.Redactor().Show(name))
	}
	return err
}

func (a *Access) insert(tx *store.Tx, d *workflow.Deployment, blueprint *store.Blueprint, environments *store.Environments) error {
	record, p := *d.Record(), d.Topology().Plan()
	if _, err := tx.Tenants().Get(record.Tenant); err != nil { // it may have been deleted meanwhile
		return err
	}
	if current, err := tx.Blueprints().Get(blueprint.BlueprintKey); err != nil {
		return err
	} else if current.Digest != blueprint.Digest {
		return fault.New(fault.Conflict, "blueprint %q was replaced meanwhile: try again", blueprint.ID)
	}
	if rival, err := optional(tx.Deployments().Get(record.DeploymentKey)); err != nil {
		return err
	} else if rival != nil {
		return fault.New(fault.Conflict, "deployment %q exists already", record.ID)
	}
	if err := a.manager.linkProviders(tx, &record, p); err != nil {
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
