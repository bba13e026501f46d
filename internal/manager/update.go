package manager

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Updates takes deployments to other blueprints and inputs with the least work, and keeps their revisions.
type Updates struct {
	records
	compiler   *compiler
	executions *Executions
}

// NewUpdate asks for a deployment to be changed.
type NewUpdate struct {
	// Blueprint is "" for the present one. With Files it is the id to store them under.
	Blueprint string
	// Files bring a blueprint along. It is stored only if the update begins.
	Files *Upload
	// Inputs are laid over the present ones.
	Inputs dsl.Inputs
	// Reset names the inputs that return to their defaults.
	Reset []string
	// Environments, unless nil, replace those that were given for this deployment alone.
	Environments *store.Environments
	// Rollback returns to Revision, or with 0, to the last good one.
	Rollback bool
	Revision int
	Options  planner.UpdateOptions
	// Preview and Digest are as in NewExecution.
	Preview bool
	Digest  string
	Patience
}

// Update is one change of a deployment, or its preview.
type Update struct {
	Deployment string
	// Execution and Status are "" for a preview.
	Execution                  store.ExecutionID
	Status                     store.Status
	OldBlueprint, NewBlueprint string
	OldInputs, NewInputs       value.Map
	// Nodes has "add", "remove" or "modify" for each that changes.
	Nodes map[plan.NodeID]string
	// Returns is the revision that a rollback goes back to.
	Returns int
	Digest  string
	Origin

	// The fields below come only with its start.
	InputChanges []drawing.Cause
	Graph        *drawing.Graph
	Warnings     []string
	// Idle tells that it changes nothing at all.
	Idle bool
}

// revising is one request for an update.
type revising struct {
	service *Updates
	who     auth.Principal
	request NewUpdate
	// brought is the blueprint that came with the request, if any.
	brought *candidate
	// keeper, unless "", is the user to whom that is private, as what it follows is.
	keeper string
	by     delegation
	// onlyGiven has the inputs that the request leaves out return to their defaults.
	onlyGiven bool
	// rehearses has a preview fail where it would warn that the run cannot succeed.
	rehearses bool
	// plugins, unless nil, has the uploaded ones to choose from in place of those that the deployment has.
	plugins []string
	// claim, unless nil, is part of the transaction that admits it.
	claim claim
	// allow, unless nil, may refuse the plan that it leads to.
	allow func(*plan.Plan) error
	// plan is the one that it leads to.
	plan *plan.Plan
	// uploads are those that were chosen.
	uploads []string
	// record and old are the deployment and its revision as they were planned for.
	record    *store.Deployment
	old       *store.Revision
	warnings  []string
	schedules []*store.Schedule
}

// Start admits an update, or previews it, and returns without waiting.
func (s *Updates) Start(ctx context.Context, who auth.Principal, id string, request NewUpdate) (Update, error) {
	if err := s.checkVisible(ctx, who, id); err != nil {
		return Update{}, err
	}
	if err := checkUpdate(who, request); err != nil {
		return Update{}, err
	}
	r := &revising{service: s, who: who, request: request}
	if request.Files != nil {
		upload := *request.Files
		upload.For, upload.Visibility = id, ""
		var err error
		if r.brought, err = s.compiler.examine(ctx, who, cmp.Or(request.Blueprint, id), upload); err != nil {
			return Update{}, err
		}
	}
	return r.start(ctx, id)
}

func checkUpdate(who auth.Principal, u NewUpdate) error {
	brings := u.Blueprint != "" || u.Files != nil || u.Environments != nil ||
		len(u.Inputs.Values)+len(u.Inputs.Text)+len(u.Reset) > 0
	switch {
	case u.Rollback && brings:
		return fault.New(fault.Invalid, "a rollback takes its blueprint, inputs and environments from the revision")
	case !u.Rollback && u.Revision != 0:
		return fault.New(fault.Invalid, "revision applies only to a rollback")
	case u.Files != nil && !who.May(auth.Author):
		return fault.New(fault.Forbidden, "user %q may not upload blueprints: name one that is stored",
			store.NameOf(who.User))
	}
	return nil
}

