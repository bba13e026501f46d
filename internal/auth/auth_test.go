package auth_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

const password, address = "first password", "192.0.2.1"

var admin = auth.Principal{Admin: true}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantKind(t *testing.T, kind fault.Kind, err error) {
	t.Helper()
	if !kind.Is(err) {
		t.Errorf("the error is %v, and not one of kind %d", err, kind)
	}
}

// signInAnn returns a user who has a role in the tenant "team", and none in "other".
func signInAnn(t *testing.T, role store.Role) (*auth.Service, auth.Identity) {
	ctx := t.Context()
	s, err := store.Open(ctx, &storetest.Memory{}, make([]byte, store.KeySize))
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	service := auth.New(s)
	for _, name := range []string{"team", "other"} {
		_, err = service.Tenants.Create(ctx, admin, name)
		must(t, err)
	}
	_, err = service.Users.Create(ctx, admin, auth.NewUser{Name: "ann", Password: password})
	must(t, err)
	_, err = service.Tenants.SetMember(ctx, admin, auth.Membership{User: "ann", Tenant: "team", Role: role}, true)
	must(t, err)
	ann, err := service.SignIn.ByPassword(ctx, "ann", password, address)
	must(t, err)
	return service, ann
}

func TestAMemberBecomesAPrincipalOfTheirTenantAlone(t *testing.T) {
	service, ann := signInAnn(t, store.Operator)

	principal, err := service.Tenants.Authorize(t.Context(), ann, "", auth.Operate)
	must(t, err)
	if want := (auth.Principal{Tenant: "team", User: ann.ID(), Role: store.Operator}); principal != want {
		t.Errorf("the principal is %+v, and not %+v", principal, want)
	}
	all, err := service.Tenants.Principals(t.Context(), ann)
	must(t, err)
	if len(all) != 1 || all[0] != principal {
		t.Errorf("all principals are %+v", all)
	}

	for tenant, need := range map[string]auth.Need{"team": auth.Author, "other": auth.View} {
		refused, err := service.Tenants.Authorize(t.Context(), ann, tenant, need)
		wantKind(t, fault.Forbidden, err)
		if denial, ok := errors.AsType[*auth.Denial](err); !ok || denial.Tenant != tenant || refused.Tenant != "" {
			t.Errorf("in %s, the refusal %#v came with %+v", tenant, err, refused)
		}
	}
}

