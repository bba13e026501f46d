package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// shutOut is store.View.ShutOut for a deployment of the tenant.
func (a *Access) shutOut(ctx context.Context, user, deployment string) (string, error) {
	return store.Read(ctx, a.store, func(v *store.View) (string, error) {
		d, err := v.Deployments().Get(a.deploymentKey(deployment))
		if err != nil {
			return "", err
		}
		return v.Users().ShutOut(user, d)
	})
}

// checkMayStart is for what starts with no request, whose user no route has looked at.
func checkMayStart(v *store.View, e *store.Execution) error {
	d, err := v.Deployments().Get(e.Deployment)
	if err != nil {
		return err
	}
	reason, err := v.Users().ShutOut(e.CreatedBy, d)
	if reason != "" {
		return fault.New(fault.Forbidden, "%s", reason)
	}
	return err
}
