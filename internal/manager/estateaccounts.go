package manager

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/estate"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// accountIntake brings tenants, users and secrets.
type accountIntake struct{ *intake }

func (in *intake) accounts() accountIntake { return accountIntake{in} }

// uidOf is the same at each adoption of one record into this store, and differs for a later one of its name.
func (in *intake) uidOf(key estate.Key, created estate.Time) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", in.store.ID(), key, created.UnixMilli()))
	return base32.StdEncoding.EncodeToString(sum[:])[:26]
}

// idOf returns the ID of the source's user of a name. If that user does not come, it is nobody's.
func (in accountIntake) idOf(name string) string {
	if name == store.Admin || name == "" {
		return store.Admin
	}
	u := store.User{Name: name, UID: in.uidOf(estate.Key{ID: name}, in.source.Joined[name])}
	return u.ID()
}

const confinedReason = "its blueprints may not use the manager's scripts, key files, OS_* or local addresses, " +
	"so scale and heal may be refused. To allow them, run \"cfy-go tenants trust NAME\""

// findUndecided finds the tenants that no adoption may confine, as what they run could then stop working.
func (in accountIntake) findUndecided(ctx context.Context) error {
	return in.store.View(ctx, func(v *store.View) error {
		for name := range in.source.Tenants {
			here, err := optional(v.Tenants().Get(name))
			if err != nil {
				return err
			} else if here == nil || here.Shared {
				continue
			}
			_, deployments, err := v.Deployments().Find(store.Query{Scopes: []store.Scope{{Tenant: name}}})
			if err != nil {
				return err
			}
			in.undecided[name] = deployments > 0
		}
		return nil
	})
}

