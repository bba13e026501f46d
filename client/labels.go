package client

import "context"

// LabelKeys lists the keys that the labels of "blueprints" or of "deployments" have.
func (c *Client) LabelKeys(ctx context.Context, noun string) (*List[string], error) {
	return get[List[string]](ctx, c, route("labels", noun), nil)
}

// LabelValues lists the values that one of those keys has.
func (c *Client) LabelValues(ctx context.Context, noun, key string) (*List[string], error) {
	return get[List[string]](ctx, c, route("labels", noun, key), nil)
}
