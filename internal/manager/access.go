package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// Access is the manager as one user of one tenant may use it. It keeps to the
// tenant, and to what the user may see. Which of its methods a role may call is
// for the routes to say.
//
// Its methods reach records through open, readDeployment, readBlueprint,
// readSecret, readExecution and find, or else call checkVisible first.
type Access struct {
	manager  *Manager
	store    *store.Store
	executor *workflow.Executor
	tenant   string
	// user and starter are IDs of users. The one owns what is stored, and the other the executions.
	user, starter string
	// admin may make things global, oversees sees what others keep private,
	// authors may store blueprints, and deploys may run them.
	admin, oversees, authors, deploys bool
	// shared acts for a deployment that others can steer, so it sees nothing private.
	shared bool
}

// As returns the access of the manager's own work in a tenant, for the user with an ID.
func (m *Manager) As(tenant, user string) *Access {
	return &Access{
		manager: m, store: m.store, executor: m.executor, tenant: tenant, user: user, starter: user,
		admin: user == Admin, oversees: true, authors: true, deploys: true,
	}
}

// For returns a user's access to a tenant that they may enter.
func (m *Manager) For(tenant string, user *store.User) *Access {
	a := m.As(tenant, user.ID())
	a.admin, a.oversees, a.authors = user.Admin, user.Oversees(tenant), user.Admin || user.Roles[tenant].Rank() >= store.Author.Rank()
	a.deploys = user.Admin || user.Roles[tenant].Rank() > store.Viewer.Rank()
	return a
}

func originOf(tenant string, visibility store.Visibility, at time.Time, by string) client.Origin {
	return client.Origin{CreatedAt: client.Time{Time: at}, CreatedBy: store.NameOf(by), Tenant: tenant, Visibility: visibility.String()}
}

func (a *Access) origin(at time.Time, by string) client.Origin {
	return originOf(a.tenant, store.Shared, at, by)
}

// absent reads as the store's own error does, so it gives nothing away.
func absent(noun, id string) error { return fmt.Errorf("%s %q %w", noun, id, store.ErrNotFound) }

func (a *Access) sees(visibility store.Visibility, creator string) bool {
	return visibility != store.Private || a.oversees || creator == a.user && !a.shared
}

func (a *Access) scope() store.Scope {
	if a.oversees {
		return store.Scope{Tenant: a.tenant}
	}
	return store.Scope{Tenant: a.tenant, Viewer: a.user}
}

// Across widens a query to the tenants of all the accesses.
func Across(q store.Query, accesses []*Access) store.Query {
	q.Scopes = mapSlice(accesses, (*Access).scope)
	return q
}

// find keeps to a's tenant unless Across has set the query's scopes.
func find[Record, Shown any](ctx context.Context, a *Access, q store.Query,
	search func(*store.View, store.Query) ([]Record, int, error), describe func(Record) Shown,
) (page []Shown, total int, err error) {
	if q.Scopes == nil {
		q.Scopes = []store.Scope{a.scope()}
	}
	records, err := store.Read(ctx, a.store, func(v *store.View) (records []Record, err error) {
		records, total, err = search(v, q)
		return records, err
	})
	if err != nil {
		return nil, 0, err
	}
	return mapSlice(records, describe), total, nil
}

// Tally counts what find would list, by one of the store's methods for that.
func (a *Access) Tally(ctx context.Context, q store.Query, fields []string, count func(*store.View, store.Query, []string) ([]store.Tally, error)) ([]store.Tally, error) {
	if q.Scopes == nil {
		q.Scopes = []store.Scope{a.scope()}
	}
	return store.Read(ctx, a.store, func(v *store.View) ([]store.Tally, error) { return count(v, q, fields) })
}

func (a *Access) readDeployment(v *store.View, id string) (*store.Deployment, error) {
	d, err := v.Deployments().Get(a.deploymentKey(id))
	if err == nil && !a.sees(d.Visibility, d.CreatedBy) {
		return nil, absent("deployment", id)
	}
	return d, err
}

func (a *Access) open(ctx context.Context, id string) (*workflow.Deployment, error) {
	d, err := a.executor.Open(ctx, a.deploymentKey(id))
	if err == nil && !a.sees(d.Record().Visibility, d.Record().CreatedBy) {
		return nil, absent("deployment", id)
	}
	return d, err
}

