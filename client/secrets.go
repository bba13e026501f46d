package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// Secret is a named secret. Only Client.Secret gives its Value, and a
// hidden one only to its creator and those who oversee its tenant.
type Secret struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Hidden bool   `json:"is_hidden_value"`
	// Structured tells that Value is JSON. The API has what that holds in its place.
	Structured bool `json:"-"`
	// Schema is the JSON Schema that each value must fit, if there is one. It comes only with the Value.
	Schema json.RawMessage `json:"schema,omitempty"`
	// Provider is always null. Cloudify's client reads the key.
	Provider  *string `json:"provider_name"`
	UpdatedAt Time    `json:"updated_at"`
	Origin
	// Private and Availability are older names for the Visibility.
	Private      bool   `json:"private_resource"`
	Availability string `json:"resource_availability"`
}

// SecretValue sets a secret.
type SecretValue struct {
	Value string `json:"value"`
	// Structured and Schema are as in Secret.
	Structured bool            `json:"-"`
	Schema     json.RawMessage `json:"schema,omitempty"`
	// Creator names the user who is to own it. That takes a manager of the tenant.
	Creator string `json:"creator,omitempty"`
	// Hidden is nil to leave that as it is.
	Hidden         *Flag `json:"is_hidden_value,omitempty"`
	UpdateIfExists Flag  `json:"update_if_exists,omitempty"`
	// Visibility is "private", "global", or for a new secret by default "tenant".
	Visibility string `json:"visibility,omitempty"`
	// Provider is refused unless it is "".
	Provider string `json:"provider_name,omitempty"`
}

// secretJSON returns the API's form of a secret's value.
func secretJSON(text string, structured bool) json.RawMessage {
	if structured {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // any text has that
	return quoted
}

// ReadSecretValue returns the Value and Structured of a secret whose value the API gives as data.
func ReadSecretValue(data json.RawMessage) (text string, structured bool) {
	if len(data) == 0 || json.Unmarshal(data, &text) == nil {
		return text, false
	}
	return string(data), true
}

type secretFields Secret

type secretOnWire struct {
	*secretFields
	Value json.RawMessage `json:"value"`
}

// MarshalJSON implements json.Marshaler.
func (s Secret) MarshalJSON() ([]byte, error) {
	return json.Marshal(secretOnWire{(*secretFields)(&s), secretJSON(s.Value, s.Structured)})
}

// UnmarshalJSON implements json.Unmarshaler.
func (s *Secret) UnmarshalJSON(data []byte) error {
	wire := secretOnWire{secretFields: (*secretFields)(s)}
	err := json.Unmarshal(data, &wire)
	s.Value, s.Structured = ReadSecretValue(wire.Value)
	return err
}

// MarshalJSON implements json.Marshaler.
func (v SecretValue) MarshalJSON() ([]byte, error) {
	type fields SecretValue
	return json.Marshal(struct {
		fields
		Value json.RawMessage `json:"value"`
	}{fields(v), secretJSON(v.Value, v.Structured)})
}

// CreateSecret stores a secret.
func (c *Client) CreateSecret(ctx context.Context, key string, v SecretValue) (*Secret, error) {
	return submit[Secret](ctx, c, http.MethodPut, route("secrets", key), v)
}

// UpdateSecret changes a secret that exists.
func (c *Client) UpdateSecret(ctx context.Context, key string, v SecretValue) (*Secret, error) {
	return submit[Secret](ctx, c, http.MethodPatch, route("secrets", key), v)
}

// Secret returns a secret with its value.
func (c *Client) Secret(ctx context.Context, key string) (*Secret, error) {
	return get[Secret](ctx, c, route("secrets", key), nil)
}

// Secrets lists secrets without their values.
func (c *Client) Secrets(ctx context.Context, query url.Values) (*List[Secret], error) {
	return get[List[Secret]](ctx, c, "/secrets", query)
}

// DeleteSecret removes a secret that no deployment needs.
func (c *Client) DeleteSecret(ctx context.Context, key string) error {
	return c.remove(ctx, route("secrets", key), false)
}

// ForceDeleteSecret removes a secret, though deployments may need it.
func (c *Client) ForceDeleteSecret(ctx context.Context, key string) error {
	return c.remove(ctx, route("secrets", key), true)
}
