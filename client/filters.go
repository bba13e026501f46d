package client

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// FilterRule is one condition on a label or an attribute.
type FilterRule struct {
	// Type is "label" or "attribute".
	Type string `json:"type"`
	Key  string `json:"key"`
	// Operator is any_of or not_any_of; for a label also is_not, is_null or is_not_null; and for an attribute
	// contains, not_contains, starts_with, ends_with or is_not_empty.
	Operator string   `json:"operator"`
	Values   []string `json:"values"`
}

// Filtered is what a filter selects.
type Filtered string

// Each of these has filters of its own.
const (
	FilteredBlueprints  Filtered = "blueprints"
	FilteredDeployments Filtered = "deployments"
)

// Filter is a set of rules with a name. It keeps what meets them all.
type Filter struct {
	ID    string       `json:"id"`
	Rules []FilterRule `json:"value"`
	// LabelRules and AttributeRules are Rules by their types.
	LabelRules     []FilterRule `json:"labels_filter_rules"`
	AttributeRules []FilterRule `json:"attrs_filter_rules"`
	UpdatedAt      Time         `json:"updated_at"`
	Origin
}

// FilterChange makes or changes a filter. It leaves as it is whatever is zero in it.
type FilterChange struct {
	Rules      []FilterRule `json:"filter_rules,omitzero"`
	Visibility string       `json:"visibility,omitempty"`
}

// CreateFilter stores a filter.
func (c *Client) CreateFilter(ctx context.Context, of Filtered, id string, f FilterChange) (*Filter, error) {
	return submit[Filter](ctx, c, http.MethodPut, route("filters", string(of), id), f)
}

// ChangeFilter changes a filter.
func (c *Client) ChangeFilter(ctx context.Context, of Filtered, id string, f FilterChange) (*Filter, error) {
	return submit[Filter](ctx, c, http.MethodPatch, route("filters", string(of), id), f)
}

// Filter returns one filter.
func (c *Client) Filter(ctx context.Context, of Filtered, id string) (*Filter, error) {
	return get[Filter](ctx, c, route("filters", string(of), id), nil)
}

// Filters lists filters.
func (c *Client) Filters(ctx context.Context, of Filtered, query url.Values) (*List[Filter], error) {
	return get[List[Filter]](ctx, c, route("filters", string(of)), query)
}

// DeleteFilter removes a filter.
func (c *Client) DeleteFilter(ctx context.Context, of Filtered, id string) error {
	return c.remove(ctx, route("filters", string(of), id), false)
}

// SearchBlueprints is Blueprints of those that meet some rules.
func (c *Client) SearchBlueprints(ctx context.Context, query url.Values, rules []FilterRule) (*List[Blueprint], error) {
	return search[Blueprint](ctx, c, FilteredBlueprints, query, rules)
}

// SearchDeployments is Deployments of those that meet some rules.
func (c *Client) SearchDeployments(
	ctx context.Context, query url.Values, rules []FilterRule,
) (*List[Deployment], error) {
	return search[Deployment](ctx, c, FilteredDeployments, query, rules)
}

func search[T any](
	ctx context.Context, c *Client, of Filtered, query url.Values, rules []FilterRule,
) (*List[T], error) {
	data, err := json.Marshal(FilterChange{Rules: rules})
	if err != nil {
		return nil, err
	}
	return receive[List[T]](ctx, c, request{
		method: http.MethodPost, path: route("searches", string(of)), query: query, body: bytes.NewReader(data),
	})
}
