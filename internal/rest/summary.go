package rest

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// tally has a field's value under the field's name, and a count under the noun.
type tally map[string]any

// addSummary counts a listing's items by _target_field, and within that by _sub_field.
func addSummary[T any](s *server, noun string, page func(context.Context, caller) (client.List[T], error)) {
	route(s, auth.View, "GET /summary/"+noun, http.StatusOK, func(ctx context.Context, c caller, _ *struct{}) (none client.List[tally], _ error) {
		names := slices.Concat(c.query["_target_field"], c.query["_sub_field"])
		if len(c.query["_target_field"]) != 1 || len(names) > 2 {
			return none, fault.New(client.BadParameters, "give one _target_field, and at most one _sub_field")
		}
		for _, name := range names {
			if _, err := lookUp[T](name); err != nil {
				return none, err
			}
		}
		paging, badPaging := readPaging(c.query, defaultPageSize)
		c.query.Del("_size")
		c.query.Del("_offset")
		c.query.Set("_get_all_results", "true")
		all, err := page(ctx, c)
		tallies := tallyBy(all.Items, noun, names)
		paging.Total, tallies = len(tallies), tallies[min(paging.Offset, len(tallies)):]
		return newList(tallies[:min(paging.Size, len(tallies))], paging), cmp.Or(badPaging, err)
	})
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
