package heat

import (
	"context"
	"log/slog"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func (r reviser) openHeat(ctx context.Context, call *plugins.Call, url string) (*origin.Heat, error) {
	credentials, err := cloud.ResolveFor(call)
	if err != nil {
		return nil, err
	}
	for _, secret := range credentials.Secrets() {
		call.ConcealOwn(secret)
	}
	return origin.Open(ctx, r.driver.Client(credentials), url)
}

// OpenHeat reaches a Heat with the credentials that a call has. The URL is "" for that of the catalog.
func OpenHeat(ctx context.Context, call *plugins.Call, url string) (*origin.Heat, error) {
	return reviser{driver: &cloud.Driver{}}.openHeat(ctx, call, url)
}

// BeginRelease implements plugins.Heir.
func (r reviser) BeginRelease(ctx context.Context, call *plugins.Call, release *plugins.StackRelease) error {
	heat, err := r.openHeat(ctx, call, release.HeatURL)
	if err != nil {
		return err
	}
	return heat.Begin(ctx, release.Stack, release.Memo)
}

// Release implements plugins.Heir.
func (r reviser) Release(ctx context.Context, call *plugins.Call, release *plugins.StackRelease) error {
	heat, err := r.openHeat(ctx, call, release.HeatURL)
	if err == nil {
		err = heat.Release(ctx, release.Stack, release.Memo, release.Save)
	}
	if err != nil {
		return err
	}
	for _, change := range origin.Changes(release.Memo) {
		call.Engine.Log(slog.LevelWarn, change)
	}
	return nil
}
