package manager

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Blueprints keeps the uploads that have compiled.
type Blueprints struct {
	records
	compiler *compiler
}

// Blueprint is an upload that has compiled.
type Blueprint struct {
	ID, Main, Description string
	Inputs                map[string]plan.Parameter
	Labels                Labels
	Origin
	// Warnings are the compiler's, and come only with the upload itself.
	Warnings diag.List
}

// DetailsChange of a blueprint or a deployment leaves as it is whatever is zero in it.
type DetailsChange struct {
	// Labels, unless nil, replace all but the reserved ones.
	Labels Labels
	// Added and Removed apply after that.
	Added, Removed Labels
	// Owner is a user's name.
	Owner string
	// DisplayName applies to a deployment.
	DisplayName string
	// Visibility can only widen.
	Visibility store.Visibility
}

func showBlueprint(b *store.Blueprint) Blueprint {
	return Blueprint{
		ID: b.ID, Main: b.Main, Description: b.Description, Inputs: showParameters(b.Inputs), Labels: b.Labels,
		Origin: originOf(b.Tenant, b.Visibility, b.CreatedAt, b.CreatedBy),
	}
}

func (s *Blueprints) record(ctx context.Context, who auth.Principal, id string) (*store.Blueprint, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*store.Blueprint, error) { return readBlueprint(v, who, id) })
}

// Get returns one blueprint.
func (s *Blueprints) Get(ctx context.Context, who auth.Principal, id string) (Blueprint, error) {
	record, err := s.record(ctx, who, id)
	if err != nil {
		return Blueprint{}, err
	}
	return showBlueprint(record), nil
}

// Find returns a page of blueprints, and how many all pages hold.
func (s *Blueprints) Find(ctx context.Context, among []auth.Principal, q store.Query) ([]Blueprint, int, error) {
	search := func(v *store.View, q store.Query) ([]*store.Blueprint, int, error) { return v.Blueprints().Find(q) }
	return find(ctx, s.store, among, q, search, showBlueprint)
}

// Tally counts what Find would list, by the values of indexed fields.
func (s *Blueprints) Tally(
	ctx context.Context, among []auth.Principal, q store.Query, fields []string,
) ([]store.Tally, error) {
	q.Scopes = mapSlice(among, auth.Principal.Scope)
	return store.Read(ctx, s.store, func(v *store.View) ([]store.Tally, error) { return v.Blueprints().Tally(q, fields) })
}

// Archive returns a blueprint's files as a zip archive with one top folder. The caller closes it.
// Who may not deploy the blueprint does not get the values of its hidden inputs.
func (s *Blueprints) Archive(ctx context.Context, who auth.Principal, id string) (*archive.Spool, error) {
	record, stored, err := s.compiler.readArchive(ctx, who, id)
	if err != nil {
		return nil, err
	}
	zipped := s.store.OpenArchive(stored)
	var redacted map[string][]byte
	if !who.May(auth.Operate) {
		files, err := archive.Open(zipped)
		if err != nil {
			return nil, err
		}
		if redacted, err = dsl.Redacted(ctx, sourceOf(record, files)); err != nil {
			return nil, err
		}
	}
	return archive.Spooled(s.compiler.scratch, func(to io.Writer) error {
		return archive.WriteUnder(to, id, zipped, redacted)
	})
}

func changeableBlueprint(v *store.View, who auth.Principal, id string) (*store.Blueprint, error) {
	b, err := readBlueprint(v, who, id)
	if err != nil {
		return nil, err
	}
	return b, checkChangeable(who, "blueprint", id, b.Tenant, b.Visibility)
}

// Change sets a blueprint's labels, owner or visibility.
func (s *Blueprints) Change(
	ctx context.Context, who auth.Principal, id string, change DetailsChange,
) (changed Blueprint, err error) {
	if err := who.Require(auth.Author); err != nil {
		return changed, err
	}
	if change.DisplayName != "" {
		return changed, fault.New(fault.Invalid, "a blueprint has no display_name")
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		b, err := changeableBlueprint(&tx.View, who, id)
		if err != nil {
			return err
		}
		if b.Labels, err = change.relabel(b.Labels); err != nil {
			return err
		}
		if b.CreatedBy, err = ownerAfter(&tx.View, who, b.CreatedBy, change.Owner); err != nil {
			return err
		}
		was := b.Visibility
		if b.Visibility, err = widen(who, cmp.Or(was, store.Shared), change.Visibility); err != nil {
			return err
		}
		if b.Visibility != was {
			if err := checkBlueprintUnique(&tx.View, b); err != nil {
				return err
			}
		}
		tx.Blueprints().Change(b)
		changed = showBlueprint(b)
		return nil
	})
	return changed, err
}

// Delete removes a blueprint that has no deployments, and unless
// forced, no importers.
func (s *Blueprints) Delete(ctx context.Context, who auth.Principal, id string, force bool) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		b, err := changeableBlueprint(&tx.View, who, id)
		if err != nil {
			return err
		}
		switch deployments, importers, err := usersOf(&tx.View, who, b); {
		case err != nil:
			return err
		case len(deployments) > 0:
			return fault.New(fault.Needed, "blueprint %q still has deployments: %s", id, abridge(deployments))
		case len(importers) > 0 && !force:
			return fault.New(fault.BlueprintShared, "blueprint %q is imported by %s", id, abridge(importers))
		case !who.Oversees():
			if err := checkNonePrivate(&tx.View, who, id, importers); err != nil {
				return err
			}
		}
		tx.Blueprints().Delete(blueprintKey(who, id))
		return nil
	})
}

// checkNonePrivate keeps an imported blueprint in place under others' private
// deployments, which would run the scripts of whatever took its id.
func checkNonePrivate(v *store.View, who auth.Principal, id string, importers []string) error {
	for _, importer := range importers {
		deployments, _, err := usersOf(v, who, &store.Blueprint{BlueprintKey: blueprintKey(who, importer)})
		hidden := false
		for i := 0; i < len(deployments) && err == nil && !hidden; i++ {
			hidden, err = hides(v, who, deployments[i])
		}
		if err != nil {
			return err
		}
		if hidden {
			return fault.New(fault.Forbidden,
				"another user's private deployment imports blueprint %q: ask a manager of the tenant", id)
		}
	}
	return nil
}

// dropSuperseded deletes the earlier blueprints that were uploaded for d alone.
func dropSuperseded(tx *store.Tx, who auth.Principal, d *store.Deployment) error {
	if d.Revision == 1 && d.Next == "" {
		return nil
	}
	all, _, err := tx.Blueprints().Find(store.Where(who.Tenant, store.ForField, d.ID))
	for _, b := range all {
		if b.Visibility == store.Global || b.ID == d.Blueprint {
			continue
		}
		deployments, importers, err := usersOf(&tx.View, who, b)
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
func usersOf(v *store.View, who auth.Principal, b *store.Blueprint) (deployments, importers []string, err error) {
	tenants := []*store.Tenant{{Name: b.Tenant}}
	if b.Visibility == store.Global {
		if tenants, err = v.Tenants().List(); err != nil {
			return nil, nil, err
		}
	}
	name := func(tenant, id string) string {
		if tenant != who.Tenant {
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
	slices.Sort(deployments)
	slices.Sort(importers)
	return slices.Compact(deployments), slices.Compact(importers), nil
}
