package cloudify

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// addLabels lists the keys and the values in use, and lets the listings of a noun take _label=KEY:VALUE.
func addLabels[Record any](
	r *router, noun string, find func(context.Context, []auth.Principal, store.Query) ([]Record, int, error),
	held func(Record) manager.Labels,
) {
	for _, prefix := range []string{"GET /", "GET /summary/", "POST /searches/"} {
		r.takes(prefix+noun, "_label")
	}
	list := func(ctx context.Context, c caller, pick func(manager.Labels) []string) (client.List[string], error) {
		principals, err := c.principals(ctx)
		if err != nil {
			return client.List[string]{}, err
		}
		records, _, err := find(ctx, principals, store.Query{Size: store.All})
		if err != nil {
			return client.List[string]{}, err
		}
		var texts []string
		for _, record := range records {
			texts = append(texts, pick(held(record))...)
		}
		return pageOfTexts(texts, c.query)
	}
	route(r, auth.View, "GET /labels/"+noun, http.StatusOK,
		func(ctx context.Context, c caller, in *labelKeysQuery) (client.List[string], error) {
			if in.Reserved {
				return pageOfTexts(manager.ReservedLabels(), c.query)
			}
			return list(ctx, c, func(l manager.Labels) []string { return slices.Collect(maps.Keys(l)) })
		})
	route(r, auth.View, "GET /labels/"+noun+"/{id}", http.StatusOK,
		func(ctx context.Context, c caller, in *byID) (client.List[string], error) {
			return list(ctx, c, func(l manager.Labels) []string { return l[strings.ToLower(in.ID)] })
		})
}

type labelKeysQuery struct {
	Reserved bool `query:"_reserved"`
}

// pageOfTexts has each once, in order.
func pageOfTexts(texts []string, query url.Values) (client.List[string], error) {
	type item struct {
		Text string `json:"id"`
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(texts)))
	page, err := selectPage(describeAll(distinct, func(text string) item { return item{text} }), query)
	return newList(describeAll(page.Items, func(i item) string { return i.Text }), page.Metadata.Pagination), err
}

func labelsOf(listed []client.Label) manager.Labels {
	labels := manager.Labels{}
	for _, label := range listed {
		labels.Add(label.Key, label.Value)
	}
	return labels
}
