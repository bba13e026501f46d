package auth

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

var validProject = lazy.Regexp(`^[A-Za-z0-9_-]{1,64}$`)

// writerRoles are Keystone's that may change stacks. Any other only reads.
var writerRoles = []string{"admin", "member", "_member_", "heat_stack_owner"}

// InProject returns the principal as which a user of Keystone's acts in their token's project. That is
// a confined tenant. Its administrators have no rights beyond it.
func InProject(caller keystone.Caller) (Principal, error) {
	has := func(roles ...string) bool {
		return slices.ContainsFunc(caller.Roles, func(role string) bool {
			return slices.Contains(roles, strings.ToLower(role))
		})
	}
	if !validProject().MatchString(caller.Project) {
		return Principal{}, fault.New(fault.Forbidden, "the token is not scoped to a project")
	} else if has("heat_stack_user") { // whose credentials are on a guest
		return Principal{}, fault.New(fault.Forbidden, "a stack's own users may not use this API")
	}
	user := store.User{Name: caller.UserName, UID: "keystone:" + caller.UserID}
	who := Principal{Tenant: plan.ProjectPrefix + caller.Project, User: user.ID(), Role: store.Viewer}
	who.CloudAdmin = has("admin")
	if has(writerRoles...) {
		who.Role = store.Author
	}
	return who, nil
}

// InProject also makes the tenant at its first request.
func (s *Tenants) InProject(ctx context.Context, caller keystone.Caller) (Principal, error) {
	who, err := InProject(caller)
	if err != nil {
		return who, err
	}
	_, err = store.Read(ctx, s.store, func(v *store.View) (*store.Tenant, error) { return v.Tenants().Get(who.Tenant) })
	if !errors.Is(err, store.ErrNotFound) {
		return who, err
	}
	return who, s.store.Update(ctx, func(tx *store.Tx) error { return tx.Tenants().EnsureProject(who.Tenant) })
}
