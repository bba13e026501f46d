package manager

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// revising is one request for an update.
type revising struct {
	*Access
	request client.NewUpdate
	// brought is the blueprint that came with the request, if any.
	brought *candidate
	// keeper, unless "", is the user to whom that is private, as what it follows is.
	keeper string
	by     delegation
	// onlyGiven has the inputs that the request leaves out return to their defaults.
	onlyGiven bool
	old       *store.Revision
	warnings  []string
	schedules []*store.Schedule
}

// StartUpdate admits an update, or previews it, and returns without waiting.
func (a *Access) StartUpdate(ctx context.Context, id string, request client.NewUpdate) (client.Update, error) {
	r := &revising{Access: a, request: request}
	err := cmp.Or(a.checkVisible(ctx, id), checkUpdate(request), a.checkBrings(request))
	if err == nil && request.Files != nil {
		upload := request.Files.Upload
		upload.Archive, upload.For, upload.Visibility = request.Files.Archive, id, ""
		r.brought, err = a.examine(ctx, cmp.Or(request.Blueprint, id), upload)
	}
	if err != nil {
		return client.Update{}, err
	}
	return r.start(ctx, id)
}

func (r *revising) start(ctx context.Context, id string) (client.Update, error) {
	defer r.discard(ctx, r.brought)
	start, err := r.newRequest(client.NewExecution{
		Deployment: id, DryRun: r.request.Preview, Digest: r.request.Digest, Patience: r.request.Patience,
	})
	if err != nil {
		return client.Update{}, err
	}
	start.Parent = r.by.execution
	start.Claim = func(tx *store.Tx, _ *store.Execution) error { return putDeclared(tx, start.Deployment, r.schedules) }
	planned, err := r.executor.Update(ctx, start, func(d *workflow.Deployment) (workflow.Target, error) {
		return r.target(ctx, d)
	})
	if err != nil {
		return client.Update{}, err
	}
	redactor := planned.Deployment.Redactor()
	described := r.describeUpdate(id, r.old, planned.Update, planned.Execution, redactor)
	described.Inputs, described.Warnings = inputChanges(r.old, &planned.Update.To, redactor), append(r.warnings, planned.Warnings...)
	described.Digest = planned.Digest
	described.Graph = drawing.Describe(planned.Graph, planned.Deployment.Topology())
	described.Graph.Changes = drawing.Changes(planned.Graph, redactor)
	return described, nil
}

func (a *Access) checkBrings(u client.NewUpdate) error {
	if u.Files != nil && !a.authors {
		return fault.New(fault.Forbidden, "user %q may not upload blueprints: name one that is stored", store.NameOf(a.user))
	}
	return nil
}

func checkUpdate(u client.NewUpdate) error {
	switch brings := u.Blueprint != "" || u.Files != nil || u.Environments != nil || len(u.Inputs)+len(u.TextInputs) > 0; {
	case u.Workflow != "" && u.Workflow != workflow.UpdateWorkflow:
		return fault.New(fault.Invalid, "workflow_id %q is not supported: an update runs the plan that its preview shows", u.Workflow)
	case bool(u.Rollback) && brings:
		return fault.New(fault.Invalid, "a rollback takes its blueprint, inputs and environments from the revision")
	case !bool(u.Rollback) && u.Revision != 0:
		return fault.New(fault.Invalid, "revision applies only to a rollback")
	}
	return nil
}

func (r *revising) target(ctx context.Context, d *workflow.Deployment) (to workflow.Target, err error) {
	var base *store.Revision
	var present *store.Blueprint
	err = r.store.View(ctx, func(v *store.View) (err error) {
		if r.old, err = v.Revisions().Get(d.Record().DeploymentKey, d.Record().Revision); err != nil {
			return err
		}
		if base = r.old; r.request.Rollback {
			if base, err = rollbackTarget(v, d.Record(), r.request.Revision); err != nil {
				return err
			}
			to.Returns = base.Number
		}
		present, err = v.Blueprints().Get(d.Record().BlueprintKey())
		return err
	})
	if err != nil {
		return to, err
	}
	to.Blueprint, to.Environments = cmp.Or(r.request.Blueprint, base.Blueprint), base.Environments
	if r.request.Environments != nil || (r.brought != nil && len(r.brought.record.Environments) > 0) {
		to.Environments = (*store.Environments)(r.request.Environments)
	}
	if present.Visibility == store.Private {
		r.keeper = present.CreatedBy
	}
	if d.Record().Visibility == store.Private {
		r.keeper = d.Record().CreatedBy
	}
	parsed, err := r.parse(ctx, present, &to)
	if err != nil {
		return to, err
	}
	p, problems := parsed.Plan(r.inputs(parsed, base, present))
	if err := fault.Diagnosed(fault.Undeployable, scriptsRequired(problems)); err != nil {
		return to, err
	}
	to.Plan, to.Options = p, updateOptions(r.request)
	if err := cmp.Or(checkBounds(p), r.checkSecrets(ctx, p)); err != nil {
		return to, err
	}
	r.schedules, err = r.declaredSchedules(ctx, r.executor.Draft(d.Record(), topology.Fresh(p, nil), workflow.SecretsOf(p)))
	return to, err
}

