package drawing

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

func TestTopologyFramesGroupsAndKeepsNamesAsText(t *testing.T) {
	one := plan.Counts{Default: 1}
	picture := Topology(&plan.Plan{
		Nodes: []*plan.Node{
			{ID: "vm", Types: plan.Hierarchy{"Host"}, Counts: one},
			{
				ID: `a"<b>`, Types: plan.Hierarchy{"App"}, Counts: one, Relationships: []plan.Relationship{
					{Types: plan.Hierarchy{plan.ContainedIn}, Target: "vm"},
				},
			},
		},
		ScalingGroups: map[string]plan.ScalingGroup{"unit": {Members: []string{"vm"}, Counts: plan.Counts{Default: 2}}},
	})
	for got, want := range map[string]string{
		picture.Mermaid(): `flowchart TD
  subgraph g0["unit × 2"]
    n0["vm<br>Host"]
    n1["a#34;#60;b#62;<br>App"]
  end
  n1 -->|"contained_in"| n0
`,
		picture.DOT(): `digraph {
  node [shape=box]
  subgraph cluster_g0 { label="unit × 2"
    n0 [label="vm\nHost"]
    n1 [label="a\"<b>\nApp"]
  }
  n1 -> n0 [label="contained_in"]
}
`,
	} {
		if got != want {
			t.Errorf("got:\n%swant:\n%s", got, want)
		}
	}
}
