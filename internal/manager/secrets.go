package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Secrets keeps the values that blueprints read with get_secret.
type Secrets struct{ records }

// Secret is a named secret. Only Get and Export give its Value, and a hidden one only to its
// creator and those who oversee its tenant.
type Secret struct {
	Key, Value string
	// Structured tells that Value is JSON, and stands for what that holds.
	Structured bool
	Schema     json.RawMessage
	Hidden     bool
	UpdatedAt  time.Time
	Origin
}

// SecretValue sets a secret. Of one that exists, it leaves as it is whatever is zero in it.
type SecretValue struct {
	Value string
	// Structured is as in Secret. Schema is a JSON Schema, which this and each later value must fit.
	Structured bool
	Schema     json.RawMessage
	// Owner is a user's name.
	Owner      string
	Hidden     *bool
	Visibility store.Visibility
	// Overwrite lets Create change a secret that exists.
	Overwrite bool
}

func showSecret(s *store.Secret) Secret {
	return Secret{
		Key: s.Key, Hidden: s.Hidden, UpdatedAt: s.UpdatedAt,
		Origin: originOf(s.Tenant, s.Visibility, s.CreatedAt, s.CreatedBy),
	}
}

// Create stores a secret.
func (s *Secrets) Create(ctx context.Context, who auth.Principal, key string, v SecretValue) (Secret, error) {
	if err := checkID("secret", key); err != nil {
		return Secret{}, err
	}
	if v.Value == "" {
		return Secret{}, fault.New(fault.Invalid, "the value of secret %q is empty", key)
	}
	return s.set(ctx, who, v, func(tx *store.Tx) (*store.Secret, error) {
		secret, err := optional(tx.Secrets().Get(who.Tenant, key))
		switch {
		case secret == nil:
			secret = &store.Secret{Tenant: who.Tenant, Key: key, CreatedAt: time.Now(), CreatedBy: who.User}
		case !v.Overwrite || !who.Sees(secret.Visibility, secret.CreatedBy):
			err = fault.New(fault.Conflict, "secret %q exists already: update it instead", key)
		}
		return secret, err
	})
}

// Change changes a secret. An empty value leaves the value as it is.
func (s *Secrets) Change(ctx context.Context, who auth.Principal, key string, v SecretValue) (Secret, error) {
	return s.set(ctx, who, v, func(tx *store.Tx) (*store.Secret, error) { return readSecret(&tx.View, who, key) })
}

func (s *Secrets) set(
	ctx context.Context, who auth.Principal, v SecretValue, find func(*store.Tx) (*store.Secret, error),
) (set Secret, err error) {
	if err := who.Require(auth.Author); err != nil {
		return set, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		secret, err := find(tx)
		if err != nil {
			return err
		}
		if err := checkSecretChangeable(who, secret, v.Hidden != nil && *v.Hidden); err != nil {
			return err
		}
		was := secret.Visibility
		if secret.Visibility, err = widen(who, was, v.Visibility); err != nil {
			return err
		}
		if secret.Visibility == store.Global && was != store.Global {
			namesake := func(tenant string) (*store.Secret, error) { return tx.Secrets().Get(tenant, secret.Key) }
			if err := checkUnique(&tx.View, "secret", secret.Tenant, secret.Key, namesake); err != nil {
				return err
			}
		}
		if err := v.fill(secret); err != nil {
			return err
		}
		if secret.CreatedBy, err = ownerAfter(&tx.View, who, secret.CreatedBy, v.Owner); err != nil {
			return err
		}
		if v.Hidden != nil {
			secret.Hidden = *v.Hidden
		}
		secret.UpdatedAt, secret.Visibility = time.Now(), cmp.Or(secret.Visibility, store.Shared)
		secret.Left = false
		tx.Secrets().Put(secret)
		set = showSecret(secret)
		_, err = tx.Tenants().Get(who.Tenant) // it may have been deleted meanwhile
		return err
	})
	return set, err
}