// parse reads the wanted blueprint. Files that were brought get an id from
// their content, unless they are those of the present blueprint.
func (r *revising) parse(ctx context.Context, present *store.Blueprint, to *workflow.Target) (*dsl.Blueprint, error) {
	c := r.brought
	if c == nil || (r.request.Blueprint == "" && sameFiles(present, c.record)) {
		stored, parsed, err := r.parseStored(ctx, to.Blueprint, to.Environments)
		if err == nil {
			to.Fingerprint = fingerprint(stored)
		}
		return parsed, err
	}
	to.Fingerprint = fingerprint(c.record)
	if r.request.Blueprint == "" {
		c.record.ID = fmt.Sprintf("%.240s-%.8s", c.record.ID, fingerprint(c.record))
		r.request.Blueprint = c.record.ID
	}
	if to.Blueprint = c.record.ID; r.keeper != "" {
		c.record.Visibility, c.record.CreatedBy = store.Private, r.keeper
	}
	if !r.request.Preview {
		if err := r.stage(ctx, c); err != nil {
			return nil, err
		}
	}
	to.Store = func(tx *store.Tx) error {
		switch old, err := optional(tx.Blueprints().Get(c.record.BlueprintKey)); {
		case old == nil:
			tx.Blueprints().Put(c.record, c.zipped, c.downloads)
			return err
		case !sameFiles(old, c.record):
			return fault.New(fault.Conflict, "blueprint %q exists with other files: choose another id, or none", old.ID)
		}
		return nil
	}
	var err error
	if to.Files, err = fs.Sub(c.files, path.Dir(c.record.Main)); err != nil || to.Environments == nil {
		return c.parsed, err
	}
	return r.parseWith(ctx, sourceOf(c.record, c.files), c.downloads, to.Environments)
}

// inputs lays the given ones over those of base that the blueprint still declares.
func (r *revising) inputs(parsed *dsl.Blueprint, base *store.Revision, present *store.Blueprint) dsl.Inputs {
	values := value.Map{}
	r.warnings = nil
	for _, name := range slices.Sorted(maps.Keys(base.Inputs)) {
		declared, stays := parsed.Inputs[name]
		_, asText := r.request.TextInputs[name]
		if _, given := r.request.Inputs[name]; given || asText || !stays || r.onlyGiven ||
			slices.Contains(base.FloatingInputs, name) {
			continue
		}
		values[name] = base.Inputs[name]
		if !value.HasSecret(values[name]) {
			values[name] = value.Written(values[name])
		}
		was := present.Inputs[name].Default.V
		if !bool(r.request.Rollback) && declared.Default.V != nil && value.Equal(was, base.Inputs[name]) && !value.Equal(was, declared.Default.V) {
			r.warnings = append(r.warnings, fmt.Sprintf("input %q keeps its value, though its default has changed: give the input to change it", name))
		}
	}
	maps.Copy(values, r.request.Inputs)
	return dsl.Inputs{Values: values, Text: r.request.TextInputs}
}

func updateOptions(u client.NewUpdate) planner.UpdateOptions {
	return planner.UpdateOptions{
		SkipInstall: bool(u.SkipInstall), SkipUninstall: bool(u.SkipUninstall), SkipReinstall: bool(u.SkipReinstall), SkipDrift: bool(u.SkipDrift),
		Install: bool(u.Install), ForceReinstall: bool(u.ForceReinstall), IgnoreFailure: bool(u.IgnoreFailure),
		Reinstall: mapSlice(u.Reinstall, func(id string) plan.InstanceID { return plan.InstanceID(id) }),
	}
}

func inputChanges(old, wanted *store.Revision, r *redact.Redactor) []client.Cause {
	open, hidden := [2]value.Map{{}, {}}, [2]value.Map{{}, {}}
	for i, revision := range []*store.Revision{old, wanted} {
		for name, v := range revision.Inputs {
			if slices.Contains(old.HiddenInputs, name) || slices.Contains(wanted.HiddenInputs, name) {
				hidden[i][name] = value.SpacedJSON(value.Written(v))
			} else {
				open[i][name] = v
			}
		}
	}
	changes := drawing.Causes(planner.Differences("inputs", open[0], open[1]), r)
	for _, cause := range planner.Differences("inputs", hidden[0], hidden[1]) {
		changes = append(changes, client.Cause{Path: cause.Path, Note: drawing.SecretChanges})
	}
	return changes
}
