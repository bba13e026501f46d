package heat

import (
	"cmp"
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	abandonFunction = "cloud.abandon"
	marksFunction   = "cloud.read_marks"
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
func (reviser) AbandonFunction(node *plan.Node) string {
	if cloudTypeOf(node) == nil {
		return ""
	}
	return abandonFunction
}

// Export implements plugins.Abandoner, with the data that Heat keeps for each type.
func (reviser) Export(node *plan.Node, runtime, private value.Map) plugins.Exported {
	published := cloud.Object(runtime)
	exported := plugins.Exported{
		ID: cmp.Or(published.Object("show").ID(), published.Text(plan.ResourceID)), Data: map[string]string{},
	}
	switch t := cloudTypeOf(node); {
	case typeNameOf(node) == "OS::Heat::RandomString":
		exported.ID, exported.Data["value"] = "", published.Text("value") // Heat shows an id to readers
	case t == nil:
	case t.kind == cloud.KeyPair && published.Text("private_key") != "":
		exported.Data["private_key"] = published.Text("private_key")
		exported.Data["public_key"] = published.Text("public_key")
	case t.kind == cloud.Server:
		ports := []any{}
		for _, id := range cloud.Made(private, cloud.Port) {
			ports = append(ports, map[string]any{"id": id})
		}
		exported.Data["internal_ports"] = value.SpacedJSON(ports)
	}
	if t := cloudTypeOf(node); exported.ID == "" && t != nil && t.kind != nil { // its create has not ended
		exported.ID = cmp.Or(cloud.Made(private, t.kind)...)
	}
	return exported
}
