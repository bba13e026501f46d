package store

import "time"

// Secret is a tenant's named secret.
type Secret struct {
	Tenant    string    `json:"tenant"`
	Key       string    `json:"key"`
	Value     string    `json:"value"`
	Hidden    bool      `json:"hidden,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	CreatedBy string    `json:"created_by"`
}

// Token lets its holder use the API. Only a digest of its secret part is kept.
type Token struct {
	ID        string    `json:"id"`
	Digest    []byte    `json:"digest"`
	User      string    `json:"user"`
	CreatedAt time.Time `json:"created_at"`
}

var (
	secrets = table[*Secret]{"secrets", "secret"}
	tokens  = table[*Token]{"tokens", "token"}
)

// Secret returns one secret.
func (v *View) Secret(tenant, key string) (*Secret, error) { return secrets.get(v, join(tenant, key)) }

// Secrets returns a tenant's secrets in order of key.
func (v *View) Secrets(tenant string) ([]*Secret, error) { return secrets.list(v, under(tenant)) }

// PutSecret stores s.
func (tx *Tx) PutSecret(s *Secret) { secrets.put(tx, join(s.Tenant, s.Key), s) }

// DeleteSecret removes a secret.
func (tx *Tx) DeleteSecret(tenant, key string) { secrets.delete(tx, join(tenant, key)) }

// Token returns one token.
func (v *View) Token(id string) (*Token, error) { return tokens.get(v, id) }

// PutToken stores t.
func (tx *Tx) PutToken(t *Token) { tokens.put(tx, t.ID, t) }

// DeleteToken revokes a token.
func (tx *Tx) DeleteToken(id string) { tokens.delete(tx, id) }
