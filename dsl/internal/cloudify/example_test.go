package cloudify_test

import (
	"context"
	"fmt"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// A plan has the inputs and the types' defaults filled in. What needs a running instance stays a call.
func ExampleLanguage_Parse() {
	parsed, _ := parse(`
inputs: {name: {type: string}}
node_types:
  site: {derived_from: cloudify.nodes.Root, properties: {title: {}, port: {default: 80}, backend: {}}}
node_templates:
  db: {type: cloudify.nodes.Root}
  web:
    type: site
    properties: {title: {concat: [The, " ", {get_input: name}]}, backend: {get_attribute: [db, ip]}}
`)
	p, problems := parsed.Plan(value.Map{"name": "shop"}, nil)
	fmt.Println(problems.Err())
	for _, name := range []string{"title", "port", "backend"} {
		fmt.Println(name, value.SpacedJSON(value.Written(p.Nodes[1].Properties[name])))
	}
	// Output:
	// <nil>
	// title "The shop"
	// port 80
	// backend {"get_attribute": ["db", "ip"]}
}

// Mistakes come all at once, and before any input is known.
func ExampleLanguage_Parse_mistakes() {
	_, problems := parse(`
node_templates:
  db: {type: cloudify.nodes.Rot}
  web: {type: cloudify.nodes.Root, relationships: [{type: cloudify.relationships.depends_on, target: bd}]}
`)
	for _, problem := range problems {
		fmt.Printf("%s: %s (%s)\n", problem.Pos, problem.Message, problem.Hint)
	}
	// Output:
	// main.yaml:4:14: there is no node type "cloudify.nodes.Rot" (did you mean "cloudify.nodes.Root"?)
	// main.yaml:5:102: there is no node "bd" (did you mean "db"?)
}

func parse(body string) (frontend.Parsed, diag.List) {
	text := []byte("tosca_definitions_version: cloudify_dsl_1_5\nimports: [cloudify/types/types.yaml]" + body)
	report := &diag.Report{}
	parsed := cloudify.Language{}.Parse(context.Background(), frontend.Request{
		Main: source.Location{Files: fstest.MapFS{"main.yaml": {Data: text}}, Path: "main.yaml"},
		Root: yaml.Parse("main.yaml", text, nil, report),
	}, report)
	return parsed, report.List()
}
