package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/filter"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addFilters(r *router, of client.Filtered, filters *manager.Filters) {
	all := "/filters/" + string(of)
	one := all + "/{id}"
	routeChange(r, auth.Operate, "PUT "+one, http.StatusOK, filterChangeOf, filters.Create, describeFilter)
	routeChange(r, auth.Operate, "PATCH "+one, http.StatusOK, filterChangeOf, filters.Change, describeFilter)
	routeGet(r, auth.View, one, filters.Get, describeFilter)
	routeEmpty(r, auth.Operate, "DELETE "+one, func(ctx context.Context, c caller, in *byID) error {
		return filters.Delete(ctx, c.principal, in.ID)
	})
	routeList(r, auth.View, all, func(ctx context.Context, c caller) ([]client.Filter, error) {
		found, err := filters.List(ctx, c.principal)
		return describeAll(found, describeFilter), err
	})
}

func rulesOf(rules []client.FilterRule) []filter.Rule {
	return describeAll(rules, func(r client.FilterRule) filter.Rule { return filter.Rule(r) })
}

func filterChangeOf(c client.FilterChange) (manager.FilterChange, error) {
	return manager.FilterChange{Rules: rulesOf(c.Rules), Visibility: store.Visibility(c.Visibility)}, nil
}

func describeFilter(f manager.Filter) client.Filter {
	described := client.Filter{
		ID: f.ID, LabelRules: []client.FilterRule{}, AttributeRules: []client.FilterRule{},
		UpdatedAt: timeOf(f.UpdatedAt), Origin: describeOrigin(f.Origin),
	}
	for _, r := range f.Rules {
		rule := client.FilterRule(r)
		rule.Values = orEmpty(rule.Values)
		described.Rules = append(described.Rules, rule)
		if r.Type == filter.Label {
			described.LabelRules = append(described.LabelRules, rule)
		} else {
			described.AttributeRules = append(described.AttributeRules, rule)
		}
	}
	return described
}
