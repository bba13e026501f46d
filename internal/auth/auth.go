// Package auth knows who a caller is and what they may do, and keeps the users,
// tenants, tokens and audit log.
//
// Each decision is read from the store, so a change holds at once on all the
// managers that share it. Only the count of failed sign-ins is a manager's own.
package auth

import (
	"cmp"
	"context"
	"errors"
	"regexp"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Need is what a route asks of its caller. The zero Need admits nobody.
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

func (n Need) String() string {
	return cmp.Or(string(leastRole[n]), map[Need]string{Anyone: "anyone", SignedIn: "any user", Administer: client.SystemAdmin}[n], "nobody")
}

// Identity is a caller who has shown who they are.
type Identity struct {
	*store.User
	// Token is nil if they gave a password, or needed none.
	Token *store.Token
}

// Service is safe for concurrent use.
type Service struct {
	store  *store.Store
	logins *logins
}

// New returns the service of a store.
func New(s *store.Store) *Service { return &Service{store: s, logins: newLogins()} }

// Authorize returns the tenant in which a caller may do what needs n. The
// tenant that is asked for is "" for the default one.
func (s *Service) Authorize(ctx context.Context, who Identity, tenant string, n Need) (string, error) {
	least, inTenant := leastRole[n]
	if tenant == "" {
		tenant = homeOf(who.User)
	}
	switch role := who.Roles[tenant]; {
	case n == SignedIn || n == Anyone:
		return tenant, nil
	case n != Administer && !inTenant:
		return tenant, fault.New(fault.Forbidden, "nobody may use this route")
	case who.Admin:
		_, err := store.Read(ctx, s.store, func(v *store.View) (*store.Tenant, error) { return v.Tenants().Get(tenant) })
		if errors.Is(err, store.ErrNotFound) {
			err = fault.New(fault.Forbidden, "there is no tenant %q", tenant)
		}
		return tenant, err
	case n == Administer:
		return tenant, fault.New(fault.Forbidden, "user %q is no administrator", who.Name)
	case role == "":
		return tenant, fault.New(fault.Forbidden, "user %q is not in a tenant %q", who.Name, tenant)
	case role.Rank() < least.Rank():
		return tenant, fault.New(fault.Forbidden, "this needs the role %s, and user %q has %s in tenant %q", least, who.Name, role, tenant)
	}
	return tenant, nil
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

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+-]{0,127}$`)

func checkName(noun, name string) error {
	if !validName.MatchString(name) {
		return fault.New(fault.Invalid, "%q cannot name a %s: use up to 128 letters a to z and digits, and after the first also . _ @ + -", name, noun)
	}
	return nil
}

// checkAbsent takes the outcome of reading a record that is about to be made.
func checkAbsent(noun, name string, read error) error {
	if read == nil {
		return fault.New(fault.Conflict, "%s %q exists already", noun, name)
	} else if errors.Is(read, store.ErrNotFound) {
		return nil
	}
	return read
}