// hides tells whether a deployment is there and is kept from the caller.
func (a *Access) hides(v *store.View, deployment string) (bool, error) {
	if a.oversees {
		return false, nil
	}
	d, err := optional(v.Deployments().Get(a.deploymentKey(deployment)))
	return d != nil && !a.sees(d.Visibility, d.CreatedBy), err
}

func (a *Access) checkVisible(ctx context.Context, deployment string) error {
	if a.oversees {
		return nil
	}
	_, err := a.deploymentRecord(ctx, deployment)
	return err
}

// withoutPrivate drops the items of the deployments that are kept from the caller.
func withoutPrivate[T any](ctx context.Context, a *Access, items []T, deploymentOf func(T) string) ([]T, error) {
	private, err := store.Read(ctx, a.store, func(v *store.View) ([]string, error) { return v.Deployments().Private(a.scope()) })
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(items, func(item T) bool {
		_, found := slices.BinarySearch(private, deploymentOf(item))
		return found
	}), nil
}

func (a *Access) readBlueprint(v *store.View, id string) (*store.Blueprint, error) {
	b, err := v.Blueprints().Get(a.blueprintKey(id))
	if err == nil && !a.sees(b.Visibility, b.CreatedBy) {
		return nil, absent("blueprint", id)
	}
	return b, err
}

func (a *Access) changeableBlueprint(v *store.View, id string) (*store.Blueprint, error) {
	b, err := a.readBlueprint(v, id)
	if err != nil {
		return nil, err
	}
	return b, a.checkChangeable("blueprint", id, b.Tenant, b.Visibility)
}

func (a *Access) readSecret(v *store.View, key string) (*store.Secret, error) {
	s, err := v.Secrets().Get(a.tenant, key)
	if err == nil && !a.sees(s.Visibility, s.CreatedBy) {
		return nil, absent("secret", key)
	}
	return s, err
}

// checkChangeable keeps what other tenants rely on to the administrators.
func (a *Access) checkChangeable(noun, id, tenant string, visibility store.Visibility) error {
	if tenant != a.tenant || visibility == store.Global && !a.admin {
		return fault.New(fault.Forbidden, "%s %q is global: only an administrator may change it, in tenant %q", noun, id, tenant)
	}
	return nil
}

// widen returns the visibility that is wanted of a record. Present is "" for a
// new one. None may narrow, as others may have come to rely on it.
func (a *Access) widen(present store.Visibility, wanted string) (store.Visibility, error) {
	order := []store.Visibility{store.Private, store.Shared, store.Global}
	switch to := store.Visibility(wanted); {
	case to == "" || to == present:
		return present, nil
	case !slices.Contains(order, to):
		return "", fault.New(fault.Invalid, "there is no visibility %q: use private, tenant or global", wanted)
	case slices.Index(order, to) < slices.Index(order, present):
		return "", fault.New(fault.WrongState, "the visibility is %s, and cannot be narrowed to %s", present, to)
	case to == store.Global && !a.admin:
		return "", fault.New(fault.Forbidden, "only an administrator may make something global")
	default:
		return to, nil
	}
}

func (a *Access) deploymentVisibility(present store.Visibility, wanted string) (store.Visibility, error) {
	if wanted == string(store.Global) {
		return "", fault.New(fault.Invalid, "global deployments are not supported: use private or tenant")
	}
	return a.widen(present, wanted)
}

// checkUnique refuses to make a record global while another tenant has its id.
func checkUnique[T any](v *store.View, noun, home, id string, read func(tenant string) (*T, error)) error {
	tenants, err := v.Tenants().List()
	for _, t := range tenants {
		if t.Name == home {
			continue
		}
		if rival, err := optional(read(t.Name)); rival != nil || err != nil {
			return cmp.Or[error](err, fault.New(fault.Conflict, "%s %q cannot be global: tenant %q has one of that name", noun, id, t.Name))
		}
	}
	return err
}

func (*Access) checkBlueprintUnique(v *store.View, b *store.Blueprint) error {
	if b.Visibility != store.Global {
		return nil
	}
	return checkUnique(v, "blueprint", b.Tenant, b.ID, func(tenant string) (*store.Blueprint, error) {
		return v.Blueprints().Get(store.BlueprintKey{Tenant: tenant, ID: b.ID})
	})
}
