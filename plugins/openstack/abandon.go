package openstack

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const abandonFunction = "openstack_plugin.abandon"

func abandon(ctx context.Context, s *step) error { return s.Removal().Unmark(ctx) }

// AbandonFunction implements plugins.Abandoner.
func (r reviser) AbandonFunction(node *plan.Node) string {
	if r.typeOf(node).resource == nil {
		return ""
	}
	return abandonFunction
}

// Export implements plugins.Abandoner.
func (r reviser) Export(node *plan.Node, runtime, _ value.Map) plugins.Exported {
	if t := r.typeOf(node); t.resource != nil {
		return plugins.Exported{ID: cloud.Object(runtime).Text(t.idKey)}
	}
	return plugins.Exported{}
}
