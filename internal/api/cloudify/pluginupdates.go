package cloudify

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addPluginUpdates(r *router, updates *manager.PluginUpdates) {
	r.standIns = append(r.standIns, func(ctx context.Context, who auth.Principal, id string) (manager.Execution, error) {
		update, err := updates.Get(ctx, who, id)
		return update.Execution(), err
	})
	routeChange(r, auth.Author, "POST /plugins-updates/{id}/update/initiate", http.StatusOK,
		newPluginUpdateOf, updates.Start, describePluginUpdate)
	routeGet(r, auth.View, "/plugins-updates/{id}", updates.Get, describePluginUpdate)
	routeList(r, auth.View, "/plugins-updates", func(ctx context.Context, c caller) ([]client.PluginUpdate, error) {
		found, err := updates.List(ctx, c.principal)
		return describeAll(found, describePluginUpdate), err
	})
}

// newPluginUpdateOf takes nil too: Cloudify's client sends no body when it has nothing to say.
func newPluginUpdateOf(u *client.NewPluginUpdate) (manager.NewPluginUpdate, error) {
	switch {
	case u == nil:
		return manager.NewPluginUpdate{}, nil
	case bool(u.AllTenants):
		return manager.NewPluginUpdate{}, fault.New(fault.Invalid, "all_tenants is not supported: update in each tenant")
	case len(u.Mapping) > 0:
		return manager.NewPluginUpdate{}, fault.New(fault.Invalid, "mapping is not supported: change the imports")
	}
	return manager.NewPluginUpdate{
		Only: u.Only, ToMinor: u.ToMinor, ToLatest: u.ToLatest, AllToMinor: bool(u.AllToMinor),
		Preview: bool(u.Preview), Patience: manager.Patience(u.Patience),
	}, nil
}

func describePluginUpdate(u manager.PluginUpdate) client.PluginUpdate {
	return client.PluginUpdate{
		ID: u.ID, Execution: u.ID, Blueprint: u.Blueprint, State: updateState(u.Status), Error: u.Error,
		Deployments: append([]string{}, u.Deployments...), Origin: describeOrigin(u.Origin),
		Moves:   describeAll(u.Moves, func(m manager.PluginMove) client.PluginMove { return client.PluginMove(m) }),
		Updates: describeAll(u.Updates, describeUpdate),
	}
}
