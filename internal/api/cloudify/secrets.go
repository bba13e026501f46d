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

func addSecrets(r *router, secrets *manager.Secrets) {
	const one = "/secrets/{id}"
	routeChange(r, auth.Author, "PUT "+one, http.StatusOK, newSecretOf, secrets.Create, describeSecret)
	for _, pattern := range []string{"PATCH " + one, "PATCH " + one + "/set-visibility"} {
		routeChange(r, auth.Author, pattern, http.StatusOK, secretValueOf, secrets.Change, describeSecret)
	}
	routeGet(r, auth.View, one, secrets.Get, describeSecret)
	r.auditReads(one)
	addListing(r, auth.View, "/secrets", indexedPage(store.SecretFields, secrets.Find, describeSecret))
	routeDelete(r, auth.Author, one, secrets.Delete)
	route(r, auth.Administer, "POST /secrets/share/import", http.StatusOK, secretsImporter{secrets}.importAll)
}

func secretValueOf(v client.SecretValue) (manager.SecretValue, error) {
	if v.Provider != "" {
		return manager.SecretValue{},
			fault.New(fault.Invalid, "provider_name is not supported: secrets are kept in the manager's store")
	}
	return manager.SecretValue{
		Value: v.Value, Hidden: (*bool)(v.Hidden), Visibility: store.Visibility(v.Visibility),
		Overwrite: bool(v.UpdateIfExists),
	}, nil
}

func newSecretOf(v client.SecretValue) (manager.SecretValue, error) {
	if v.Visibility == string(store.Shared) { // Cloudify's client sends this when it is given none
		v.Visibility = ""
	}
	return secretValueOf(v)
}

func describeSecret(s manager.Secret) client.Secret {
	return client.Secret{
		Key: s.Key, Value: s.Value, Hidden: s.Hidden, UpdatedAt: timeOf(s.UpdatedAt), Origin: describeOrigin(s.Origin),
		Private: s.Visibility == store.Private, Availability: string(s.Visibility),
	}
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

type secretsImporter struct{ secrets *manager.Secrets }

func (s secretsImporter) importAll(
	ctx context.Context, c caller, in *bodyOnly[secretsImport],
) (importedSecrets, error) {
	done := importedSecrets{map[string][]string{}, map[string]map[string]string{}}
	if slices.ContainsFunc(in.Body.Secrets, func(secret exportedSecret) bool { return bool(secret.Encrypted) }) {
		return done, fault.New(fault.Invalid, "encrypted exports are not supported: export with --non-encrypted")
	}
	c.note("%d secrets", len(in.Body.Secrets))
	for i, secret := range in.Body.Secrets {
		who, err := c.tenants.Authorize(ctx, c.who, cmp.Or(in.Body.Tenants[secret.Tenant], secret.Tenant), auth.Author)
		if err == nil {
			err = s.create(ctx, who, secret, false)
		}
		if fault.Conflict.Is(err) {
			done.Colliding[who.Tenant] = append(done.Colliding[who.Tenant], secret.Key)
			if !in.Body.Override {
				continue
			}
			err = s.create(ctx, who, secret, true)
		}
		if refusal, refused := errors.AsType[*fault.Error](err); refused {
			done.Errors[strconv.Itoa(i)] = map[string]string{secret.Key: refusal.Message}
		} else if err != nil {
			return done, err
		}
	}
	return done, nil
}

func (s secretsImporter) create(ctx context.Context, who auth.Principal, secret exportedSecret, overwrite bool) error {
	v, err := newSecretOf(secret.SecretValue)
	if err != nil {
		return err
	}
	v.Overwrite = overwrite
	_, err = s.secrets.Create(ctx, who, secret.Key, v)
	return err
}