func (in accountIntake) bringTenant(ctx context.Context, name string) error {
	key := estate.Key{ID: name}
	if err := auth.CheckTenantName(name); err != nil {
		in.add(Refused, "tenant", key, err.Error())
		return nil
	}
	confines := in.bringsCode(name) || in.bringsAuthors(name)
	var here, after *store.Tenant
	err := in.store.Update(ctx, func(tx *store.Tx) (err error) {
		if here, err = optional(tx.Tenants().Get(name)); err != nil {
			return err
		}
		after = new(*cmp.Or(here, &store.Tenant{Name: name, CreatedAt: time.Now()}))
		if here == nil || confines && !here.Shared && !in.undecided[name] {
			after.Shared = true
			tx.Tenants().Put(after)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if here == nil {
		in.add(Taken, "tenant", key, "")
	} else {
		in.add(Kept, "tenant", key, "")
	}
	switch {
	case here != nil && !confines:
	case !after.Confined():
		in.add(Noted, "tenant", key, "it is trusted here, so what arrives in it may use the manager's machine")
	case here != nil && !here.Confined():
		in.add(Blocked, "tenant", key, "it becomes confined, also for what you install in it yourself: "+confinedReason)
	default:
		in.add(Blocked, "tenant", key, "it is confined: "+confinedReason)
	}
	return nil
}

func (in accountIntake) bringsCode(tenant string) bool {
	for _, keys := range []iter.Seq[estate.Key]{maps.Keys(in.source.Blueprints), maps.Keys(in.source.Deployments)} {
		for key := range keys {
			if key.Tenant == tenant {
				return true
			}
		}
	}
	return false
}

func (in accountIntake) bringsAuthors(tenant string) bool {
	for _, u := range in.source.Users {
		if role, _ := roleIn(u, tenant); !u.Admin() && role.Rank() > store.Viewer.Rank() {
			return true
		}
	}
	for _, g := range in.source.UserGroups {
		if !g.Admin && store.Role(g.Roles[tenant]).Rank() > store.Viewer.Rank() {
			return true
		}
	}
	return false
}

// roleIn returns the highest of a user's roles in a tenant, and one that is not known here, if there is any.
func roleIn(u *estate.User, tenant string) (highest store.Role, unknown string) {
	for _, name := range u.RolesIn(tenant) {
		if role := store.Role(name); role.Rank() == 0 {
			unknown = name
		} else if role.Rank() > highest.Rank() {
			highest = role
		}
	}
	return highest, unknown
}

func (in accountIntake) bringUser(ctx context.Context, u *estate.User) error {
	key := estate.Key{ID: u.Name}
	if u.Name == store.Admin {
		in.add(Kept, "user", key, "")
		return nil
	}
	groups, own, err := in.broughtGroups(ctx, u)
	if err != nil {
		return err
	}
	brought := store.User{
		Name: u.Name, UID: in.uidOf(key, u.CreatedAt), Admin: own.Admin(), Inactive: u.Active != nil && !*u.Active,
		Roles: map[string]store.Role{}, Groups: groups, CreatedAt: u.CreatedAt.Time,
	}
	if in.hashSalt != "" {
		brought.Password = auth.CloudifyPassword(u.PasswordHash, in.hashSalt)
	}
	for tenant := range in.source.Tenants {
		role, unknown := roleIn(u, tenant)
		if unknown != "" {
			in.add(Noted, "user", key, fmt.Sprintf("the role %q in tenant %q does not come along", unknown, tenant))
		}
		if in.undecided[tenant] && !brought.Admin && role.Rank() > store.Viewer.Rank() {
			in.add(Noted, "user", key, fmt.Sprintf("no role yet in tenant %q, as that would confine the deployments that "+
				"it runs: choose with \"cfy-go tenants trust %[1]s\" or \"cfy-go tenants confine %[1]s\", and repeat", tenant))
		} else if direct, _ := roleIn(own, tenant); direct != "" && auth.CheckTenantName(tenant) == nil {
			brought.Roles[tenant] = direct
		}
	}
	var isNew bool
	err = in.store.Update(ctx, func(tx *store.Tx) (err error) {
		isNew, err = auth.AdoptUser(tx, brought)
		return err
	})
	switch {
	case errors.Is(err, auth.ErrNamesake):
		in.add(Left, "user", key, err.Error()+", and gets neither the roles nor what is private to the source's")
	case err != nil:
		return in.leaveIfRefused("user", key, err)
	case isNew:
		in.noteNewUser(key, u, &brought)
	default:
		in.add(Kept, "user", key, "")
	}
	return nil
}

func (in accountIntake) noteNewUser(key estate.Key, u *estate.User, brought *store.User) {
	in.add(Taken, "user", key, "")
	if u.Admin() {
		in.add(Noted, "user", key, "an administrator of the whole manager")
	}
	switch {
	case in.hashSalt == "" && u.PasswordHash != "":
		in.add(Noted, "user", key, "no password, as its hash needs the source's salt: give --security-conf, or set one")
	case brought.Password == "":
		in.add(Noted, "user", key, "no password, as the source gave no hash of a known form: set one")
	case u.Active == nil:
		in.add(Noted, "user", key, "active, as a snapshot does not tell who was deactivated")
	}
}

func (in accountIntake) bringSecret(ctx context.Context, s *estate.Secret) error {
	key := estate.Key{Tenant: s.Tenant, ID: s.Key}
	var here *store.Secret
	err := in.store.Update(ctx, func(tx *store.Tx) (err error) {
		if here, err = optional(tx.Secrets().Get(s.Tenant, s.Key)); here != nil || err != nil {
			return err
		}
		if err := checkSecretFits(&tx.View, s); err != nil {
			return err
		}
		tx.Secrets().Put(&store.Secret{
			Tenant: s.Tenant, Key: s.Key, Value: s.Value, Hidden: s.Hidden, Visibility: visibilityOf(s.Origin),
			CreatedAt: cmp.Or(s.CreatedAt.Time, time.Now()), UpdatedAt: time.Now(), CreatedBy: in.idOf(s.CreatedBy),
		})
		return nil
	})
	switch {
	case err != nil:
		return in.leaveIfRefused("secret", key, err)
	case here == nil:
		in.add(Taken, "secret", key, "")
	case here.Value != s.Value && s.Provider == "":
		in.add(Left, "secret", key, "one of this key is here already with another value, which deployments will read")
	default:
		in.add(Kept, "secret", key, "")
	}
	return nil
}

func checkSecretFits(v *store.View, s *estate.Secret) error {
	_, noTenant := v.Tenants().Get(s.Tenant)
	switch err := cmp.Or(noTenant, checkID("secret", s.Key)); {
	case err != nil:
		return err
	case s.Provider != "":
		return fault.New(fault.Invalid,
			"its value is in the provider %q: store it with \"cfy-go secrets create\"", s.Provider)
	case s.Encrypted:
		return fault.New(fault.Invalid, "its value is encrypted: store it with \"cfy-go secrets create\"")
	case s.Global():
		namesake := func(tenant string) (*store.Secret, error) { return v.Secrets().Get(tenant, s.Key) }
		return checkUnique(v, "secret", s.Tenant, s.Key, namesake)
	}
	return nil
}
