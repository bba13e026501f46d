package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// DescribeHandlers words for a preview what would follow the failure of each of a graph's steps. Those tasks are not
// in the graph, as they depend on how far it has come by then.
func DescribeHandlers(p *plan.Plan, workflow string, g graph.Graph) (lines []string) {
	paths := map[string][]string{}
	for _, task := range g.Tasks {
		// A step also fails with each that it inlines.
		for end := len(task.Step); end > 0; end -= 2 {
			paths[strings.Join(task.Step[:end], "/")] = task.Step[:end]
		}
	}
	handled := map[string]map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		path := append([]string{workflow}, paths[name]...)
		owner, step := path[len(path)-2], path[len(path)-1]
		procedure := p.Workflows[owner].Procedure
		if handled[owner] == nil {
			handled[owner] = handlersByStep(procedure)
		}
		if first := handled[owner][step]; len(first) > 0 {
			lines = append(lines, fmt.Sprintf("if the step %s fails, these run: %s", name,
				describeSteps(successPath(procedure, first))))
		}
	}
	return lines
}

func handlersByStep(procedure *plan.Procedure) map[string][]string {
	handlers := map[string][]string{}
	for _, step := range procedure.Steps {
		handlers[step.Name] = step.OnFailure
	}
	return handlers
}

func describeSteps(steps []plan.Step) string {
	var all []string
	for _, step := range steps {
		effects := map[string]bool{}
		for _, target := range step.Targets {
			for _, activity := range target.Activities {
				switch activity.Kind {
				case plan.Delete, plan.Uninstall:
					effects["deletes "+string(target.Node)] = true
				case plan.Inline:
					effects["runs "+activity.Name] = true
				default:
				}
			}
		}
		text := step.Name
		if len(effects) > 0 {
			text += " (" + strings.Join(slices.Sorted(maps.Keys(effects)), ", ") + ")"
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}
