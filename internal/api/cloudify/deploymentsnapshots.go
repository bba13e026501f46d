package cloudify

import (
	"net/http"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addDeploymentSnapshots(r *router, snapshots *manager.Snapshots) {
	routeGet(r, auth.View, "/deployments/{id}/snapshots", snapshots.List, describeSnapshots)
	routeChange(r, auth.Operate, "POST /deployments/{id}/restore", http.StatusOK, restoreOf, snapshots.Restore,
		describeUpdate)
}

func addExports(r *router, exports *manager.Exports) {
	const path = "/deployments/{id}/export"
	routeGet(r, auth.Author, path, exports.Get, func(exported value.Map) value.Map { return exported })
	r.auditReads(path)
}

func restoreOf(asked client.NewRestore) (manager.Restore, error) {
	return manager.Restore{
		Snapshot: asked.Snapshot, Preview: bool(asked.Preview), Digest: asked.Digest,
		Patience: manager.Patience(asked.Patience),
	}, nil
}

func describeSnapshots(snapshots []manager.Snapshot) client.DeploymentSnapshots {
	items := make([]client.DeploymentSnapshot, len(snapshots))
	for i, s := range snapshots {
		items[i] = client.DeploymentSnapshot{
			ID: s.ID, Name: s.Name, Deployment: s.Deployment, Revision: s.Revision, Status: strings.ToLower(string(s.Phase)),
			Reason: s.Reason, CreatedAt: timeOf(s.CreatedAt), Copies: map[string]map[string]string{},
		}
		for _, copied := range s.Copies {
			items[i].Copies[string(copied.Node)] = copied.IDs
		}
	}
	return client.DeploymentSnapshots{Items: items}
}
