package manager

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// PluginUpdates moves a blueprint and its deployments to newer versions of their plugins.
type PluginUpdates struct {
	records
	updates *Updates
}

// NewPluginUpdate says which packages move, and how far. With nothing set, each goes to the newest
// version that the blueprint allows.
type NewPluginUpdate struct {
	// Only, unless empty, names those that move at all.
	Only []string
	// ToMinor names those that keep their major version. AllToMinor has all keep it but for ToLatest.
	ToMinor, ToLatest []string
	AllToMinor        bool
	// Preview plans, and changes nothing.
	Preview bool
	Patience
}

// PluginUpdate is one move, or its preview. Each deployment that changes has an ordinary update of its own.
type PluginUpdate struct {
	// ID and Status are "" for a preview. Status is final once all of its updates have ended.
	ID, Blueprint string
	Status        store.Status
	Error         string
	Deployments   []string
	Origin
	// The fields below come only with its start.
	Moves   []PluginMove
	Updates []Update
}

// PluginMove is a change of version, for a deployment, or with none for the blueprint.
// From is "" for a package that had not been uploaded.
type PluginMove struct{ Deployment, Package, From, To string }

// allowed returns the ids of the versions that those in use may give way to.
func (u NewPluginUpdate) allowed(c catalog, inUse []string) (ids []string) {
	for _, p := range c.plugins {
		held := len(u.Only) > 0 && !slices.ContainsFunc(u.Only, p.Is)
		minor := slices.ContainsFunc(u.ToMinor, p.Is) || u.AllToMinor && !slices.ContainsFunc(u.ToLatest, p.Is)
		rulesOut := func(old *store.Plugin) bool {
			return old.Is(p.Package) && (held || minor && old.Release().Major() != p.Release().Major())
		}
		sees := c.who.Sees(p.Visibility, p.CreatedBy)
		if slices.Contains(inUse, p.ID) || sees && !slices.ContainsFunc(c.named(inUse), rulesOut) {
			ids = append(ids, p.ID)
		}
	}
	return ids
}

func (u NewPluginUpdate) check(c catalog) error {
	for _, pkg := range slices.Concat(u.Only, u.ToMinor, u.ToLatest) {
		if versions, _ := c.versionsOf(pkg); len(versions) == 0 {
			return fault.New(fault.Invalid, "no plugin %q has been uploaded", pkg)
		}
	}
	return nil
}

func (c catalog) moves(deployment string, from, to []string) (moves []PluginMove) {
	for _, p := range c.named(to) {
		if slices.Contains(from, p.ID) {
			continue
		}
		move := PluginMove{Deployment: deployment, Package: p.Package, To: p.Version}
		if old := store.NewestPlugin(c.named(from), p.Package, ""); old != nil {
			move.From = old.Version
		}
		moves = append(moves, move)
	}
	return moves
}

// moving is one request for a move.
type moving struct {
	*PluginUpdates
	who         auth.Principal
	request     NewPluginUpdate
	catalog     catalog
	blueprint   *store.Blueprint
	deployments []*store.Deployment
}

// Start begins the updates of the blueprint's deployments that the principal sees, and returns without
// waiting. It plans them all first, and changes nothing if one cannot be planned.
func (s *PluginUpdates) Start(
	ctx context.Context, who auth.Principal, blueprint string, request NewPluginUpdate,
) (PluginUpdate, error) {
	if err := who.Require(auth.Author); err != nil {
		return PluginUpdate{}, err
	}
	m := &moving{PluginUpdates: s, who: who, request: request}
	if err := s.store.View(ctx, func(v *store.View) error { return m.read(v, blueprint) }); err != nil {
		return PluginUpdate{}, err
	}
	pins := pinOrder{over: request.allowed(m.catalog, m.blueprint.Plugins)}
	_, parsed, err := s.updates.compiler.parseStored(ctx, who, blueprint, nil, pins)
	if err != nil {
		return PluginUpdate{}, err
	}
	shown := PluginUpdate{Blueprint: blueprint, Origin: originOf(who.Tenant, store.Shared, time.Now(), who.User)}
	// A global blueprint is not this principal's to change, but the tenant's deployments of it are.
	own := checkChangeable(who, "blueprint", blueprint, m.blueprint.Tenant, m.blueprint.Visibility) == nil
	if own {
		shown.Moves = m.catalog.moves("", m.blueprint.Plugins, parsed.Uploads)
	}
	if err := m.plan(ctx, &shown); err != nil || request.Preview {
		return shown, err
	}
	if own {
		if err := s.store.Update(ctx, func(tx *store.Tx) error { return m.repin(tx, parsed) }); err != nil {
			return PluginUpdate{}, err
		}
	}
	return m.begin(ctx, shown)
}

func (m *moving) read(v *store.View, blueprint string) (err error) {
	if m.blueprint, err = readBlueprint(v, m.who, blueprint); err != nil {
		return err
	}
	if m.catalog, err = readCatalog(v, m.who); err != nil {
		return err
	}
	q := store.Where(m.who.Tenant, "blueprint_id", blueprint)
	q.Scopes = []store.Scope{m.who.Scope()}
	m.deployments, _, err = v.Deployments().Find(q)
	return cmp.Or(err, m.request.check(m.catalog))
}

// revising replaces nothing: a new version of a plugin is no reason to destroy what the old one made.
func (m *moving) revising(d *store.Deployment, preview bool) *revising {
	return &revising{
		service: m.updates, who: m.who, plugins: m.request.allowed(m.catalog, d.Plugins),
		request: NewUpdate{
			Preview: preview, Patience: m.request.Patience,
			Options: planner.UpdateOptions{SkipReinstall: true, SkipDrift: true},
		},
	}
}

