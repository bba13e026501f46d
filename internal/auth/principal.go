package auth

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Need is what a request asks of its caller. The zero Need admits nobody.
type Need int

// View, Operate and Author are met by a role in the request's tenant, and by an
// administrator.
const (
	// Anyone needs no credentials.
	Anyone Need = iota + 1
	// SignedIn is met by each active user, in no tenant.
	SignedIn
	// View reads.
	View
	// Operate makes deployments and runs workflows.
	Operate
	// Author changes blueprints and secrets.
	Author
	// Administer is met by an administrator alone.
	Administer
)

var leastRole = map[Need]store.Role{View: store.Viewer, Operate: store.Operator, Author: store.Author}

// Principal is who acts, in which tenant, and with what rights. Whoever has been
// given one may view its tenant; Require tells what else they may do.
type Principal struct {
	Tenant string
	// User is the ID, not the name, of the user who owns what is made.
	User string
	// Role is the user's in Tenant. An Admin needs none, and alone may make things global.
	Role  store.Role
	Admin bool
	// CloudAdmin tells that Keystone gives the user the role admin in the tenant's project.
	CloudAdmin bool
	// Shared acts for a deployment that others can steer, so it does not see what is private to User.
	Shared bool
}

// Require refuses a principal who does not meet a need.
func (p Principal) Require(n Need) error {
	least, inTenant := leastRole[n]
	name := store.NameOf(p.User)
	switch {
	case n == SignedIn || n == Anyone:
		return nil
	case n != Administer && !inTenant:
		return fault.New(fault.Forbidden, "nobody may use this route")
	case p.Admin:
		return nil
	case n == Administer:
		return fault.New(fault.Forbidden, "user %q is no administrator", name)
	case p.Role == "":
		return fault.New(fault.Forbidden, "user %q is not in a tenant %q", name, p.Tenant)
	case p.Role.Rank() < least.Rank():
		return fault.New(fault.Forbidden, "this needs the role %s, and user %q has %s in tenant %q",
			least, name, p.Role, p.Tenant)
	}
	return nil
}

// May tells whether the principal meets a need.
func (p Principal) May(n Need) bool { return p.Require(n) == nil }

// Oversees tells whether the principal sees what others in the tenant keep private.
func (p Principal) Oversees() bool { return p.Admin || p.Role == store.Manager }

// Sees tells whether the principal may know of a record of the tenant, made by the user with an ID.
func (p Principal) Sees(visibility store.Visibility, creator string) bool {
	return visibility != store.Private || p.Oversees() || creator == p.User && !p.Shared
}

// Scope is what the store's queries may find for the principal.
func (p Principal) Scope() store.Scope {
	if p.Oversees() {
		return store.Scope{Tenant: p.Tenant}
	}
	return store.Scope{Tenant: p.Tenant, Viewer: p.User}
}

func (who Identity) in(tenant string) Principal {
	return Principal{Tenant: tenant, User: who.ID(), Role: who.Roles[tenant], Admin: who.Admin, Shared: who.Shared}
}

// Authorize returns the principal as which a caller may do what needs n. The tenant that
// is asked for is "" for the default one.
func (s *Tenants) Authorize(ctx context.Context, who Identity, tenant string, n Need) (Principal, error) {
	if tenant == "" {
		tenant = homeOf(who.User)
	}
	if n == SignedIn || n == Anyone { // which give no right in any tenant
		return Principal{}, nil
	}
	p := who.in(tenant)
	err := p.Require(n)
	if err == nil && p.Admin {
		_, err = store.Read(ctx, s.store, func(v *store.View) (*store.Tenant, error) { return v.Tenants().Get(tenant) })
		if errors.Is(err, store.ErrNotFound) {
			err = fault.New(fault.Forbidden, "there is no tenant %q", tenant)
		}
	}
	if err != nil {
		return Principal{}, &Denial{Tenant: tenant, cause: err}
	}
	return p, nil
}

// Denial is the error of Authorize. It names the tenant, for the audit log.
type Denial struct {
	Tenant string
	cause  error
}

func (d *Denial) Error() string { return d.cause.Error() }
func (d *Denial) Unwrap() error { return d.cause }

// Principals returns one for each tenant that a caller may view.
func (s *Tenants) Principals(ctx context.Context, who Identity) (all []Principal, err error) {
	tenants, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Tenant, error) { return v.Tenants().List() })
	for _, t := range tenants {
		if p := who.in(t.Name); p.May(View) {
			all = append(all, p)
		}
	}
	return all, err
}

// homeOf spares a user who is in one tenant from naming it.
func homeOf(u *store.User) string {
	if len(u.Roles) == 1 && !u.Admin {
		for only := range u.Roles {
			return only
		}
	}
	return store.DefaultTenant
}
