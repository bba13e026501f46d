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
	"github.com/cfy-go/cfy-go/internal/fernet"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

type secretExports struct{ secrets *manager.Secrets }

// addSecretExports takes a passphrase in a query, as Cloudify's client sends it, and also in a body,
// which no proxy logs.
func addSecretExports(r *router, secrets *manager.Secrets) {
	const path = "/secrets/share/export"
	s := secretExports{secrets}
	route(r, auth.Author, "GET "+path, http.StatusOK,
		func(ctx context.Context, c caller, in *passphraseInQuery) ([]client.ExportedSecret, error) {
			return s.export(ctx, c, in.Passphrase)
		})
	r.auditReads(path)
	route(r, auth.Author, "POST "+path, http.StatusOK,
		func(ctx context.Context, c caller, in *bodyOnly[client.SecretsExport]) ([]client.ExportedSecret, error) {
			return s.export(ctx, c, in.Body.Passphrase)
		})
	for _, method := range []string{"GET ", "POST "} {
		r.takes(method+path, "visibility", "_search", "_all_tenants")
	}
	route(r, auth.Administer, "POST /secrets/share/import", http.StatusOK, s.importAll)
}

type passphraseInQuery struct {
	Passphrase string `query:"_passphrase"`
}

func (s secretExports) export(ctx context.Context, c caller, passphrase string) ([]client.ExportedSecret, error) {
	principals, err := c.principals(ctx)
	if err != nil {
		return nil, err
	}
	q, _ := splitQuery(c.query, "key", store.SecretFields) // the route takes nothing else
	secrets, err := s.secrets.Export(ctx, principals, q)
	c.note("%d secrets, encrypted %t", len(secrets), passphrase != "")
	seal := func(text string) string { return text }
	if passphrase != "" {
		seal = fernet.NewKey(passphrase).Seal
	}
	exported := make([]client.ExportedSecret, len(secrets))
	for i, secret := range secrets {
		exported[i] = client.ExportedSecret{
			Key: secret.Key, Value: seal(secret.Value), Encrypted: passphrase != "",
			Structured: client.Flag(secret.Structured), Schema: secret.Schema, Hidden: new(client.Flag(secret.Hidden)),
			Visibility: string(secret.Visibility), Tenant: secret.Tenant,
		}
	}
	return exported, err
}

// openAll comes before anything is stored, so that a wrong passphrase changes nothing.
func openAll(secrets []client.ExportedSecret, passphrase string) (err error) {
	isSealed := func(secret client.ExportedSecret) bool { return bool(secret.Encrypted) && secret.Provider == "" }
	if !slices.ContainsFunc(secrets, isSealed) {
		return nil
	} else if passphrase == "" {
		return fault.New(fault.Invalid, "the export is encrypted: give its passphrase")
	}
	key := fernet.NewKey(passphrase)
	for i, secret := range secrets {
		if !isSealed(secret) {
			continue
		}
		if secrets[i].Value, err = key.Open(secret.Value); err != nil {
			return fault.New(fault.Invalid, "secret %.300q: %v", secret.Key, err)
		}
	}
	return nil
}

func (s secretExports) importAll(
	ctx context.Context, c caller, in *bodyOnly[client.SecretsImport],
) (client.ImportedSecrets, error) {
	done := client.ImportedSecrets{Colliding: map[string][]string{}, Errors: map[string]map[string]string{}}
	c.note("%d secrets", len(in.Body.Secrets))
	if err := openAll(in.Body.Secrets, in.Body.Passphrase); err != nil {
		return done, err
	}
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

func (s secretExports) create(ctx context.Context, who auth.Principal, e client.ExportedSecret, overwrite bool) error {
	v, err := newSecretOf(secretBody{SecretValue: client.SecretValue{
		Schema: e.Schema, Hidden: e.Hidden, Visibility: e.Visibility, Provider: e.Provider,
	}})
	if err != nil {
		return err
	}
	v.Value, v.Structured, v.Overwrite = e.Value, bool(e.Structured), overwrite
	_, err = s.secrets.Create(ctx, who, e.Key, v)
	return err
}
