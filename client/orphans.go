package client

import (
	"context"
	"net/http"
	"net/url"
)

// Orphan is a cloud resource that carries a manager's mark and belongs to no instance.
type Orphan struct {
	ID    string `json:"id"`
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Place string `json:"place"`
	Mark  string `json:"mark"`
	// Data, if set, names what is lost with it, and Uses the ids of what it cannot do without.
	Data string   `json:"data,omitempty"`
	Uses []string `json:"uses,omitempty"`
}

// OrphanDeletion names the orphans to delete.
type OrphanDeletion struct {
	IDs []string `json:"ids"`
}

// DeletedOrphans lists the orphans that were deleted.
type DeletedOrphans struct {
	Items []Orphan `json:"items"`
}

// Orphans asks the clouds that the manager knows for its orphans.
func (c *Client) Orphans(ctx context.Context) (*List[Orphan], error) {
	return get[List[Orphan]](ctx, c, "/orphans", url.Values{"_get_all_results": {"true"}})
}

// DeleteOrphans returns them once they are gone.
func (c *Client) DeleteOrphans(ctx context.Context, ids []string) ([]Orphan, error) {
	deleted, err := submit[DeletedOrphans](ctx, c, http.MethodPost, "/orphans/delete", OrphanDeletion{ids})
	if err != nil {
		return nil, err
	}
	return deleted.Items, nil
}
