package cloudify

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// tally has a field's value under the field's name, and a count under the noun.
type tally map[string]any

// counter counts by some fields from the indexes.
type counter struct {
	fields []string
	count  func(context.Context, []auth.Principal, store.Query, []string) ([]store.Tally, error)
}

// addSummary counts a listing's items by _target_field, and within that by _sub_field.
func addSummary[T any](s *router, noun string, page pager[T], indexes counter) {
	s.takes("GET /summary/"+noun, "_target_field", "_sub_field")
	route(s, auth.View, "GET /summary/"+noun, http.StatusOK,
		func(ctx context.Context, c caller, _ *struct{}) (none client.List[tally], _ error) {
			names := slices.Concat(c.query["_target_field"], c.query["_sub_field"])
			if len(c.query["_target_field"]) != 1 || len(names) > 2 {
				return none, fault.New(fault.Invalid, "give one _target_field, and at most one _sub_field")
			}
			for _, name := range names {
				if _, err := lookUp[T](name); err != nil {
					return none, err
				}
			}
			paging, err := readPaging(c.query, defaultPageSize)
			if err != nil {
				return none, err
			}
			counted, err := countIndexed(ctx, c, indexes, names)
			tallies := nameTallies(counted, noun, names)
			if tallies == nil && err == nil {
				c.query.Del("_size")
				c.query.Del("_offset")
				c.query.Set("_get_all_results", "true")
				var all client.List[T]
				all, err = page(ctx, c)
				tallies = tallyBy(all.Items, noun, names)
			}
			paging.Total = len(tallies)
			tallies = tallies[min(paging.Offset, len(tallies)):]
			return newList(tallies[:min(paging.Size, len(tallies))], paging), err
		})
}

// countIndexed returns nil if the records must be read.
func countIndexed(ctx context.Context, c caller, indexes counter, names []string) ([]store.Tally, error) {
	q, rest := splitQuery(c.query, "id", indexes.fields)
	lacksIndex := func(name string) bool { return !slices.Contains(indexes.fields, name) }
	if len(rest) > 0 || slices.ContainsFunc(names, lacksIndex) {
		return nil, nil
	}
	principals, err := c.principals(ctx)
	if err != nil {
		return nil, err
	}
	return indexes.count(ctx, principals, q, names)
}

func nameTallies(counted []store.Tally, noun string, names []string) (tallies []tally) {
	for _, one := range counted {
		t := tally{names[0]: one.Value, noun: one.Count}
		if len(names) > 1 {
			t["by "+names[1]] = nameTallies(one.Within, noun, names[1:])
		}
		tallies = append(tallies, t)
	}
	return tallies
}

func tallyBy[T any](items []T, noun string, names []string) (tallies []tally) {
	f, _ := lookUp[T](names[0]) // the caller has checked it
	groups := map[string][]T{}
	for i := range items {
		text := textOf(&items[i], f)
		groups[text] = append(groups[text], items[i])
	}
	for _, text := range slices.Sorted(maps.Keys(groups)) {
		t := tally{names[0]: valueOf(&groups[text][0], f), noun: len(groups[text])}
		if len(names) > 1 {
			t["by "+names[1]] = tallyBy(groups[text], noun, names[1:])
		}
		tallies = append(tallies, t)
	}
	return tallies
}
