package lower_test

import (
	"fmt"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/lower"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// BenchmarkPlan lowers servers that each host a component, which requires the one before.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{1_000, 10_000} {
		s := &service.Service{}
		for i := range size / 2 {
			server := &service.Node{ID: plan.NodeID(fmt.Sprint("server", i)), Types: plan.Hierarchy{"tosca.nodes.Compute"}}
			app := &service.Node{
				ID: plan.NodeID(fmt.Sprint("app", i)), Types: plan.Hierarchy{"tosca.nodes.SoftwareComponent"},
				Relationships: []service.Relationship{{Types: plan.Hierarchy{"tosca.relationships.HostedOn"}, Target: server.ID}},
				Operations: []service.Operation{
					{Interface: "Standard", Name: "create", Role: service.Standard, Primary: service.Artifact{File: "create.sh"}},
				},
			}
			if i > 0 {
				app.Relationships = append(app.Relationships, service.Relationship{Target: s.Nodes[len(s.Nodes)-1].ID})
			}
			s.Nodes = append(s.Nodes, server, app)
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				var report diag.Report
				if plan.Validate(lower.Plan(s, nil, frontend.Request{}, &report), &report); len(report.List()) > 0 {
					b.Fatal(report.List())
				}
			}
		})
	}
}
