package client

import (
	"context"
	"net/http"
	"net/url"
)

// Secret is a named secret. Only Client.Secret gives its Value, and a
// hidden one only to its creator and those who oversee its tenant.
type Secret struct {
	Key    string `json:"key"`
	Value  string `json:"value"`
	Hidden bool   `json:"is_hidden_value"`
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
	// Hidden is nil to leave that as it is.
	Hidden         *Flag `json:"is_hidden_value,omitempty"`
	UpdateIfExists Flag  `json:"update_if_exists,omitempty"`
	// Visibility is "private", "global", or for a new secret by default "tenant".
	Visibility string `json:"visibility,omitempty"`
	// Provider is refused unless it is "".
	Provider string `json:"provider_name,omitempty"`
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