func (r *revising) start(ctx context.Context, id string) (Update, error) {
	defer r.service.compiler.discard(ctx, r.brought)
	run := NewExecution{Deployment: id, Preview: r.request.Preview, Digest: r.request.Digest, Patience: r.request.Patience}
	start, err := r.service.executions.newRequest(ctx, r.who, run, r.by)
	if err != nil {
		return Update{}, err
	}
	start.Claim = func(tx *store.Tx, e *store.Execution) error {
		if r.claim != nil {
			if err := r.claim(tx, e); err != nil {
				return err
			}
		}
		return cmp.Or(tx.Plugins().Require(r.who.Tenant, r.uploads), putDeclared(tx, start.Deployment, r.schedules))
	}
	planned, err := r.service.executor.Update(ctx, start, func(d *workflow.Deployment) (workflow.Target, error) {
		return r.target(ctx, d)
	})
	if err != nil {
		return Update{}, err
	} else if r.rehearses && planned.Obstacle != nil {
		return Update{}, planned.Obstacle
	}
	redactor := planned.Deployment.Redactor()
	shown := showUpdate(start.Deployment, r.old, planned.Update, planned.Execution, redactor)
	shown.InputChanges = inputChanges(r.old, &planned.Update.To, redactor)
	shown.Warnings = slices.Concat(r.warnings, planned.Warnings)
	shown.Digest, shown.Graph = planned.Digest, showGraph(planned.Graph, planned.Deployment)
	shown.Idle = len(shown.Graph.Steps)+len(shown.Graph.Changes)+len(shown.InputChanges) == 0 &&
		!r.record.Unfinished && r.record.Next == "" && sameSources(r.old, &planned.Update.To)
	return shown, nil
}

// sameSources tells whether two revisions are made from the same, the values of their inputs aside.
func sameSources(a, b *store.Revision) bool {
	return a.Blueprint == b.Blueprint && slices.Equal(a.Plugins, b.Plugins) &&
		slices.Equal(a.FloatingInputs, b.FloatingInputs) && reflect.DeepEqual(a.Environments, b.Environments)
}

