package cloudify

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

// pager answers a listing's query.
type pager[T any] func(context.Context, caller) (client.List[T], error)

func queryParameter(name, kind, description string) *huma.Param {
	return &huma.Param{Name: name, In: "query", Description: description, Schema: &huma.Schema{Type: kind}}
}

func addListing[T any](s *router, need auth.Need, path string, page pager[T]) {
	op := s.operation(need, "GET "+path, http.StatusOK)
	op.Description = "The name of any field keeps the items that have one of the values given."
	op.Parameters = []*huma.Param{
		queryParameter("_size", huma.TypeInteger, "the most items on the page"),
		queryParameter("_offset", huma.TypeInteger, "how many items to skip"),
		queryParameter("_sort", huma.TypeString, "a field, after - for the highest first"),
		queryParameter("_search", huma.TypeString, "a part of the id"),
		queryParameter(mentionsParameter, huma.TypeString, "a part of the id, the display name or a label"),
		queryParameter("_range", huma.TypeString, "FIELD,FROM,TO of a time"),
		queryParameter("_include", huma.TypeString, "the fields to show, with commas between"),
	}
	addRoute(s, op, func(ctx context.Context, c caller, _ *struct{}) (client.List[T], error) { return page(ctx, c) })
}

// routeList adds a listing that is read whole, and then filtered, sorted and paged.
func routeList[T any](s *router, need auth.Need, path string, all func(context.Context, caller) ([]T, error)) {
	addListing(s, need, path, wholePage(need, all))
}

func wholePage[T any](need auth.Need, all func(context.Context, caller) ([]T, error)) pager[T] {
	return func(ctx context.Context, c caller) (page client.List[T], err error) {
		principals := []auth.Principal{c.principal}
		if need == auth.View {
			if principals, err = c.principals(ctx); err != nil {
				return page, err
			}
		}
		var items []T
		for _, c.principal = range principals {
			more, err := all(ctx, c)
			if err != nil && (len(principals) == 1 || !errors.Is(err, store.ErrNotFound)) {
				return page, err
			}
			items = append(items, more...)
		}
		return selectPage(items, c.query)
	}
}

// pageAsked returns which page the query asks for, and of whose records.
func (c caller) pageAsked(ctx context.Context) (client.Pagination, []auth.Principal, error) {
	paging, err := readPaging(c.query, defaultPageSize)
	if err != nil {
		return paging, nil, err
	}
	principals, err := c.principals(ctx)
	return paging, principals, err
}

// indexedPage is for a listing that the store's indexes answer. What a query asks beyond
// fields, labels, ids and times of creation is applied to all that those keep.
func indexedPage[Record, T any](
	fields []string, find func(context.Context, []auth.Principal, store.Query) ([]Record, int, error),
	describe func(Record) T,
) pager[T] {
	return func(ctx context.Context, c caller) (page client.List[T], err error) {
		paging, principals, err := c.pageAsked(ctx)
		if err != nil {
			return page, err
		}
		q, rest := splitQuery(c.query, nameField[T](), fields)
		q.Offset, q.Size = paging.Offset, paging.Size
		if len(rest) > 0 {
			if _, err := selectPage([]T{}, rest); err != nil { // which spares a mistyped query the reading
				return page, err
			}
			q.Offset, q.Size = 0, store.All
		}
		records, total, err := find(ctx, principals, q)
		if err != nil {
			return page, err
		}
		items := describeAll(records, describe)
		if len(rest) == 0 {
			paging.Total = total
			return newList(items, paging), nil
		}
		rest.Set("_offset", strconv.Itoa(paging.Offset))
		rest.Set("_size", strconv.Itoa(paging.Size))
		return selectPage(items, rest)
	}
}

// unindexed are the parameters beginning with "_" that may select or order items.
var unindexed = append([]string{"_sort", "_range", "_search_name"}, unsupportedFilters...)

// splitQuery returns what the indexes can answer, and the rest. Id is the field that names an item.
func splitQuery(query url.Values, id string, fields []string) (q store.Query, rest url.Values) {
	rest = url.Values{}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		values := query[name]
		switch {
		case slices.Contains(fields, name):
			q.Where = append(q.Where, store.Filter{Field: name, Values: values})
		case name == id:
			q.IDs = values
		case name == "_search":
			q.Search = values[0]
		case name == mentionsParameter:
			q.Mentions = values[0]
		case name == "_label":
			for _, label := range values {
				key, text, _ := strings.Cut(label, ":")
				q.Where = append(q.Where, store.Filter{
					Field: store.LabelField, Values: []string{strings.ToLower(key) + ":" + text},
				})
			}
		case name == "_sort" && len(values) == 1 &&
			slices.Contains([]string{id, "created_at"}, strings.TrimPrefix(values[0], "-")):
			q.ByID, q.Descending = strings.HasSuffix(values[0], id), strings.HasPrefix(values[0], "-")
		case name == "_range" && len(values) == 1 && readCreated(values[0], &q):
		case name == "_search_name" && values[0] == "":
		case slices.Contains(unindexed, name) || !strings.HasPrefix(name, "_"):
			rest[name] = values
		}
	}
	return q, rest
}

// readCreated tells whether bounds are times of creation, and then sets them in q.
func readCreated(bounds string, q *store.Query) bool {
	parts := strings.Split(bounds, ",")
	if len(parts) != 3 || parts[0] != "created_at" {
		return false
	}
	since, goodSince := readTime(parts[1])
	before, goodBefore := readTime(parts[2])
	if goodSince && goodBefore {
		q.Since, q.Before = since, before
	}
	return goodSince && goodBefore
}

// readTime takes UTC for a time with no zone, and "" for the zero time.
func readTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, text == ""
}
