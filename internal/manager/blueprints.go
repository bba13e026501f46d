package manager

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (a *Access) blueprintKey(id string) store.BlueprintKey {
	return store.BlueprintKey{Tenant: a.tenant, ID: id}
}

func sourceOf(record *store.Blueprint, files fs.FS) dsl.Source {
	return dsl.Source{Files: files, Main: record.Main, Environments: record.Environments}
}

// openEnvironments returns nil for none.
func openEnvironments(given *store.Environments) (*dsl.Source, error) {
	if given == nil {
		return nil, nil
	}
	files, err := archive.Unpack(given.Archive)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the environments: %v", err)
	}
	zipped, err := files.Zip("")
	if err != nil {
		return nil, err
	}
	tree, err := archive.Open(archive.Bytes(zipped))
	return &dsl.Source{Files: tree, Environments: given.Paths}, err
}

// Blueprint returns one blueprint.
func (a *Access) Blueprint(ctx context.Context, id string) (client.Blueprint, error) {
	record, err := store.Read(ctx, a.store, func(v *store.View) (*store.Blueprint, error) { return a.readBlueprint(v, id) })
	if err != nil {
		return client.Blueprint{}, err
	}
	return a.describeBlueprint(record), nil
}

// Blueprints returns a page of blueprints, and how many all pages hold.
func (a *Access) Blueprints(ctx context.Context, q store.Query) ([]client.Blueprint, int, error) {
	return find(ctx, a, q, func(v *store.View, q store.Query) ([]*store.Blueprint, int, error) {
		return v.Blueprints().Find(q)
	}, a.describeBlueprint)
}

// BlueprintArchive returns a blueprint's files as a zip archive with one top folder. The caller closes it.
// Who may not deploy the blueprint does not get the values of its hidden inputs.
func (a *Access) BlueprintArchive(ctx context.Context, id string) (*archive.Spool, error) {
	record, stored, err := a.readArchive(ctx, id)
	if err != nil {
		return nil, err
	}
	zipped := a.store.OpenArchive(stored)
	var redacted map[string][]byte
	if !a.deploys {
		files, err := archive.Open(zipped)
		if err != nil {
			return nil, err
		}
		if redacted, err = dsl.Redacted(ctx, sourceOf(record, files)); err != nil {
			return nil, err
		}
	}
	return a.manager.Spooled(func(to io.Writer) error { return archive.WriteUnder(to, id, zipped, redacted) })
}

// DeleteBlueprint removes a blueprint that has no deployments, and unless
// forced, no importers.
func (a *Access) DeleteBlueprint(ctx context.Context, id string, force bool) error {
	return a.store.Update(ctx, func(tx *store.Tx) error {
		b, err := a.changeableBlueprint(&tx.View, id)
		if err != nil {
			return err
		}
		switch deployments, importers, err := a.usersOf(&tx.View, b); {
		case err != nil:
			return err
		case len(deployments) > 0:
			return fault.New(fault.Needed, "blueprint %q still has deployments: %s", id, abridge(deployments))
		case len(importers) > 0 && !force:
			return fault.New(fault.BlueprintShared, "blueprint %q is imported by %s", id, abridge(importers))
		case !a.oversees:
			if err := a.checkNonePrivate(&tx.View, id, importers); err != nil {
				return err
			}
		}
		tx.Blueprints().Delete(a.blueprintKey(id))
		return nil
	})
}

// checkNonePrivate keeps an imported blueprint in place under others' private
// deployments, which would run the scripts of whatever took its id.
func (a *Access) checkNonePrivate(v *store.View, id string, importers []string) error {
	for _, importer := range importers {
		deployments, _, err := a.usersOf(v, &store.Blueprint{BlueprintKey: a.blueprintKey(importer)})
		hidden := false
		for i := 0; i < len(deployments) && err == nil && !hidden; i++ {
			hidden, err = a.hides(v, deployments[i])
		}
		if hidden || err != nil {
			return cmp.Or[error](err, fault.New(fault.Forbidden, "another user's private deployment imports blueprint %q: ask a manager of the tenant", id))
		}
	}
	return nil
}

// dropSuperseded deletes the earlier blueprints that were uploaded for d alone.
func (a *Access) dropSuperseded(tx *store.Tx, d *store.Deployment) error {
	if d.Revision == 1 && d.Next == "" {
		return nil
	}
	all, _, err := tx.Blueprints().Find(store.Where(a.tenant, store.ForField, d.ID))
	for _, b := range all {
		if b.Visibility == store.Global || b.ID == d.Blueprint {
			continue
		}
		deployments, importers, err := a.usersOf(&tx.View, b)
		if err != nil {
			return err
		}
		if len(importers) == 0 && !slices.ContainsFunc(deployments, func(id string) bool { return id != d.ID }) {
			tx.Blueprints().Delete(b.BlueprintKey)
		}
	}
	return err
}

// usersOf counts a deployment that may still be rolled back to the blueprint.
func (a *Access) usersOf(v *store.View, b *store.Blueprint) (deployments, importers []string, err error) {
	tenants := []*store.Tenant{{Name: b.Tenant}}
	if b.Visibility == store.Global {
		if tenants, err = v.Tenants().List(); err != nil {
			return nil, nil, err
		}
	}
	name := func(tenant, id string) string {
		if tenant != a.tenant {
			return tenant + "/" + id
		}
		return id
	}
	for _, t := range tenants {
		present, _, badPresent := v.Deployments().Find(store.Where(t.Name, "blueprint_id", b.ID))
		other, _, badOther := v.Deployments().Find(store.Where(t.Name, store.ReturnsField, b.ID))
		importing, _, badImporting := v.Blueprints().Find(store.Where(t.Name, store.ImportsField, b.ID))
		if err := cmp.Or(badPresent, badOther, badImporting); err != nil {
			return nil, nil, err
		}
		for _, d := range slices.Concat(present, other) {
			deployments = append(deployments, name(d.Tenant, d.ID))
		}
		for _, importer := range importing {
			importers = append(importers, name(importer.Tenant, importer.ID))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(deployments))), slices.Compact(slices.Sorted(slices.Values(importers))), nil
}

func (a *Access) describeBlueprint(b *store.Blueprint) client.Blueprint {
	inputs := make(map[string]plan.ParameterDocument, len(b.Inputs))
	for name, input := range showParameters(b.Inputs) {
		inputs[name] = plan.DescribeParameter(input)
	}
	return client.Blueprint{
		ID: b.ID, MainFile: b.Main, Description: b.Description, Plan: client.BlueprintPlan{Inputs: inputs}, State: "uploaded",
		Labels: labelSet(b.Labels).list(), UpdatedAt: client.Time{Time: b.CreatedAt}, Origin: originOf(b.Tenant, b.Visibility, b.CreatedAt, b.CreatedBy),
	}
}
