package manager

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// gather lists what the named deployments hold.
func gather[T any](
	ctx context.Context, s records, who auth.Principal, ids []string, list func(*workflow.Deployment) []T,
) (items []T, err error) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		d, err := s.open(ctx, who, id)
		if err != nil {
			return nil, err
		}
		items = append(items, list(d)...)
	}
	return items, nil
}

func locate[T any](
	ctx context.Context, s records, who auth.Principal, q store.ContentQuery,
	search func(*store.View, store.ContentQuery) ([]T, int, error),
) (found []T, total int, err error) {
	q.Scope = who.Scope()
	err = s.store.View(ctx, func(v *store.View) (err error) {
		found, total, err = search(v, q)
		return err
	})
	return found, total, err
}

// gatherPage reads only the deployments that have a share in a page.
func gatherPage[T any](ctx context.Context, s records, who auth.Principal, q store.ContentQuery,
	divide func(*store.View, store.ContentQuery) ([]store.Share, int, error), list func(*workflow.Deployment) []T,
) (page []T, total int, err error) {
	shares, total, err := locate(ctx, s, who, q, divide)
	for i := 0; i < len(shares) && err == nil; i++ {
		var d *workflow.Deployment
		d, err = optional(s.open(ctx, who, shares[i].Deployment))
		if d != nil && err == nil { // it may have been deleted or scaled meanwhile
			items := list(d)
			items = items[min(shares[i].Offset, len(items)):]
			page = append(page, items[:min(shares[i].Size, len(items))]...)
		}
	}
	return page, total, err
}
