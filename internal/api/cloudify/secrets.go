package cloudify

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func (s *server) addSecrets() {
	routeChange(s, auth.Author, "PUT /secrets/{id}", http.StatusOK, (*manager.Access).CreateSecret)
	routeChange(s, auth.Author, "PATCH /secrets/{id}", http.StatusOK, (*manager.Access).UpdateSecret)
	routeChange(s, auth.Author, "PATCH /secrets/{id}/set-visibility", http.StatusOK, (*manager.Access).UpdateSecret)
	routeGet(s, auth.View, "/secrets/{id}", (*manager.Access).Secret)
	s.auditReads("/secrets/{id}")
	routeIndexed(s, auth.View, "/secrets", store.SecretFields, (*manager.Access).Secrets)
	routeDelete(s, auth.Author, "/secrets/{id}", (*manager.Access).DeleteSecret)
	route(s, auth.Administer, "POST /secrets/share/import", http.StatusOK, s.importSecrets)
}

// exportedSecret is an entry of the file that "cfy secrets export" writes.
type exportedSecret struct {
	client.SecretValue
	Key       string      `json:"key"`
	Tenant    string      `json:"tenant_name"`
	Encrypted client.Flag `json:"encrypted"`
}

type secretsImport struct {
	Secrets  []exportedSecret  `json:"secrets_list"`
	Tenants  map[string]string `json:"tenant_map"`
	Override client.Flag       `json:"override_collisions"`
}

type importedSecrets struct {
	// Colliding has, by tenant, the keys that were there already.
	Colliding map[string][]string `json:"colliding_secrets"`
	// Errors tells, by position, why a secret was not stored.
	Errors map[string]map[string]string `json:"secrets_errors"`
}

func (s *server) importSecrets(ctx context.Context, c caller, in *bodyOnly[secretsImport]) (importedSecrets, error) {
	done := importedSecrets{map[string][]string{}, map[string]map[string]string{}}
	if slices.ContainsFunc(in.Body.Secrets, func(secret exportedSecret) bool { return bool(secret.Encrypted) }) {
		return done, fault.New(fault.Invalid, "encrypted exports are not supported: export with --non-encrypted")
	}
	c.note("%d secrets", len(in.Body.Secrets))
	for i, secret := range in.Body.Secrets {
		tenant, err := s.Auth.Authorize(ctx, c.who, cmp.Or(in.Body.Tenants[secret.Tenant], secret.Tenant), auth.Author)
		if secret.UpdateIfExists = false; err == nil {
			access := s.Manager.For(tenant, c.who.User)
			if _, err = access.CreateSecret(ctx, secret.Key, secret.SecretValue); fault.Conflict.Is(err) {
				done.Colliding[tenant], err = append(done.Colliding[tenant], secret.Key), nil
				if secret.UpdateIfExists = true; in.Body.Override {
					_, err = access.CreateSecret(ctx, secret.Key, secret.SecretValue)
				}
			}
		}
		if refusal, refused := errors.AsType[*fault.Error](err); refused {
			done.Errors[strconv.Itoa(i)] = map[string]string{secret.Key: refusal.Message}
		} else if err != nil {
			return done, err
		}
	}
	return done, nil
}