// fill gives a secret the value and the schema that v has.
func (v SecretValue) fill(secret *store.Secret) error {
	if v.Value != "" {
		secret.Value, secret.Structured = v.Value, v.Structured
	}
	if v.Schema != nil {
		secret.Schema = v.Schema
	}
	if err := secret.Conform(); err != nil {
		return fault.New(fault.Invalid, "%v", err)
	} else if v.Value != "" && secret.Value == "" {
		return fault.New(fault.Invalid, "the value of secret %q is empty", secret.Key)
	}
	return nil
}

// Get returns a secret, with its value unless that is hidden from the principal.
func (s *Secrets) Get(ctx context.Context, who auth.Principal, key string) (Secret, error) {
	secret, err := store.Read(ctx, s.store, func(v *store.View) (*store.Secret, error) { return readSecret(v, who, key) })
	if err != nil {
		return Secret{}, err
	}
	if reads(who, secret) {
		return revealSecret(secret), nil
	}
	return showSecret(secret), nil
}

// revealSecret alone gives the schema, which may list the values that are allowed.
func revealSecret(s *store.Secret) Secret {
	shown := showSecret(s)
	shown.Value, shown.Structured, shown.Schema = s.Value, s.Structured, s.Schema
	return shown
}

// Export returns, with their values, all the secrets of a query that an author among the principals may read.
func (s *Secrets) Export(ctx context.Context, among []auth.Principal, q store.Query) (exported []Secret, _ error) {
	among = slices.DeleteFunc(slices.Clone(among), func(who auth.Principal) bool { return !who.May(auth.Author) })
	q.Scopes, q.Size, q.ByID = mapSlice(among, auth.Principal.Scope), store.All, true
	found, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Secret, error) {
		found, _, err := v.Secrets().Find(q)
		return found, err
	})
	for _, secret := range found {
		if slices.ContainsFunc(among, func(who auth.Principal) bool { return reads(who, secret) }) {
			exported = append(exported, revealSecret(secret))
		}
	}
	return exported, err
}

// Find returns a page of secrets without their values, and how many all pages hold.
func (s *Secrets) Find(ctx context.Context, among []auth.Principal, q store.Query) ([]Secret, int, error) {
	search := func(v *store.View, q store.Query) ([]*store.Secret, int, error) { return v.Secrets().Find(q) }
	return find(ctx, s.store, among, q, search, showSecret)
}

// Delete removes a secret. Unless forced, no deployment may need it.
func (s *Secrets) Delete(ctx context.Context, who auth.Principal, key string, force bool) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	}
	deletable := func(v *store.View) (*store.Secret, error) {
		secret, err := readSecret(v, who, key)
		if err != nil {
			return nil, err
		}
		return secret, checkSecretChangeable(who, secret, false)
	}
	secret, err := store.Read(ctx, s.store, deletable)
	if err == nil && !force {
		err = s.checkSecretUnneeded(ctx, who, secret)
	}
	if err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		_, err := deletable(&tx.View)
		tx.Secrets().Delete(who.Tenant, key)
		return err
	})
}

// reads tells whether the principal may have a secret's value.
func reads(who auth.Principal, s *store.Secret) bool {
	if !s.Hidden && s.Visibility != store.Private {
		return true
	}
	return who.Admin || s.Tenant == who.Tenant && (who.Oversees() || s.CreatedBy == who.User)
}

// checkSecretChangeable lets only those who could then read a secret hide it.
func checkSecretChangeable(who auth.Principal, s *store.Secret, hide bool) error {
	if (s.Hidden || hide) && !who.Oversees() && s.CreatedBy != who.User {
		return fault.New(fault.Forbidden,
			"only the creator of secret %q, or a manager of its tenant, may hide it or change it while it is hidden", s.Key)
	}
	return checkChangeable(who, "secret", s.Key, s.Tenant, s.Visibility)
}
