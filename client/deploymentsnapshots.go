package client

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// DeploymentSnapshot is a revision of a template's deployment, with copies of its servers' and volumes' data.
// The workflows snapshot and delete_snapshot make and delete one.
type DeploymentSnapshot struct {
	// ID is that of the execution which has made it.
	ID         string `json:"id"`
	Name       string `json:"name"`
	Deployment string `json:"deployment_id"`
	Revision   int    `json:"revision"`
	// Status is "in_progress", "complete" or "failed".
	Status    string `json:"status"`
	Reason    string `json:"reason"`
	CreatedAt Time   `json:"created_at"`
	// Copies has, by node, the copy's id under a name such as backup_id.
	Copies map[string]map[string]string `json:"copies"`
}

// DeploymentSnapshots is those of one deployment, oldest first.
type DeploymentSnapshots struct {
	Items []DeploymentSnapshot `json:"items"`
}

// NewRestore asks for a deployment to be returned to a snapshot. The other fields are as in NewUpdate.
type NewRestore struct {
	Snapshot string `json:"snapshot_id"`
	Preview  Flag   `json:"preview,omitempty"`
	Digest   string `json:"digest,omitempty"`
	Patience
}

// DeploymentSnapshots lists those of a deployment.
func (c *Client) DeploymentSnapshots(ctx context.Context, deployment string) (*DeploymentSnapshots, error) {
	return get[DeploymentSnapshots](ctx, c, route("deployments", deployment, "snapshots"), nil)
}

// RestoreDeployment starts the update that returns it to a snapshot, and returns at once.
func (c *Client) RestoreDeployment(ctx context.Context, deployment string, restore NewRestore) (*Update, error) {
	return submit[Update](ctx, c, http.MethodPost, route("deployments", deployment, "restore"), restore)
}

// ExportDeployment returns a template's deployment as Heat's adopt takes it, with its secrets in clear.
func (c *Client) ExportDeployment(ctx context.Context, deployment string) (*value.Map, error) {
	return get[value.Map](ctx, c, route("deployments", deployment, "export"), nil)
}
