package manager

import (
	"cmp"
	"context"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// CreateSecret stores a secret.
func (a *Access) CreateSecret(ctx context.Context, key string, v client.SecretValue) (client.Secret, error) {
	if err := checkID("secret", key); err != nil {
		return client.Secret{}, err
	}
	if v.Value == "" {
		return client.Secret{}, fault.New(fault.Invalid, "the value of secret %q is empty", key)
	}
	return a.setSecret(ctx, &v, func(tx *store.Tx) (*store.Secret, error) {
		secret, err := optional(tx.Secrets().Get(a.tenant, key))
		switch {
		case secret == nil:
			secret = &store.Secret{Tenant: a.tenant, Key: key, CreatedAt: time.Now(), CreatedBy: a.user}
		case !bool(v.UpdateIfExists) || !a.sees(secret.Visibility, secret.CreatedBy):
			err = fault.New(fault.Conflict, "secret %q exists already: update it instead", key)
		case v.Visibility == string(store.Shared): // Cloudify's client sends this when it is given none
			v.Visibility = ""
		}
		return secret, err
	})
}

// UpdateSecret changes a secret. An empty value leaves the value as it is.
func (a *Access) UpdateSecret(ctx context.Context, key string, v client.SecretValue) (client.Secret, error) {
	return a.setSecret(ctx, &v, func(tx *store.Tx) (*store.Secret, error) { return a.readSecret(&tx.View, key) })
}

func (a *Access) setSecret(ctx context.Context, v *client.SecretValue, find func(*store.Tx) (*store.Secret, error)) (set client.Secret, err error) {
	if v.Provider != "" {
		return set, fault.New(fault.Invalid, "provider_name is not supported: secrets are kept in the manager's store")
	}
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		secret, err := find(tx)
		if err != nil {
			return err
		}
		if err := a.checkSecretChangeable(secret, v.Hidden != nil && bool(*v.Hidden)); err != nil {
			return err
		}
		was := secret.Visibility
		if secret.Visibility, err = a.widen(was, v.Visibility); err != nil {
			return err
		}
		if secret.Visibility == store.Global && was != store.Global {
			if err := checkUnique(&tx.View, "secret", secret.Tenant, secret.Key, func(tenant string) (*store.Secret, error) { return tx.Secrets().Get(tenant, secret.Key) }); err != nil {
				return err
			}
		}
		if v.Value != "" {
			secret.Value = v.Value
		}
		if v.Hidden != nil {
			secret.Hidden = bool(*v.Hidden)
		}
		secret.UpdatedAt, secret.Visibility = time.Now(), cmp.Or(secret.Visibility, store.Shared)
		secret.Left = false
		tx.Secrets().Put(secret)
		set = a.describeSecret(secret)
		_, err = tx.Tenants().Get(a.tenant) // it may have been deleted meanwhile
		return err
	})
	return set, err
}

// Secret returns a secret, with its value unless that is hidden from the caller.
func (a *Access) Secret(ctx context.Context, key string) (client.Secret, error) {
	secret, err := store.Read(ctx, a.store, func(v *store.View) (*store.Secret, error) { return a.readSecret(v, key) })
	if err != nil {
		return client.Secret{}, err
	}
	described := a.describeSecret(secret)
	if a.reads(secret) {
		described.Value = secret.Value
	}
	return described, nil
}

// Secrets returns a page of secrets without their values, and how many all pages hold.
func (a *Access) Secrets(ctx context.Context, q store.Query) ([]client.Secret, int, error) {
	return find(ctx, a, q, func(v *store.View, q store.Query) ([]*store.Secret, int, error) {
		return v.Secrets().Find(q)
	}, a.describeSecret)
}

// DeleteSecret removes a secret. Unless forced, no deployment may need it.
func (a *Access) DeleteSecret(ctx context.Context, key string, force bool) error {
	deletable := func(v *store.View) (*store.Secret, error) {
		secret, err := a.readSecret(v, key)
		if err != nil {
			return nil, err
		}
		return secret, a.checkSecretChangeable(secret, false)
	}
	secret, err := store.Read(ctx, a.store, deletable)
	if err == nil && !force {
		err = a.checkSecretUnneeded(ctx, secret)
	}
	if err != nil {
		return err
	}
	return a.store.Update(ctx, func(tx *store.Tx) error {
		_, err := deletable(&tx.View)
		tx.Secrets().Delete(a.tenant, key)
		return err
	})
}

func (*Access) describeSecret(s *store.Secret) client.Secret {
	return client.Secret{
		Key: s.Key, Hidden: s.Hidden, UpdatedAt: client.Time{Time: s.UpdatedAt}, Origin: originOf(s.Tenant, s.Visibility, s.CreatedAt, s.CreatedBy),
		Private: s.Visibility == store.Private, Availability: s.Visibility.String(),
	}
}

// reads tells whether the caller may have a secret's value.
func (a *Access) reads(s *store.Secret) bool {
	if !s.Hidden && s.Visibility != store.Private {
		return true
	}
	return a.admin || s.Tenant == a.tenant && (a.oversees || s.CreatedBy == a.user)
}

// checkSecretChangeable lets only those who could then read a secret hide it.
func (a *Access) checkSecretChangeable(s *store.Secret, hide bool) error {
	if (s.Hidden || hide) && !a.oversees && s.CreatedBy != a.user {
		return fault.New(fault.Forbidden, "only the creator of secret %q, or a manager of its tenant, may hide it or change it while it is hidden", s.Key)
	}
	return a.checkChangeable("secret", s.Key, s.Tenant, s.Visibility)
}
