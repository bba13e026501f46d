package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

func (c children) PreviewUpdate(ctx context.Context, id string, u component.Update) (component.Preview, error) {
	update, err := c.update(workflow.Assuming(ctx, u.Secrets), id, u, NewUpdate{Preview: true})
	if err != nil {
		return component.Preview{}, err
	}
	preview := summarize(update.Graph.Changes)
	preview.Digest, preview.Blueprint = update.Digest, update.NewBlueprint
	if update.NewBlueprint != update.OldBlueprint {
		preview.Settings = []plugins.Finding{{Path: "blueprint", Old: update.OldBlueprint, New: update.NewBlueprint}}
	}
	for _, cause := range update.InputChanges {
		preview.Settings = append(preview.Settings, findingOf(cause))
	}
	return preview, nil
}

func (c children) StartUpdate(ctx context.Context, id string, u component.Update, digest string) (string, error) {
	update, err := c.update(ctx, id, u, NewUpdate{Digest: digest})
	return string(update.Execution), err
}

func (c children) update(ctx context.Context, id string, u component.Update, request NewUpdate) (Update, error) {
	request.Inputs.Values = c.call.Tainted(u.Inputs)
	request.TaskRetries = &c.call.MaxRetries
	request.Options = planner.UpdateOptions{
		SkipInstall: u.Skips.Install, SkipUninstall: u.Skips.Uninstall,
		SkipReinstall: u.Skips.Reinstall, SkipDrift: u.Skips.Drift,
	}
	r := &revising{
		service: c.manager.Updates, who: c.who, request: request, by: c.delegation(), onlyGiven: u.Inputs != nil,
	}
	if u.Blueprint != nil {
		if err := c.bring(ctx, r, id, *u.Blueprint); err != nil {
			return Update{}, forPlugin(err)
		}
	}
	update, err := r.start(ctx, id)
	if err != nil {
		return update, fmt.Errorf("deployment %q: %w", id, forPlugin(err))
	}
	return update, nil
}

// bring gives an update its blueprint. One that no Component has uploaded is used
// as it is, as at the install. Changed files get an id of their own, as the old
// ones are needed for a rollback, and may be another child's too.
func (c children) bring(ctx context.Context, r *revising, id string, b component.Blueprint) error {
	stored, err := c.blueprint(ctx, b.ID)
	foreign := stored != nil && len(stored.Labels[component.OwnerLabel]) == 0
	r.request.Blueprint = b.ID
	if err != nil || b.Location == "" || foreign {
		return err
	}
	spool := &archive.Spool{Folder: c.manager.config.Scratch}
	defer spool.Close()
	upload, err := c.uploadOf(b, spool)
	if err != nil {
		return err
	}
	upload.For = id
	r.brought, err = r.service.compiler.examine(ctx, c.who, b.ID, upload)
	if err == nil && stored != nil && !sameFiles(stored, r.brought.record) {
		r.request.Blueprint = ""
	}
	return err
}

func (c children) PreviewHeal(ctx context.Context, id string) (component.Preview, error) {
	name, err := c.StandardName(ctx, id, "heal")
	if err != nil {
		return component.Preview{}, err
	}
	heal := NewExecution{Deployment: id, Workflow: name}
	request, err := c.manager.Executions.newRequest(ctx, c.who, heal, delegation{user: c.starter})
	if err != nil {
		return component.Preview{}, forPlugin(err)
	}
	d, g, err := c.manager.executor.Preview(ctx, request)
	if err != nil {
		return component.Preview{}, fmt.Errorf("deployment %q: %w", id, forPlugin(err))
	}
	return summarize(drawing.Changes(g, d.Redactor())), nil
}

func (c children) StandardName(ctx context.Context, id, workflow string) (string, error) {
	p, err := c.manager.Executions.planOf(ctx, deploymentKey(c.who, id))
	if p == nil {
		return workflow, forPlugin(err)
	}
	return planner.StandardName(p, workflow), nil
}

func (c children) HealParameters(ctx context.Context) (value.Map, error) {
	execution, err := c.manager.Executions.executionRecord(ctx, c.who, c.call.Execution)
	if err != nil {
		return nil, err
	}
	passed := value.Map{}
	for _, name := range []string{"allow_reinstall", "ignore_failure"} {
		if v, given := execution.Parameters[name]; given {
			passed[name] = v
		}
	}
	return passed, nil
}

var changePhrases = map[graph.Verb]string{
	graph.Add:     "an instance is added",
	graph.Remove:  "it is removed",
	graph.Update:  "it is updated in place",
	graph.Replace: "it is replaced",
	graph.Relink:  "its relationships change",
	graph.Perhaps: "it may change",
}

// summarize names no new instance, as a random id would change the parent's digest.
func summarize(changes []drawing.Change) (preview component.Preview) {
	for _, change := range changes {
		name := change.Instance
		if change.Action == graph.Add {
			name = change.Node
		}
		preview.Changes = append(preview.Changes, plugins.Finding{Path: name, Note: changePhrases[change.Action]})
		for _, cause := range change.Causes {
			if finding := findingOf(cause); !strings.HasPrefix(cause.Path, "relationships.") {
				finding.Path = name + " " + cause.Path
				preview.Changes = append(preview.Changes, finding)
			}
		}
		if change.Destroys != "" {
			preview.Destroys = append(preview.Destroys, fmt.Sprintf("%s (%s)", change.Destroys, name))
		}
	}
	return preview
}

func findingOf(cause drawing.Cause) plugins.Finding {
	return plugins.Finding{Path: cause.Path, Old: cause.Old.V, New: cause.New.V, Note: cause.Note}
}

func (c children) Findings(ctx context.Context, id string) (component.Findings, error) {
	d, err := c.manager.Deployments.open(ctx, c.who, id)
	if err != nil {
		return component.Findings{}, forPlugin(err)
	}
	broken, drift := planner.Findings(d.Topology())
	return component.Findings{Broken: broken, Drift: drift}, nil
}

func (c children) Relabel(ctx context.Context, id string, old, wanted []map[string]string) error {
	return forPlugin(c.manager.store.Update(ctx, func(tx *store.Tx) error {
		d, err := readDeployment(&tx.View, c.who, id)
		if err != nil {
			return err
		}
		labels := mergeLabels(d.Labels)
		for key, values := range LabelsOf(old) {
			labels[key] = slices.DeleteFunc(labels[key], func(v string) bool { return slices.Contains(values, v) })
			if len(labels[key]) == 0 {
				delete(labels, key)
			}
		}
		labels = mergeLabels(labels, LabelsOf(wanted))
		d.Labels = labels
		tx.Deployments().Put(d)
		return labels.check()
	}))
}
