package manager

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/store"
)

// libraryIntake brings plugins and blueprints. One that cannot come is left, and refuses the deployments that need it.
type libraryIntake struct{ *intake }

func (in *intake) library() libraryIntake { return libraryIntake{in} }

// spooled takes all but a failure of the disk for the source's fault. The caller closes the spool.
func (in libraryIntake) spooled(write func(io.Writer) error) (*archive.Spool, error) {
	spool, err := archive.Spooled(in.compiler.scratch, write)
	return spool, sourcesFault(err)
}

func sourcesFault(err error) error {
	if _, ofDisk := errors.AsType[*fs.PathError](err); err == nil || ofDisk {
		return err
	}
	return fault.New(fault.Invalid, "%v", err)
}

func (in libraryIntake) bringPlugins(ctx context.Context) error {
	for _, key := range estate.Keys(in.source.Plugins) {
		p := in.source.Plugins[key]
		uploaded, err := in.uploadPlugin(ctx, p)
		if uploaded.Package != "" {
			key.ID = uploaded.Package + "-" + uploaded.Version
		} else if p.Title != "" {
			key.ID = p.Title + " (" + p.ID + ")"
		}
		if err == nil {
			in.add(Taken, "plugin", key, "")
		} else if fault.Conflict.Is(err) {
			in.add(Kept, "plugin", key, "")
		} else if err := in.leaveIfRefused("plugin", key, err); err != nil {
			return err
		}
	}
	return nil
}

func (in libraryIntake) uploadPlugin(ctx context.Context, p *estate.Plugin) (Plugin, error) {
	spool, err := in.spooled(func(to io.Writer) error { return in.source.WritePlugin(to, p) })
	if err != nil {
		return Plugin{}, err
	}
	defer spool.Close()
	return in.uploads.Upload(ctx, in.actingFor(p.Origin), PluginUpload{
		Content: spool.Content(), Title: p.Title, Visibility: visibilityOf(p.Origin), seed: p.Tenant + "/" + p.ID,
	})
}

// bringBlueprints brings each after those that it imports.
func (in libraryIntake) bringBlueprints(ctx context.Context) error {
	begun := map[*estate.Blueprint]bool{nil: true}
	var bring func(*estate.Blueprint) error
	bring = func(b *estate.Blueprint) error {
		if begun[b] {
			return nil
		}
		begun[b] = true
		key := estate.Key{Tenant: b.Tenant, ID: b.ID}
		for _, id := range b.Plan.Imported {
			if err := bring(in.source.BlueprintFor(b.Tenant, id)); err != nil {
				return err
			}
		}
		outcome, err := in.uploadBlueprint(ctx, b)
		if err == nil {
			in.add(outcome, "blueprint", key, "")
			return nil
		}
		in.unusable[key] = err.Error()
		return in.leaveIfRefused("blueprint", key, err)
	}
	for _, key := range estate.Keys(in.source.Blueprints) {
		if err := cmp.Or(ctx.Err(), bring(in.source.Blueprints[key])); err != nil {
			return err
		}
	}
	return nil
}

func (in libraryIntake) uploadBlueprint(ctx context.Context, b *estate.Blueprint) (Outcome, error) {
	if !b.Usable() {
		return "", fault.New(fault.WrongState, "its upload to the source is in the state %q", b.State)
	}
	for _, id := range b.Plan.Imported {
		if in.whyUnusable(b.Tenant, id) != "" {
			return "", fault.New(fault.Needed, "it imports blueprint %q, which does not come along", id)
		}
	}
	spool, err := in.spooled(func(to io.Writer) error { return in.source.WriteBlueprint(to, b) })
	if err != nil {
		return "", err
	}
	defer spool.Close()
	who := in.actingFor(b.Origin)
	upload := Upload{
		Content: spool.Content(), Main: b.Main, Labels: labelsFrom(b.Labels), Visibility: visibilityOf(b.Origin),
	}
	if mark := in.blueprintOwners[estate.Key{Tenant: b.Tenant, ID: b.ID}]; mark != "" {
		upload.Labels.Add(component.OwnerLabel, mark)
	}
	c, err := in.compiler.examine(ctx, who, b.ID, upload)
	if err != nil {
		return "", err
	}
	defer in.compiler.discard(ctx, c)
	here, err := optional(store.Read(ctx, in.store, func(v *store.View) (*store.Blueprint, error) {
		return v.Blueprints().Get(c.record.BlueprintKey)
	}))
	switch {
	case err != nil:
		return "", err
	case c.parsed.IsTemplate:
		return "", fault.New(fault.InvalidBlueprint, "it is a template of Heat's, which Cloudify cannot have run")
	case here != nil && sameFiles(here, c.record):
		return Kept, nil
	case here != nil:
		return "", fault.New(fault.Conflict, "one of this id is here already, with other files")
	}
	c.record.CreatedAt = cmp.Or(b.CreatedAt.Time, c.record.CreatedAt)
	_, err = in.compiler.keep(ctx, who, c, upload)
	return Taken, err
}

// whyUnusable is "" for a blueprint that a tenant has here as it has it at the source.
func (in libraryIntake) whyUnusable(tenant, id string) string {
	b := in.source.BlueprintFor(tenant, id)
	if b == nil {
		return "the source does not list it"
	}
	return in.unusable[estate.Key{Tenant: b.Tenant, ID: b.ID}]
}

// labelsFrom leaves out those that stand for what is recorded in other ways here.
func labelsFrom(listed []estate.Label) Labels {
	labels := Labels{}
	for _, label := range listed {
		labels.Add(label.Key, label.Value)
	}
	delete(labels, "csys-consumer-id")
	delete(labels, component.OwnerLabel)
	return labels
}
