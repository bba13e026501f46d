package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
)

// Snapshot takes one of the manager's whole store. The caller closes it.
func (c *Client) Snapshot(ctx context.Context) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodGet, path: "/snapshot"})
}

// StoredSnapshot is one that a manager keeps in its own folder.
type StoredSnapshot struct {
	ID string `json:"id"`
	// Status is "created", or with an Error "failed".
	Status string `json:"status"`
	Error  string `json:"error"`
	Size   int64  `json:"bytes"`
	// Origin has when it was taken. It is of all tenants, and the audit log tells who took it.
	Origin
}

// SnapshotRestore asks a daemon to restore a stored snapshot.
type SnapshotRestore struct {
	// Force replaces a store that is not empty.
	Force Flag `json:"force,omitempty"`
}

// RestoreStatus tells of the last restore. A daemon answers nothing while it restores.
type RestoreStatus struct {
	// Status is "not-running", or with an Error "failed".
	Status     string `json:"status"`
	Error      string `json:"error,omitempty"`
	RestoredAt Time   `json:"restored_at"`
}

// StoreSnapshot has a manager take one and keep it.
func (c *Client) StoreSnapshot(ctx context.Context, id string) (*StoredSnapshot, error) {
	if _, err := submit[Execution](ctx, c, http.MethodPut, route("snapshots", id), struct{}{}); err != nil {
		return nil, err
	}
	return get[StoredSnapshot](ctx, c, route("snapshots", id), nil)
}

// StoredSnapshots lists those that a manager keeps.
func (c *Client) StoredSnapshots(ctx context.Context, query url.Values) (*List[StoredSnapshot], error) {
	return get[List[StoredSnapshot]](ctx, c, "/snapshots", query)
}

// OpenSnapshot returns a stored one. The caller closes it.
func (c *Client) OpenSnapshot(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("snapshots", id, "archive")})
}

// UploadSnapshot has a manager keep one.
func (c *Client) UploadSnapshot(ctx context.Context, id string, content io.Reader) (*StoredSnapshot, error) {
	return receive[StoredSnapshot](ctx, c, request{
		method: http.MethodPut, path: route("snapshots", id, "archive"), contentType: "application/octet-stream",
		body: io.NopCloser(content),
	})
}

// RestoreSnapshot returns once a stored one has been checked. The daemon then stops, restores it and serves again.
func (c *Client) RestoreSnapshot(ctx context.Context, id string, r SnapshotRestore) error {
	_, err := submit[Execution](ctx, c, http.MethodPost, route("snapshots", id, "restore"), r)
	return err
}

// RestoreStatus tells of the last restore.
func (c *Client) RestoreStatus(ctx context.Context) (*RestoreStatus, error) {
	return get[RestoreStatus](ctx, c, "/snapshot-status", nil)
}

// DeleteSnapshot removes a stored one.
func (c *Client) DeleteSnapshot(ctx context.Context, id string) error {
	return c.remove(ctx, route("snapshots", id), false)
}
