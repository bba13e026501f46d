package heat

import (
	"context"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

type surveyor struct{ driver *cloud.Driver }

// tenants looks where tenants' own credentials lead. The OpenStack plugin looks where the manager's do.
func (s surveyor) tenants(ctx context.Context, prefix string, calls []*plugins.Call) (found []plugins.Marked, _ error) {
	own, lacking := cloud.Complete(cloud.Resolve())
	seen := map[cloud.Credentials]bool{own: true}
	for _, call := range calls {
		credentials, err := cloud.Complete(cloud.ResolveFor(call))
		if err != nil || seen[credentials] { // nothing was made with incomplete ones
			continue
		}
		seen[credentials] = true
		marked, err := cloud.Survey(ctx, s.driver.Client(credentials), prefix)
		if err != nil {
			return nil, err
		}
		found = append(found, marked...)
	}
	if lacking != nil && len(seen) == 1 {
		return nil, &plugins.NowhereError{Err: lacking}
	}
	return found, nil
}

func (s surveyor) project(ctx context.Context, prefix string, grant plugins.Grant) ([]plugins.Marked, error) {
	service, err := cloud.Resolve()
	if err != nil {
		return nil, err
	}
	credentials, err := service.Granted(grant)
	if err != nil {
		return nil, err
	}
	return cloud.Survey(ctx, s.driver.Client(credentials), prefix)
}
