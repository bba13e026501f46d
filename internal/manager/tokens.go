package manager

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/workflow/store"
)

const tokenPrefix = "ctok-"

func digestOf(secret string) []byte {
	digest := sha256.Sum256([]byte(secret))
	return digest[:]
}

// NewAdminToken returns a new token of the administrator, and revokes the last.
func (m *Manager) NewAdminToken(ctx context.Context) (string, error) {
	secret := rand.Text()
	return tokenPrefix + Admin + "-" + secret, m.store.Update(ctx, func(tx *store.Tx) error {
		tx.PutToken(&store.Token{ID: Admin, Digest: digestOf(secret), User: Admin, CreatedAt: time.Now()})
		return nil
	})
}

// Authenticate returns the access that a token gives to a tenant.
func (m *Manager) Authenticate(ctx context.Context, token, tenant string) (*Access, error) {
	id, secret, _ := strings.Cut(strings.TrimPrefix(token, tokenPrefix), "-")
	record, err := optional(store.Read(ctx, m.store, func(v *store.View) (*store.Token, error) { return v.Token(id) }))
	if err != nil {
		return nil, err
	}
	if record == nil || subtle.ConstantTimeCompare(record.Digest, digestOf(secret)) != 1 {
		return nil, fault.New(client.Unauthorized, "the token is missing or wrong: the administrator's is admin.token in the daemon's data folder")
	}
	return m.Enter(tenant, record.User)
}

// Enter returns a known user's access to a tenant, which is "" for the default one.
func (m *Manager) Enter(tenant, user string) (*Access, error) {
	if tenant != "" && tenant != DefaultTenant {
		return nil, fault.New(client.Forbidden, "there is no tenant %q", tenant)
	}
	return m.As(DefaultTenant, user), nil
}
