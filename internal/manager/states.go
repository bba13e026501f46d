package manager

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// FindInstancesInStates is FindNodeInstances that also keeps to a query's States, if it has any.
func (a *Access) FindInstancesInStates(ctx context.Context, q store.ContentQuery) ([]client.NodeInstance, int, error) {
	if len(q.States) == 0 {
		return a.FindNodeInstances(ctx, q)
	}
	inStates := func(d *workflow.Deployment) []client.NodeInstance {
		return slices.DeleteFunc(describeInstances(d), func(instance client.NodeInstance) bool {
			return !slices.Contains(q.States, instance.State)
		})
	}
	return gatherPage(ctx, a, q, func(v *store.View, q store.ContentQuery) ([]store.Share, int, error) {
		return v.Instances().ShareInStates(q)
	}, inStates)
}
