package client

import (
	"context"
	"io"
	"net/http"
)

// Snapshot takes one of the manager's whole store. The caller closes it.
func (c *Client) Snapshot(ctx context.Context) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodGet, path: "/snapshot"})
}
