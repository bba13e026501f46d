package store

import (
	"encoding/json"
	"time"
)

// Secret is a tenant's named secret.
type Secret struct {
	Tenant     string     `json:"tenant"`
	Key        string     `json:"key"`
	Value      string     `json:"value"`
	Hidden     bool       `json:"hidden,omitempty"`
	CreatedAt  time.Time  `json:"created_at"`
	UpdatedAt  time.Time  `json:"updated_at"`
	CreatedBy  string     `json:"created_by"`
	Visibility Visibility `json:"visibility,omitempty"`
	// MadeBy is the UID of the deployment that stored it, if one did. Left tells that
	// this has deleted it since, and that it is kept only for others that need it.
	MadeBy string `json:"made_by,omitempty"`
	Left   bool   `json:"left,omitempty"`
	// Structured tells that Value is JSON, and stands for what that holds. Schema is what each value must fit.
	Structured bool            `json:"structured,omitempty"`
	Schema     json.RawMessage `json:"schema,omitempty"`
}

var secrets = indexed[Secret]{table[*Secret]{"secrets", "secret"}, secretProfile, inTenant}

// Get returns a tenant's secret, or else the global one of that key.
func (in SecretView) Get(tenant, key string) (*Secret, error) {
	return visible(in.v, secrets.name, secrets.table, tenant, key)
}

// List returns a tenant's secrets in order of key, and then others' global ones.
func (in SecretView) List(tenant string) ([]*Secret, error) {
	return listVisible(in.v, secrets.table, tenant)
}

// Put stores s.
func (in SecretTx) Put(s *Secret) {
	secrets.set(in.tx, join(s.Tenant, s.Key), s)
	in.tx.publish(secrets.name, s.Tenant, s.Key, s.Visibility)
}

// Delete removes a secret.
func (in SecretTx) Delete(tenant, key string) {
	secrets.set(in.tx, join(tenant, key), nil)
	in.tx.publish(secrets.name, tenant, key, Shared)
}
