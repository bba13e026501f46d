package openstack

import (
	"context"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// survey leaves out credentials that are incomplete, as nothing was made with them.
func survey(driver *cloud.Driver) func(context.Context, string, []*plugins.Call) ([]plugins.Marked, error) {
	return func(ctx context.Context, prefix string, calls []*plugins.Call) (found []plugins.Marked, err error) {
		clients := map[*cloud.Client]bool{}
		credentials, err := cloud.Complete(cloud.Resolve())
		if err == nil {
			clients[driver.Client(credentials)] = true
		}
		for _, call := range calls {
			if s, err := newStep(driver, modern, call, call.Inputs); err == nil && s.CanLogIn() {
				clients[s.Client] = true
			}
		}
		if len(clients) == 0 {
			return nil, &plugins.NowhereError{Err: err}
		}
		for client := range clients {
			marked, err := cloud.Survey(ctx, client, prefix)
			if err != nil {
				return nil, err
			}
			found = append(found, marked...)
		}
		return found, nil
	}
}