// plan previews each deployment's update, and keeps the deployments that change.
func (m *moving) plan(ctx context.Context, shown *PluginUpdate) error {
	var changing []*store.Deployment
	for _, d := range m.deployments {
		r := m.revising(d, true)
		preview, err := r.start(ctx, d.ID)
		if fault.IsRefusal(err) {
			return fault.New(fault.Of(err).Kind, "deployment %q cannot be moved: %v", d.ID, err)
		} else if err != nil {
			return err
		}
		moves := m.catalog.moves(d.ID, d.GoodPlugins(), r.uploads)
		if len(moves) == 0 {
			continue
		}
		// In a single command, an execution that seems to run was cut off, and the update takes its place.
		if d.Busy() && !m.request.Preview && !m.updates.executions.local {
			return fault.New(fault.Busy, "deployment %q is running execution %s: wait for it, or cancel it", d.ID, d.Latest)
		}
		changing, shown.Moves = append(changing, d), append(shown.Moves, moves...)
		shown.Deployments, shown.Updates = append(shown.Deployments, d.ID), append(shown.Updates, preview)
	}
	m.deployments = changing
	return nil
}

func (m *moving) repin(tx *store.Tx, parsed *dsl.Blueprint) error {
	b, err := tx.Blueprints().Get(m.blueprint.BlueprintKey)
	if err != nil {
		return err
	}
	if uploadOf(b) != uploadOf(m.blueprint) {
		return fault.New(fault.Conflict, "blueprint %q was replaced meanwhile: try again", b.ID)
	}
	b.Plugins, b.Inputs = parsed.Uploads, parsed.Inputs
	tx.Blueprints().Change(b)
	return tx.Plugins().Require(b.Tenant, b.Plugins)
}

func (m *moving) begin(ctx context.Context, shown PluginUpdate) (PluginUpdate, error) {
	record := &store.PluginUpdate{
		ID: uuid.NewString(), Blueprint: blueprintKey(m.who, m.blueprint.ID), CreatedAt: shown.CreatedAt,
		CreatedBy: m.who.User, Executions: map[string]store.ExecutionID{}, Refusals: map[string]string{},
	}
	var begun []Update
	for _, d := range m.deployments {
		if update, err := m.revising(d, false).start(ctx, d.ID); err != nil {
			record.Refusals[d.ID] = err.Error()
		} else {
			record.Executions[d.ID], begun = update.Execution, append(begun, update)
		}
	}
	moves := shown.Moves
	err := m.store.Update(ctx, func(tx *store.Tx) (err error) {
		tx.Plugins().PutUpdate(record)
		shown, err = showPluginUpdate(&tx.View, m.who, record)
		return err
	})
	shown.Moves, shown.Updates = moves, begun
	return shown, err
}

func showPluginUpdate(v *store.View, who auth.Principal, u *store.PluginUpdate) (PluginUpdate, error) {
	shown := PluginUpdate{
		ID: u.ID, Blueprint: u.Blueprint.ID, Status: store.Terminated,
		Origin: originOf(u.Blueprint.Tenant, store.Shared, u.CreatedAt, u.CreatedBy),
	}
	var failures []string
	all := slices.AppendSeq(slices.Collect(maps.Keys(u.Executions)), maps.Keys(u.Refusals))
	for _, deployment := range slices.Sorted(slices.Values(all)) {
		hidden, badDeployment := hides(v, who, deployment)
		e, err := optional(v.Executions().Get(u.Executions[deployment]))
		if err := cmp.Or(badDeployment, err); err != nil {
			return shown, err
		}
		switch reason := u.Refusals[deployment]; {
		case hidden:
			continue
		case reason != "":
			failures = append(failures, fmt.Sprintf("deployment %q was not moved: %s", deployment, reason))
		case e == nil || e.Status == store.Terminated:
		case e.Status.Final():
			failures = append(failures, fmt.Sprintf("the update of deployment %q is %s (execution %s)",
				deployment, e.Status, e.ID))
		default:
			shown.Status = store.Started
		}
		shown.Deployments = append(shown.Deployments, deployment)
	}
	if len(failures) > 0 && shown.Status == store.Terminated {
		shown.Status, shown.Error = store.Failed, strings.Join(failures, "\n")
	}
	return shown, nil
}

// List returns the latest move of each blueprint.
func (s *PluginUpdates) List(ctx context.Context, who auth.Principal) ([]PluginUpdate, error) {
	return store.Read(ctx, s.store, func(v *store.View) (list []PluginUpdate, err error) {
		all, err := v.Plugins().Updates(who.Tenant)
		for _, u := range all {
			b, badBlueprint := optional(readBlueprint(v, who, u.Blueprint.ID))
			shown, badUpdate := showPluginUpdate(v, who, u)
			if err = cmp.Or(err, badBlueprint, badUpdate); b != nil {
				list = append(list, shown)
			}
		}
		return list, err
	})
}

// Get returns one move, unless its blueprint has had a later one.
func (s *PluginUpdates) Get(ctx context.Context, who auth.Principal, id string) (PluginUpdate, error) {
	all, err := s.List(ctx, who)
	if i := slices.IndexFunc(all, func(u PluginUpdate) bool { return u.ID == id }); i >= 0 {
		return all[i], nil
	}
	return PluginUpdate{}, cmp.Or(err, absent("plugins update", id))
}

// Execution shows a move as one execution, for clients that wait for one.
func (u PluginUpdate) Execution() Execution {
	return Execution{
		ID: store.ExecutionID(u.ID), Blueprint: u.Blueprint, Workflow: "update_plugin", Status: u.Status, Error: u.Error,
		Origin: u.Origin, StartedAt: u.CreatedAt,
	}
}
