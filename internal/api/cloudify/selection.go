package cloudify

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/filter"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// take removes a parameter from the caller's own copy of the query, and returns its values but for empty ones.
func (c *caller) take(name string) []string {
	values := slices.DeleteFunc(slices.Clone(c.query[name]), func(text string) bool { return text == "" })
	c.query = maps.Clone(c.query)
	c.query.Del(name)
	return values
}

// filteredPage is indexedPage for what has stored filters, which _filter_id names.
func filteredPage[Record, T any](
	fields []string, filters *manager.Filters, describe func(Record) T,
	findBy func(context.Context, []auth.Principal, store.Query, []filter.Rule) ([]Record, int, error),
) pager[T] {
	return func(ctx context.Context, c caller) (client.List[T], error) {
		rules := slices.Clip(c.rules)
		for _, id := range c.take("_filter_id") {
			stored, err := filters.Get(ctx, c.principal, id)
			if err != nil {
				return client.List[T]{}, err
			}
			rules = append(rules, stored.Rules...)
		}
		c.rules = nil
		find := func(ctx context.Context, among []auth.Principal, q store.Query) ([]Record, int, error) {
			return findBy(ctx, among, q, rules)
		}
		return indexedPage(fields, find, describe)(ctx, c)
	}
}

// noDeployment cannot be an id. With it, a filter by ids is never empty, which would keep all.
const noDeployment = "-"

// selectedDeployments answers the filters that only deployments have.
func selectedDeployments(m *manager.Manager) pager[client.Deployment] {
	fields := append(slices.Clip(store.DeploymentFields), store.GroupField)
	page := filteredPage(fields, m.DeploymentFilters, describeDeployment, m.Deployments.FindBy)
	return func(ctx context.Context, c caller) (none client.List[client.Deployment], _ error) {
		groups := slices.Concat(c.take("_group_id"), c.take("deployment_group_id"), c.take(store.GroupField))
		if len(groups) > 1 {
			return none, fault.New(fault.Invalid, "deployments are listed for one group at a time")
		} else if group := sole(groups); group != "" {
			if err := m.Groups.Check(ctx, c.principal, group); err != nil {
				return none, err
			}
			c.query.Set(store.GroupField, group)
			c.query.Del("_all_tenants") // a group is of one
		}
		for _, id := range c.take("_dependencies_of") {
			providers, err := m.Dependencies.Providers(ctx, c.principal, id)
			if err != nil {
				return none, err
			}
			if named := c.take("id"); len(named) > 0 {
				providers = slices.DeleteFunc(providers, func(id string) bool { return !slices.Contains(named, id) })
			}
			c.query["id"] = append(providers, noDeployment)
			c.query.Del("_all_tenants")
		}
		if only, _ := strconv.ParseBool(sole(c.take("_environments_only"))); only {
			c.query.Add("_label", "csys-obj-type:environment")
		}
		return page(ctx, c)
	}
}
