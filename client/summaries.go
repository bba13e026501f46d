package client

import (
	"context"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Summary counts "blueprints", "deployments", "executions", "execution_schedules", "nodes" or "node_instances" by
// the query's _target_field. Each item has that field's value under its name, and a count under the noun. With a
// _sub_field it has more such items under "by FIELD".
func (c *Client) Summary(ctx context.Context, noun string, query url.Values) (*List[value.Map], error) {
	return get[List[value.Map]](ctx, c, route("summary", noun), query)
}
