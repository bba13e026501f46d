package manager

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/workflow/store"
)

// CreateSecret stores a secret.
func (a *Access) CreateSecret(ctx context.Context, key string, v client.SecretValue) (client.Secret, error) {
	if err := checkID("secret", key); err != nil {
		return client.Secret{}, err
	}
	if v.Value == "" {
		return client.Secret{}, fault.New(client.BadParameters, "the value of secret %q is empty", key)
	}
	return a.setSecret(ctx, v, func(tx *store.Tx) (*store.Secret, error) {
		secret, err := optional(tx.Secret(a.tenant, key))
		switch {
		case secret == nil:
			secret = &store.Secret{Tenant: a.tenant, Key: key, CreatedAt: time.Now(), CreatedBy: a.user}
		case !bool(v.UpdateIfExists):
			err = fault.New(client.Conflict, "secret %q exists already: update it instead", key)
		}
		return secret, err
	})
}

// UpdateSecret changes a secret. An empty value leaves the value as it is.
func (a *Access) UpdateSecret(ctx context.Context, key string, v client.SecretValue) (client.Secret, error) {
	return a.setSecret(ctx, v, func(tx *store.Tx) (*store.Secret, error) { return tx.Secret(a.tenant, key) })
}

func (a *Access) setSecret(ctx context.Context, v client.SecretValue, find func(*store.Tx) (*store.Secret, error)) (set client.Secret, err error) {
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		secret, err := find(tx)
		if err != nil {
			return err
		}
		if v.Value != "" {
			secret.Value = v.Value
		}
		if v.Hidden != nil {
			secret.Hidden = bool(*v.Hidden)
		}
		secret.UpdatedAt = time.Now()
		tx.PutSecret(secret)
		set = a.describeSecret(secret)
		return nil
	})
	return set, err
}

// Secret returns a secret with its value.
func (a *Access) Secret(ctx context.Context, key string) (client.Secret, error) {
	secret, err := store.Read(ctx, a.store, func(v *store.View) (*store.Secret, error) { return v.Secret(a.tenant, key) })
	if err != nil {
		return client.Secret{}, err
	}
	described := a.describeSecret(secret)
	described.Value = secret.Value
	return described, nil
}

// Secrets lists the secrets without their values.
func (a *Access) Secrets(ctx context.Context) ([]client.Secret, error) {
	secrets, err := store.Read(ctx, a.store, func(v *store.View) ([]*store.Secret, error) { return v.Secrets(a.tenant) })
	return mapSlice(secrets, a.describeSecret), err
}

// DeleteSecret removes a secret.
func (a *Access) DeleteSecret(ctx context.Context, key string) error {
	return a.store.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Secret(a.tenant, key)
		tx.DeleteSecret(a.tenant, key)
		return err
	})
}

func (a *Access) describeSecret(s *store.Secret) client.Secret {
	return client.Secret{Key: s.Key, Hidden: s.Hidden, UpdatedAt: client.Time{Time: s.UpdatedAt}, Origin: a.origin(s.CreatedAt, s.CreatedBy)}
}
