package openstack

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	abandonFunction = "openstack_plugin.abandon"
	marksFunction   = "openstack_plugin.read_marks"
)

func abandon(ctx context.Context, s *step) error { return s.Removal().Unmark(ctx) }

func readMarks(ctx context.Context, s *step) (any, error) { return s.Removal().Marking(ctx) }

// MarksFunction implements plugins.MarkReader.
func (r reviser) MarksFunction(node *plan.Node) string {
	if r.AbandonFunction(node) == "" {
		return ""
	}
	return marksFunction
}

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
