package cloudify

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

// contents is a service that lists what deployments hold.
type contents[Record any] interface {
	List(ctx context.Context, who auth.Principal, deployments []string) ([]Record, error)
	Find(ctx context.Context, who auth.Principal, q store.ContentQuery) ([]Record, int, error)
}

// contentsPage reads the deployments that the query names, or else those that have a share in the page.
func contentsPage[Record, T any](
	service contents[Record], split func(url.Values) (store.ContentQuery, url.Values), describe func(Record) T,
) pager[T] {
	ofNamed := wholePage(auth.View, func(ctx context.Context, c caller) ([]T, error) {
		records, err := service.List(ctx, c.principal, c.query["deployment_id"])
		return describeAll(records, describe), err
	})
	return func(ctx context.Context, c caller) (page client.List[T], err error) {
		if c.query.Has("deployment_id") {
			return ofNamed(ctx, c)
		}
		paging, principals, err := c.pageAsked(ctx)
		if err != nil {
			return page, err
		}
		if _, err := selectPage([]T{}, c.query); err != nil {
			return page, err
		}
		q, rest := split(c.query)
		match, _ := matcher[T](rest) // it has been checked
		answered := match == nil && !rest.Has("_sort") && (len(principals) == 1 || !c.query.Has("_sort"))
		var items []T
		for _, who := range principals {
			q.Offset, q.Size = 0, store.All
			if answered {
				q.Offset, q.Size = max(paging.Offset-paging.Total, 0), paging.Size-len(items)
			}
			more, total, err := service.Find(ctx, who, q)
			if err != nil {
				return page, err
			}
			items = append(items, describeAll(more, describe)...)
			paging.Total += total
		}
		if answered {
			return newList(items, paging), nil
		}
		return selectPage(items, c.query)
	}
}

// splitNodeQuery returns what the indexes can answer, and the rest.
func splitNodeQuery(query url.Values) (q store.ContentQuery, rest url.Values) {
	rest = maps.Clone(query)
	if slices.Equal(query["_sort"], []string{"deployment_id"}) {
		rest.Del("_sort")
	}
	return q, rest
}

// splitInstanceQuery is as splitNodeQuery.
func splitInstanceQuery(query url.Values) (store.ContentQuery, url.Values) {
	q := store.ContentQuery{
		Nodes: query["node_id"], IDs: query["id"], ByNode: slices.Equal(query["_sort"], []string{"node_id"}),
	}
	if len(q.Nodes)+len(q.IDs) == 0 && (!q.ByNode || query.Has("state")) {
		_, rest := splitNodeQuery(query)
		rest.Del("state")
		return store.ContentQuery{States: query["state"]}, rest
	}
	rest := maps.Clone(query)
	rest.Del("node_id")
	rest.Del("id")
	if q.ByNode {
		rest.Del("_sort")
	}
	return q, rest
}
