package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

const dependenciesPath = "/deployments/inter-deployment-dependencies"

// Dependency is one reason for which a deployment needs another.
type Dependency struct {
	ID       string `json:"id"`
	Consumer string `json:"source_deployment_id"`
	Provider string `json:"target_deployment_id"`
	// Reason is the id of the instance that needs it, "get_capability", or the words of whoever declared it.
	Reason string `json:"dependency_creator"`
	Origin
}

// DependencyClaim names a dependency to declare or to withdraw.
type DependencyClaim struct {
	Consumer string `json:"source_deployment"`
	Provider string `json:"target_deployment"`
	Reason   string `json:"dependency_creator"`
}

// Dependencies lists dependencies.
func (c *Client) Dependencies(ctx context.Context, query url.Values) (*List[Dependency], error) {
	return get[List[Dependency]](ctx, c, dependenciesPath, query)
}

// DeclareDependency keeps a provider from being uninstalled or deleted while the consumer is there.
func (c *Client) DeclareDependency(ctx context.Context, d DependencyClaim) (*Dependency, error) {
	return submit[Dependency](ctx, c, http.MethodPut, dependenciesPath, d)
}

// WithdrawDependency takes one reason back.
func (c *Client) WithdrawDependency(ctx context.Context, d DependencyClaim) error {
	data, err := json.Marshal(d)
	if err == nil {
		_, err = c.send(ctx, request{method: http.MethodDelete, path: dependenciesPath, body: bytes.NewReader(data)})
	}
	return err
}
