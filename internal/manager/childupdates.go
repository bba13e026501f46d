package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

func (c children) PreviewUpdate(ctx context.Context, id string, u component.Update) (component.Preview, error) {
	update, err := c.update(workflow.Assuming(ctx, u.Secrets), id, u, client.NewUpdate{Preview: true})
	if err != nil {
		return component.Preview{}, err
	}
	preview := summarize(update.Graph.Changes)
	preview.Digest, preview.Blueprint = update.Digest, update.NewBlueprint
	if update.NewBlueprint != update.OldBlueprint {
		preview.Settings = []plugins.Finding{{Path: "blueprint", Old: update.OldBlueprint, New: update.NewBlueprint}}
	}
	for _, cause := range update.Inputs {
		preview.Settings = append(preview.Settings, findingOf(cause))
	}
	return preview, nil
}

func (c children) StartUpdate(ctx context.Context, id string, u component.Update, digest string) (string, error) {
	update, err := c.update(ctx, id, u, client.NewUpdate{Digest: digest})
	return update.Execution, err
}

func (c children) update(
	ctx context.Context, id string, u component.Update, request client.NewUpdate,
) (client.Update, error) {
	request.Inputs, request.SkipDrift, request.TaskRetries = c.call.Tainted(u.Inputs), client.Flag(u.Skips.Drift), &c.call.MaxRetries
	request.SkipInstall, request.SkipUninstall = client.Flag(u.Skips.Install), client.Flag(u.Skips.Uninstall)
	request.SkipReinstall = client.Flag(u.Skips.Reinstall)
	r := &revising{Access: c.access, request: request, onlyGiven: u.Inputs != nil}
	if u.Blueprint != nil {
		if err := c.bring(ctx, r, id, *u.Blueprint); err != nil {
			return client.Update{}, forPlugin(err)
		}
	}
	r.by = delegation{deployment: c.call.Deployment, execution: store.ExecutionID(c.call.Execution)}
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
	if r.request.Blueprint = b.ID; err != nil || b.Location == "" || foreign {
		return err
	}
	spool := &archive.Spool{Folder: c.access.manager.config.Scratch}
	defer spool.Close()
	upload, err := c.uploadOf(b, spool)
	if err != nil {
		return err
	}
	upload.For = id
	r.brought, err = c.access.examine(ctx, b.ID, upload)
	if err == nil && stored != nil && !sameFiles(stored, r.brought.record) {
		r.request.Blueprint = ""
	}
	return err
}

func (c children) PreviewHeal(ctx context.Context, id string) (component.Preview, error) {
	request, err := c.access.newRequest(client.NewExecution{Deployment: id, Workflow: "heal"})
	if err = cmp.Or(err, c.access.checkVisible(ctx, id)); err != nil {
		return component.Preview{}, forPlugin(err)
	}
	d, g, err := c.access.executor.Preview(ctx, request)
	if err != nil {
		return component.Preview{}, fmt.Errorf("deployment %q: %w", id, forPlugin(err))
	}
	return summarize(drawing.Changes(g, d.Redactor())), nil
}

func (c children) HealParameters(ctx context.Context) (value.Map, error) {
	execution, err := c.access.executionRecord(ctx, c.call.Execution)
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

var changePhrases = map[string]string{
	"add": "an instance is added", "remove": "it is removed", "update": "it is updated in place",
	"replace": "it is replaced", "relink": "its relationships change", "perhaps": "it may change",
}

// summarize names no new instance, as a random id would change the parent's digest.
func summarize(changes []client.Change) (preview component.Preview) {
	for _, change := range changes {
		name := change.Instance
		if change.Action == "add" {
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

func findingOf(cause client.Cause) plugins.Finding {
	return plugins.Finding{Path: cause.Path, Old: cause.Old.V, New: cause.New.V, Note: cause.Note}
}

func (c children) Findings(ctx context.Context, id string) (component.Findings, error) {
	d, err := c.access.open(ctx, id)
	if err != nil {
		return component.Findings{}, forPlugin(err)
	}
	broken, drift := planner.Findings(d.Topology())
	return component.Findings{Broken: broken, Drift: drift}, nil
}

func (c children) Relabel(ctx context.Context, id string, old, wanted []map[string]string) error {
	return forPlugin(c.access.store.Update(ctx, func(tx *store.Tx) error {
		d, err := c.access.readDeployment(&tx.View, id)
		if err != nil {
			return err
		}
		labels := newLabelSet(d.Labels)
		for _, label := range labelsOf(old) {
			key := strings.ToLower(label.Key)
			labels[key] = slices.DeleteFunc(labels[key], func(v string) bool { return v == label.Value })
			if len(labels[key]) == 0 {
				delete(labels, key)
			}
		}
		for _, label := range labelsOf(wanted) {
			labels.add(label.Key, label.Value)
		}
		d.Labels = labels
		tx.Deployments().Put(d)
		return labels.check()
	}))
}

func labelsOf(written []map[string]string) (labels []client.Label) {
	for _, entry := range written {
		for key, text := range entry {
			labels = append(labels, client.Label{Key: key, Value: text})
		}
	}
	return labels
}