func TestOnlyAnAdministratorKeepsUsersTenantsAndTheLog(t *testing.T) {
	ctx := t.Context()
	service, ann := signInAnn(t, store.Manager)
	who, err := service.Tenants.Authorize(ctx, ann, "team", auth.Author)
	must(t, err)
	errorOf := func(_ any, err error) error { return err }
	member := auth.Membership{User: "ann", Tenant: "team", Role: store.Viewer}
	_, _, unread := service.Audit.Find(ctx, who, store.Query{})
	for name, err := range map[string]error{
		"get user":      errorOf(service.Users.Get(ctx, who, "ann")),
		"list users":    errorOf(service.Users.List(ctx, who)),
		"create user":   errorOf(service.Users.Create(ctx, who, auth.NewUser{Name: "bob", Password: password})),
		"delete user":   service.Users.Delete(ctx, who, "ann"),
		"create tenant": errorOf(service.Tenants.Create(ctx, who, "third")),
		"trust tenant":  errorOf(service.Tenants.Trust(ctx, who, "team", true)),
		"delete tenant": service.Tenants.Delete(ctx, who, "other"),
		"set member":    errorOf(service.Tenants.SetMember(ctx, who, member, false)),
		"remove member": service.Tenants.RemoveMember(ctx, who, member),
		"read log":      unread,
		"truncate log":  errorOf(service.Audit.Truncate(ctx, who, time.Now())),
	} {
		if !fault.Forbidden.Is(err) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func TestEachRoleMeetsTheNeedsOfThoseBeforeIt(t *testing.T) {
	needs := []auth.Need{auth.View, auth.Operate, auth.Author, auth.Administer}
	for principal, met := range map[auth.Principal]int{
		{}:                     0,
		{Role: store.Viewer}:   1,
		{Role: store.Operator}: 2,
		{Role: store.Author}:   3,
		{Role: store.Manager}:  3,
		{Admin: true}:          4,
	} {
		for i, need := range needs {
			if principal.May(need) != (i < met) {
				t.Errorf("%+v and need %d: %v", principal, need, principal.Require(need))
			}
		}
		wantKind(t, fault.Forbidden, principal.Require(0))
	}
}

func TestWhatIsPrivateIsSeenByItsCreatorAndByOverseers(t *testing.T) {
	for principal, sees := range map[auth.Principal]bool{
		{User: "ann", Role: store.Viewer}:               true,
		{User: "ann", Role: store.Author, Shared: true}: false,
		{User: "bob", Role: store.Author}:               false,
		{User: "bob", Role: store.Manager}:              true,
		{User: "bob", Admin: true}:                      true,
	} {
		if principal.Sees(store.Private, "ann") != sees || !principal.Sees(store.Shared, "ann") {
			t.Errorf("%+v should see what ann shares, and what she keeps private: %t", principal, sees)
		}
	}
}

func TestATokenIsShownOnceAndTakesItsSessionsAlong(t *testing.T) {
	ctx := t.Context()
	service, ann := signInAnn(t, store.Viewer)
	token, err := service.Tokens.Create(ctx, ann, auth.NewToken{Expires: new(time.Now().Add(time.Hour))})
	must(t, err)
	listed, err := service.Tokens.Get(ctx, ann, token.ID)
	must(t, err)
	if !strings.HasSuffix(listed.Value, "-********") {
		t.Errorf("the token is listed as %s", listed.Value)
	}

	bearer, err := service.SignIn.ByToken(ctx, token.Value)
	must(t, err)
	session, err := service.Tokens.StartSession(ctx, bearer)
	must(t, err)
	if !session.Expires.Equal(token.Expires) {
		t.Errorf("the session ends at %s, and its token at %s", session.Expires, token.Expires)
	}

	must(t, service.Tokens.Delete(ctx, ann, token.ID))
	for _, revoked := range []auth.Token{token, session} {
		_, err = service.SignIn.ByToken(ctx, revoked.Value)
		wantKind(t, fault.Unauthenticated, err)
	}
}

func TestATokenAloneDoesNotChangeAPassword(t *testing.T) {
	ctx := t.Context()
	service, ann := signInAnn(t, store.Viewer)
	token, err := service.Tokens.Create(ctx, ann, auth.NewToken{})
	must(t, err)
	bearer, err := service.SignIn.ByToken(ctx, token.Value)
	must(t, err)

	change := auth.UserChange{Password: "second password"}
	_, err = service.Users.Change(ctx, bearer, "ann", change, address)
	wantKind(t, fault.Forbidden, err)

	change.CurrentPassword = password
	_, err = service.Users.Change(ctx, bearer, "ann", change, address)
	must(t, err)
	_, err = service.SignIn.ByPassword(ctx, "ann", password, address)
	wantKind(t, fault.Unauthenticated, err)
}

func TestFailedSignInsLockAUserOutAtOneAddress(t *testing.T) {
	ctx := t.Context()
	service, _ := signInAnn(t, store.Viewer)
	for range 5 {
		_, err := service.SignIn.ByPassword(ctx, "ann", "mistyped", address)
		wantKind(t, fault.Unauthenticated, err)
	}
	_, err := service.SignIn.ByPassword(ctx, "ann", password, address)
	wantKind(t, fault.TooMany, err)
	_, err = service.SignIn.ByPassword(ctx, "ann", password, "192.0.2.2")
	must(t, err)
}