func (r *revising) target(ctx context.Context, d *workflow.Deployment) (to workflow.Target, err error) {
	var base *store.Revision
	var present *store.Blueprint
	r.record = d.Record()
	err = r.service.store.View(ctx, func(v *store.View) (err error) {
		if r.old, err = v.Revisions().Get(d.Record().DeploymentKey, d.Record().Revision); err != nil {
			return err
		}
		base = r.old
		if r.request.Rollback {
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
		to.Environments = unlessEmpty(r.request.Environments)
	}
	if present.Visibility == store.Private {
		r.keeper = present.CreatedBy
	}
	if d.Record().Visibility == store.Private {
		r.keeper = d.Record().CreatedBy
	}
	parsed, err := r.parse(ctx, present, &to, r.pins(base, to.Blueprint))
	if err != nil {
		return to, err
	}
	if err := checkGivenInputs(r.request, parsed, base, d.Redactor()); err != nil {
		return to, err
	}
	p, problems := parsed.Plan(r.inputs(parsed, base, present))
	if err := fault.Diagnosed(fault.Undeployable, scriptsRequired(problems)); err != nil {
		return to, err
	}
	if r.allow != nil {
		if err := r.allow(p); err != nil {
			return to, err
		}
	}
	to.Plan, to.Options, r.plan, r.uploads = p, r.request.Options, p, p.Uploads()
	to.Fingerprint += strings.Join(r.uploads, "")
	if r.request.Rollback && len(base.Plugins) > 0 && !slices.Equal(base.Plugins, r.uploads) {
		r.warnings = append(r.warnings, fmt.Sprintf("the plugins are not all those of revision %d, "+
			"as some have been deleted or uploaded since", base.Number))
	}
	if err := r.service.checkDeployable(ctx, r.who, p); err != nil {
		return to, err
	}
	draft := r.service.executor.Draft(d.Record(), topology.Fresh(p, nil), workflow.SecretsOf(p))
	r.schedules, err = declaredSchedules(ctx, r.who, draft)
	return to, err
}

// pins keep the deployment at its versions of plugins, unless it is given another blueprint that has its own.
func (r *revising) pins(base *store.Revision, blueprint string) pinOrder {
	switch {
	case r.plugins != nil:
		return pinOrder{over: r.plugins}
	case blueprint != base.Blueprint:
		return pinOrder{under: base.Plugins}
	}
	return pinOrder{over: base.Plugins}
}

// parse reads the wanted blueprint. Files that were brought get an id from
// their content, unless they are those of the present blueprint.
func (r *revising) parse(
	ctx context.Context, present *store.Blueprint, to *workflow.Target, pins pinOrder,
) (*dsl.Blueprint, error) {
	c := r.brought
	if c == nil || (r.request.Blueprint == "" && sameFiles(present, c.record)) {
		stored, parsed, err := r.service.compiler.parseStored(ctx, r.who, to.Blueprint, to.Environments, pins)
		if err == nil {
			to.Fingerprint = fingerprint(stored)
		}
		if c != nil && c.parsed.IsTemplate && len(c.downloads) == 0 && to.Environments == nil {
			parsed = c.parsed // which is the same, but has the upload's limits
		}
		return parsed, err
	}
	to.Fingerprint = fingerprint(c.record)
	if r.request.Blueprint == "" {
		c.record.ID = fmt.Sprintf("%.240s-%.8s", c.record.ID, fingerprint(c.record))
		r.request.Blueprint = c.record.ID
	}
	to.Blueprint = c.record.ID
	if r.keeper != "" {
		c.record.Visibility, c.record.CreatedBy = store.Private, r.keeper
	}
	if !r.request.Preview {
		if err := r.service.compiler.stage(ctx, c); err != nil {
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
	return r.service.compiler.parseWith(ctx, r.who, sourceOf(c.record, c.files), c.downloads, to.Environments, c.catalog)
}

// inputs lays the given ones over those of base that the blueprint still declares.
func (r *revising) inputs(parsed *dsl.Blueprint, base *store.Revision, present *store.Blueprint) dsl.Inputs {
	values := value.Map{}
	r.warnings = nil
	for _, name := range slices.Sorted(maps.Keys(base.Inputs)) {
		declared, stays := parsed.Inputs[name]
		_, asText := r.request.Inputs.Text[name]
		_, given := r.request.Inputs.Values[name]
		reset := r.onlyGiven || slices.Contains(r.request.Reset, name)
		if given || asText || !stays || reset || slices.Contains(base.FloatingInputs, name) {
			continue
		}
		values[name] = base.Inputs[name]
		if !value.HasSecret(values[name]) {
			values[name] = value.Written(values[name])
		}
		was := present.Inputs[name].Default.V
		newDefault := declared.Default.V != nil && !value.Equal(was, declared.Default.V)
		if !r.request.Rollback && newDefault && value.Equal(was, base.Inputs[name]) {
			r.warnings = append(r.warnings,
				fmt.Sprintf("input %q keeps its value, though its default has changed: give the input to change it", name))
		}
	}
	maps.Copy(values, r.request.Inputs.Values)
	return dsl.Inputs{Values: values, Text: r.request.Inputs.Text}
}

func inputChanges(old, wanted *store.Revision, r *redact.Redactor) []drawing.Cause {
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
		changes = append(changes, drawing.Cause{Path: cause.Path, Note: drawing.SecretChanges})
	}
	return changes
}
