package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// ExportedSecret is an entry of an export, in the form that Cloudify reads and writes too.
type ExportedSecret struct {
	Key string `json:"key"`
	// Value is sealed under the passphrase if Encrypted, and is JSON if Structured.
	Value      string          `json:"value"`
	Encrypted  Flag            `json:"encrypted"`
	Structured Flag            `json:"structured,omitempty"`
	Schema     json.RawMessage `json:"schema,omitempty"`
	Hidden     *Flag           `json:"is_hidden_value"`
	Visibility string          `json:"visibility"`
	Tenant     string          `json:"tenant_name"`
	// Provider names the service in which Cloudify kept the value. Such a secret cannot be imported.
	Provider string `json:"provider,omitempty"`
}

// SecretsExport asks for the secrets whose values the caller may read.
type SecretsExport struct {
	// Passphrase is "" to have them in clear.
	Passphrase string `json:"passphrase,omitempty"`
}

// SecretsImport stores an export's secrets.
type SecretsImport struct {
	Secrets    []ExportedSecret `json:"secrets_list"`
	Passphrase string           `json:"passphrase,omitempty"`
	// Tenants has the tenant here for each of the export's that is to have another name.
	Tenants map[string]string `json:"tenant_map,omitempty"`
	// Override replaces the secrets that are there already.
	Override Flag `json:"override_collisions,omitempty"`
}

// ImportedSecrets tells what did not simply arrive.
type ImportedSecrets struct {
	// Colliding has, by tenant, the keys that were there already.
	Colliding map[string][]string `json:"colliding_secrets"`
	// Errors tells, by position and key, why a secret was not stored.
	Errors map[string]map[string]string `json:"secrets_errors"`
}

// ExportSecrets returns secrets with their values. The query takes visibility, _search and _all_tenants.
func (c *Client) ExportSecrets(ctx context.Context, query url.Values, e SecretsExport) ([]ExportedSecret, error) {
	exported, err := submit[[]ExportedSecret](ctx, c, http.MethodPost, "/secrets/share/export?"+query.Encode(), e)
	if err != nil {
		return nil, err
	}
	return *exported, nil
}

// ImportSecrets takes an administrator.
func (c *Client) ImportSecrets(ctx context.Context, i SecretsImport) (*ImportedSecrets, error) {
	return submit[ImportedSecrets](ctx, c, http.MethodPost, "/secrets/share/import", i)
}
