package cloudify

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// contentsPage lists what deployments hold. It reads those that the query names,
// or else those that have a share in the page.
func contentsPage[T any](s *server, split func(url.Values) (store.ContentQuery, url.Values),
	named func(*manager.Access, context.Context, []string) ([]T, error), find func(*manager.Access, context.Context, store.ContentQuery) ([]T, int, error),
) func(context.Context, caller) (client.List[T], error) {
	ofNamed := wholePage(s, auth.View, func(ctx context.Context, c caller) ([]T, error) {
		return named(c.Access, ctx, c.query["deployment_id"])
	})
	return func(ctx context.Context, c caller) (page client.List[T], err error) {
		if c.query.Has("deployment_id") {
			return ofNamed(ctx, c)
		}
		paging, badPaging := readPaging(c.query, defaultPageSize)
		accesses, badAccess := s.accesses(ctx, c)
		_, badQuery := selectPage([]T{}, c.query)
		if err := cmp.Or(badPaging, badAccess, badQuery); err != nil {
			return page, err
		}
		q, rest := split(c.query)
		match, _ := matcher[T](rest) // it has been checked
		answered := match == nil && !rest.Has("_sort") && (len(accesses) == 1 || !c.query.Has("_sort"))
		var items []T
		for _, access := range accesses {
			if q.Offset, q.Size = 0, store.All; answered {
				q.Offset, q.Size = max(paging.Offset-paging.Total, 0), paging.Size-len(items)
			}
			more, total, err := find(access, ctx, q)
			if err != nil {
				return page, err
			}
			items, paging.Total = append(items, more...), paging.Total+total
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
	q := store.ContentQuery{Nodes: query["node_id"], IDs: query["id"], ByNode: slices.Equal(query["_sort"], []string{"node_id"})}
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
