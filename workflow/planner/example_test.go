package planner_test

import (
	"context"
	"fmt"
	"log"
	"path"
	"strconv"
	"strings"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const shop = `tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml]
inputs: {port: {type: integer}}
node_types:
  service:
    derived_from: cloudify.nodes.Root
    properties: {port: {default: 5432}}
    interfaces: {cloudify.interfaces.lifecycle: {start: run.sh, stop: run.sh}}
node_templates:
  db: {type: service}
  web:
    type: service
    properties: {port: {get_input: port}}
    relationships: [{type: cloudify.relationships.connected_to, target: db}]
`

func ExamplePlan_install() {
	printWorkflow(newShop(), "install", nil)
	// Output:
	// db_1 start
	// web_2 start, after db_1 start
}

func ExamplePlan_uninstall() {
	printWorkflow(installedShop(), "uninstall", nil)
	// Output:
	// web_2 stop
	// db_1 stop, after web_2 stop
}

// The new instances do not wait for each other.
func ExamplePlan_scale() {
	printWorkflow(installedShop(), "scale", map[string]any{"scalable_entity_name": "web", "delta": int64(2)})
	// Output:
	// web_101 start
	// web_102 start
}

func ExampleBind() {
	_, err := planner.Bind(compileShop(80), "check_drift", map[string]any{"delta": int64(2)}, false)
	fmt.Println(strings.Split(err.Error(), ":")[0])
	// Output: workflow "check_drift" has no parameter "delta"
}

// Only the node whose value differs is touched, and the graph comes with the reason.
func ExampleUpdate() {
	g := updateShop(8080)
	for _, action := range g.Actions {
		cause := action.Causes[0]
		fmt.Println(action.Verb, action.Instance, "for", cause.Path, cause.Old, "->", cause.New)
	}
	printSteps(g)
	// Output:
	// replace web_2 for properties.port 80 -> 8080
	// web_2 stop
	// web_2 start, after web_2 stop
}

func ExampleUpdate_nothingChanged() {
	fmt.Println(len(updateShop(80).Tasks), "tasks")
	// Output: 0 tasks
}

func compileShop(port int64) *plan.Plan {
	files := fstest.MapFS{"shop.yaml": {Data: []byte(shop)}, "run.sh": {}}
	blueprint, problems := dsl.Parse(context.Background(), dsl.Source{Files: files, Main: "shop.yaml"}, dsl.Options{})
	check(problems.Err())
	p, problems := blueprint.Plan(dsl.Inputs{Values: map[string]any{"port": port}})
	check(problems.Err())
	return p
}

func newShop() *topology.Topology {
	p := compileShop(80)
	instances, err := plan.Expand(p, countFrom(1))
	check(err)
	return topology.Fresh(p, instances)
}

func installedShop() *topology.Topology {
	t := newShop()
	t.AssumeStarted()
	return t
}

func updateShop(port int64) graph.Graph {
	g, err := planner.Update(planner.UpdateRequest{
		Topology: installedShop(), To: graph.Switch{Plan: compileShop(port)},
		Facts: planner.NoFacts, Suffix: countFrom(101),
	})
	check(err)
	return g
}

func printWorkflow(t *topology.Topology, workflow string, given map[string]any) {
	parameters, err := planner.Bind(t.Plan(), workflow, given, false)
	check(err)
	g, err := planner.Plan(planner.Request{
		Topology: t, Workflow: workflow, Parameters: parameters, Facts: planner.NoFacts, Suffix: countFrom(101),
	})
	check(err)
	printSteps(g)
}

func printSteps(g graph.Graph) {
	name := func(task *graph.Task) string { return string(task.Instance) + " " + path.Ext(task.Operation)[1:] }
	for _, step := range g.Steps() {
		line := name(step.Task)
		for _, before := range step.Follows {
			line += ", after " + name(&g.Tasks[before])
		}
		fmt.Println(line)
	}
}

func countFrom(next int) func() string {
	return func() string {
		next++
		return strconv.Itoa(next - 1)
	}
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
