package auth

import (
	"context"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// ByExecution identifies a plugin that calls the API for an execution of d. It is whoever started
// that, but in d's tenant alone and with at most the role of an author: those who wrote
// the blueprint must not gain the rights of an administrator who runs it.
func (s *SignIn) ByExecution(ctx context.Context, e *store.Execution, d *store.Deployment) (Identity, error) {
	return store.Read(ctx, s.store, func(v *store.View) (Identity, error) {
		if reason, err := v.Users().ShutOut(e.CreatedBy, d); err != nil {
			return Identity{}, err
		} else if reason != "" {
			return Identity{}, fault.New(fault.Forbidden, "%s", reason)
		}
		starter, most := e.CreatedBy, store.Author
		if starter == store.BySignal || starter == store.ByPolicy {
			starter, most = d.CreatedBy, store.Operator
		}
		user, err := v.Users().Owner(starter)
		if err != nil {
			return Identity{}, err
		}
		if role := user.Roles[d.Tenant]; !user.Admin && role.Rank() < most.Rank() {
			most = role
		}
		limited := *user
		limited.Grants, limited.Admin, limited.Roles = nil, false, map[string]store.Role{d.Tenant: most}
		return Identity{User: &limited, Shared: d.Visibility != store.Private}, nil
	})
}
