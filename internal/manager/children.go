package manager

import (
	"cmp"
	"context"
	"io/fs"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// maxComponentDepth stops a blueprint that has itself as a Component.
// maxRecurrence stops it sooner where it can be seen, as each level may multiply the deployments.
const maxComponentDepth, maxRecurrence = 16, 3

// children implements component.Manager for one operation of a parent deployment.
type children struct {
	manager *Manager
	call    *plugins.Call
	// who is whoever made the parent, and starter the ID of whoever started its execution.
	who     auth.Principal
	starter string
}

// forComponent acts for nobody, who sees nothing private, if the parent cannot be read.
func (m *Manager) forComponent(call *plugins.Call) component.Manager {
	c := children{manager: m, call: call, who: auth.Principal{Tenant: call.Tenant, Role: store.Author, Shared: true}}
	_ = m.store.View(context.Background(), func(v *store.View) error {
		if execution, err := v.Executions().Get(store.ExecutionID(call.Execution)); err == nil { // a preflight has none
			c.starter = execution.CreatedBy
		}
		parent, err := v.Deployments().Get(deploymentKey(c.who, call.Deployment))
		if err != nil {
			return err
		}
		c.who.User, c.who.Shared = parent.CreatedBy, parent.Visibility != store.Private
		oversees, err := v.Deployments().Oversees(parent)
		if oversees {
			c.who.Role = store.Manager
		}
		return err
	})
	return c
}

func (c children) delegation() delegation {
	return delegation{deployment: c.call.Deployment, execution: store.ExecutionID(c.call.Execution), user: c.starter}
}

// refusedError is a refusal in the terms of a plugin.
type refusedError struct {
	error
	kind error
}

func (e refusedError) Unwrap() error { return e.kind }

func forPlugin(err error) error {
	if err == nil {
		return nil
	}
	switch fault.Of(err).Kind {
	case fault.Internal:
		return err
	case fault.NotFound, fault.Deleted:
		return plugins.Fatal(refusedError{err, fs.ErrNotExist})
	case fault.Conflict:
		return plugins.Fatal(refusedError{err, fs.ErrExist})
	default:
		return plugins.Fatal(err)
	}
}

func (c children) blueprint(ctx context.Context, id string) (*store.Blueprint, error) {
	return optional(c.manager.Blueprints.record(ctx, c.who, id))
}

func (c children) HasBlueprint(ctx context.Context, id string) (bool, error) {
	record, err := c.blueprint(ctx, id)
	return record != nil, err
}

// uploadOf returns an upload whose content lasts as long as spool.
func (c children) uploadOf(b component.Blueprint, spool *archive.Spool) (Upload, error) {
	upload := Upload{Main: b.MainFile, Labels: LabelsOf(b.Labels)}
	if !c.who.Shared {
		upload.Visibility = store.Private
	}
	if download.IsURL(b.Location) {
		upload.URL = b.Location
		return upload, nil
	}
	unpacked := &archive.Spool{Folder: spool.Folder}
	defer unpacked.Close()
	files, err := archive.In(b.Files, b.Path(), unpacked)
	if err == nil {
		err = files.WriteZip(spool, "blueprint")
	}
	if err != nil {
		return upload, plugins.Fatalf("blueprint_archive: %w", err)
	}
	upload.Content = spool.Content()
	return upload, nil
}

func (c children) UploadBlueprint(ctx context.Context, b component.Blueprint) error {
	spool := &archive.Spool{Folder: c.manager.config.Scratch}
	defer spool.Close()
	upload, err := c.uploadOf(b, spool)
	if err != nil {
		return err
	}
	if _, err = c.manager.Blueprints.Upload(ctx, c.who, b.ID, upload); fault.Conflict.Is(err) {
		return nil
	}
	return forPlugin(err)
}

func (c children) ReleaseBlueprint(ctx context.Context, id string) error {
	record, err := c.blueprint(ctx, id)
	if record == nil || len(record.Labels[component.OwnerLabel]) == 0 {
		return err
	}
	if err = c.manager.Blueprints.Delete(ctx, c.who, id, false); err != nil && fault.Of(err).Kind == fault.Internal {
		return err
	}
	return nil
}

func (c children) Deployment(ctx context.Context, id string) (component.Deployment, error) {
	d, err := c.manager.Deployments.open(ctx, c.who, id)
	if err != nil {
		return component.Deployment{}, forPlugin(err)
	}
	record, activity := d.Record(), d.Topology().Activity()
	found := component.Deployment{
		Owner: cmp.Or(record.Labels[component.OwnerLabel]...), Latest: string(record.Latest),
		Busy: record.Busy(), Installed: activity.All, Absent: activity.None && !activity.Partial,
	}
	if record.Latest != "" {
		latest, err := c.manager.Executions.Get(ctx, c.who, found.Latest)
		found.LatestWorkflow = latest.Workflow
		return found, err
	}
	return found, nil
}

func (c children) CreateDeployment(ctx context.Context, d component.NewDeployment) error {
	parent, err := store.Read(ctx, c.manager.store, func(v *store.View) (*store.Deployment, error) {
		return v.Deployments().Get(deploymentKey(c.who, c.call.Deployment))
	})
	if err != nil {
		return err
	}
	if err := c.checkDepth(ctx, parent, d.Blueprint); err != nil {
		return err
	}
	_, err = c.manager.Deployments.Create(ctx, c.who, d.ID, NewDeployment{
		Blueprint: d.Blueprint, Inputs: dsl.Inputs{Values: c.call.Tainted(d.Inputs)},
		Labels: LabelsOf(d.Labels), Visibility: parent.Visibility,
	})
	return forPlugin(err)
}

func (c children) checkDepth(ctx context.Context, d *store.Deployment, blueprint string) (err error) {
	copies := 0
	for range maxComponentDepth {
		if d.Blueprint == blueprint && len(d.Labels[component.OwnerLabel]) > 0 {
			copies++
			if copies == maxRecurrence {
				return plugins.Fatalf("blueprint %q contains itself, past the limit of %d levels", blueprint, maxRecurrence)
			}
		}
		parent := cmp.Or(d.Labels[component.ParentLabel]...)
		d, err = optional(c.manager.Deployments.deploymentRecord(ctx, c.who, parent))
		if d == nil {
			return err
		}
	}
	return plugins.Fatalf("Components are nested more than %d deep: does blueprint %q contain itself?",
		maxComponentDepth, c.call.Blueprint)
}

func (c children) DeleteDeployment(ctx context.Context, id string) error {
	return forPlugin(c.manager.Deployments.deleteFor(ctx, c.who, id, false, c.call.Deployment))
}

func (c children) Capabilities(ctx context.Context, id string) (value.Map, error) {
	d, err := c.manager.Deployments.open(ctx, c.who, id)
	if err != nil {
		return nil, forPlugin(err)
	}
	values, err := d.Evaluate(ctx, expressionsOf(d.Topology().Plan().Capabilities))
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	completed := make(value.Map, len(values))
	for name, v := range values {
		completed[name] = d.Redactor().Complete(v)
	}
	return c.call.Engine.(plugins.TaintTracker).Take(completed), nil
}

func (c children) Depend(ctx context.Context, id, reason string, stands bool) error {
	if id == c.call.Deployment {
		return plugins.Fatalf("deployment %q cannot depend on itself", id)
	}
	return forPlugin(c.manager.store.Update(ctx, func(tx *store.Tx) error {
		consumer, err := tx.Deployments().Get(deploymentKey(c.who, c.call.Deployment))
		if err != nil {
			return err
		}
		provider, err := readDeployment(&tx.View, c.who, id)
		if err != nil {
			return err
		}
		if stands {
			depend(consumer, provider, reason)
		} else {
			undepend(consumer.ID, provider, reason)
		}
		tx.Deployments().Put(consumer)
		tx.Deployments().Put(provider)
		return nil
	}))
}

func (c children) Start(ctx context.Context, id string, w component.Workflow) (string, error) {
	execution, err := c.manager.Executions.start(ctx, c.who, NewExecution{
		Deployment: id, Workflow: w.Name, Parameters: w.Parameters, Queue: true,
		AllowUndeclared: w.AllowCustomParameters, Force: w.Force, Patience: Patience{TaskRetries: &c.call.MaxRetries},
		Secrets: redact.Of(c.call.Tainted(w.Parameters)),
	}, c.delegation())
	return string(execution.ID), forPlugin(err)
}

func (c children) Watch(ctx context.Context, id string, offset int) (component.Progress, error) {
	execution, err := c.manager.Executions.executionRecord(ctx, c.who, id)
	ours := err == nil && string(execution.Parent) == c.call.Execution
	if ours && execution.StoppedByParent && execution.Status.Final() {
		// If it cannot be resumed, it counts as it ended.
		if resumed, err := c.manager.executor.Resume(ctx, execution.ID); err == nil {
			execution = resumed
		} else if !fault.IsRefusal(err) {
			return component.Progress{}, err
		}
	}
	if err != nil {
		return component.Progress{}, forPlugin(err)
	}
	if !execution.Status.Final() && execution.Status != store.Queued {
		c.manager.executor.Continue(store.ExecutionID(id)) // with no daemon, nothing else recovers it
	}
	events, total, err := c.manager.Events.Find(ctx, c.who, EventQuery{Execution: id, Offset: offset, Size: 1000})
	progress := component.Progress{Ended: execution.Status.Final(), More: offset+len(events) < total}
	if progress.Ended && execution.Status != store.Terminated {
		progress.Failure = cmp.Or(execution.Error, "it was cancelled")
	}
	progress.Lines = mapSlice(events, Event.relayed)
	return progress, err
}
