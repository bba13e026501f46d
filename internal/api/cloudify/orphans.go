package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addOrphans(r *router, orphans *manager.Orphans) {
	routeList(r, auth.Administer, "/orphans", func(ctx context.Context, c caller) ([]client.Orphan, error) {
		found, err := orphans.List(ctx, c.principal)
		return describeAll(found, describeOrphan), err
	})
	route(r, auth.Administer, "POST /orphans/delete", http.StatusOK,
		func(ctx context.Context, c caller, in *bodyOnly[client.OrphanDeletion]) (client.DeletedOrphans, error) {
			deleted, err := orphans.Delete(ctx, c.principal, in.Body.IDs)
			return client.DeletedOrphans{Items: describeAll(deleted, describeOrphan)}, err
		})
}

func describeOrphan(o manager.Orphan) client.Orphan {
	return client.Orphan{ID: o.ID, Kind: o.Kind, Name: o.Name, Place: o.Place, Mark: o.Mark, Data: o.Data, Uses: o.Uses}
}
