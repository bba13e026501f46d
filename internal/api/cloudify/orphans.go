package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addOrphans(r *router, orphans *manager.Orphans) {
	addListing(r, auth.Administer, "/orphans", func(ctx context.Context, c caller) (client.List[client.Orphan], error) {
		found, warnings, err := orphans.List(ctx, c.principal)
		if err != nil {
			return client.List[client.Orphan]{}, err
		}
		page, err := selectPage(describeAll(found, describeOrphan), c.query)
		page.Metadata.Warnings = warnings
		return page, err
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
