package cloudify

import (
	"encoding/json"
	"net/http"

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
	page := indexedPage(store.SecretFields, secrets.Find, describeSecret)
	addListing(r, auth.View, "/secrets", page)
	addSearch(r, "/secrets", unlabelled(page))
	routeDelete(r, auth.Author, one, secrets.Delete)
	addSecretExports(r, secrets)
}

// secretBody is a client.SecretValue, whose value may be of any type.
type secretBody struct {
	client.SecretValue
	Value json.RawMessage `json:"value"`
}

func secretValueOf(v secretBody) (manager.SecretValue, error) {
	if v.Provider != "" {
		return manager.SecretValue{}, fault.New(fault.Invalid, "provider_name is not supported: %s", noProviders)
	}
	set := manager.SecretValue{
		Hidden: (*bool)(v.Hidden), Visibility: store.Visibility(v.Visibility), Overwrite: bool(v.UpdateIfExists),
		Owner: v.Creator,
	}
	set.Value, set.Structured = client.ReadSecretValue(v.Value)
	if len(v.Schema) > 0 && !span(v.Schema).isEmpty() {
		set.Schema = v.Schema
	}
	return set, nil
}

const noProviders = `secrets are kept in the manager's store, encrypted: copy each there with "secrets create"`

func newSecretOf(v secretBody) (manager.SecretValue, error) {
	if v.Visibility == string(store.Shared) { // Cloudify's client sends this when it is given none
		v.Visibility = ""
	}
	return secretValueOf(v)
}

func describeSecret(s manager.Secret) client.Secret {
	return client.Secret{
		Key: s.Key, Value: s.Value, Hidden: s.Hidden, UpdatedAt: timeOf(s.UpdatedAt), Origin: describeOrigin(s.Origin),
		Structured: s.Structured, Schema: s.Schema,
		Private: s.Visibility == store.Private, Availability: string(s.Visibility),
	}
}
