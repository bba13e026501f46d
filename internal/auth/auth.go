// Package auth knows who a caller is and what they may do, and keeps the users, their groups,
// tenants, tokens and audit log.
//
// An adapter has SignIn turn credentials into an Identity, and Tenants.Authorize turn that into
// the Principal for which services act. Each service checks for itself that its caller may do what is asked.
//
// Each decision is read from the store, so a change holds at once on all the
// managers that share it. Only the count of failed sign-ins is a manager's own.
package auth

import (
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Identity is a caller who has shown who they are.
type Identity struct {
	// User has the rights that their groups give.
	*store.User
	// Token is nil if they gave a password, or needed none.
	Token *store.Token
	// Shared is as in Principal.
	Shared bool
}

// Service holds a part for each subject. All are safe for concurrent use.
type Service struct {
	SignIn  *SignIn
	Users   *Users
	Groups  *UserGroups
	Tenants *Tenants
	Tokens  *Tokens
	Audit   *Audit
}

// New returns the service of a store.
func New(s *store.Store) *Service {
	signIn := &SignIn{store: s, logins: newLogins()}
	return &Service{
		SignIn: signIn, Users: &Users{s, signIn}, Groups: &UserGroups{s}, Tenants: &Tenants{s}, Tokens: &Tokens{s},
		Audit: &Audit{s},
	}
}

// SignIn tells who a caller is, by a password, a token or an identity provider.
type SignIn struct {
	store  *store.Store
	logins *logins
}

var validName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._@+-]{0,127}$`)
