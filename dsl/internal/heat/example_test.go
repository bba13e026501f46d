package heat_test

import (
	"context"
	"fmt"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// The front end knows no resource type of its own accord: a plugin declares them.
const types = `
Example::Disk:
  properties:
    label: string
`

// Each resource whose condition holds becomes a node, and a reference orders two of them.
func ExampleLanguage_Parse() {
	parsed, _ := parse(`
parameters: {name: {type: string}, backed_up: {type: boolean, default: false}}
resources:
  data: {type: Example::Disk, properties: {label: {list_join: [-, [{get_param: name}, data]]}}}
  copy: {type: Example::Disk, properties: {label: {get_resource: data}}}
  backup: {type: Example::Disk, condition: {get_param: backed_up}, properties: {label: backup}}
`)
	p, problems := parsed.Plan(value.Map{"name": "shop"}, nil)
	fmt.Println(problems.Err())
	for _, node := range p.Nodes {
		fmt.Println(node.ID, value.SpacedJSON(value.Written(node.Properties["label"])))
		for _, relationship := range node.Relationships {
			fmt.Println(node.ID, "needs", relationship.Target)
		}
	}
	// Output:
	// <nil>
	// data "shop-data"
	// copy {"get_resource": "data"}
	// copy needs data
}

// Mistakes come all at once.
func ExampleLanguage_Parse_mistakes() {
	parsed, problems := parse(`
resources:
  data: {type: Example::Disk, properties: {lable: data}}
  copy: {type: Example::Disk, properties: {label: {get_resource: date}}}
`)
	if problems.Err() == nil {
		_, problems = parsed.Plan(nil, nil)
	}
	for _, problem := range problems {
		fmt.Printf("%s: %s (%s)\n", problem.Pos, problem.Message, problem.Hint)
	}
	// Output:
	// main.yaml:3:44: the property "lable" of "data" does not exist (did you mean "label"?)
	// main.yaml:4:52: get_resource in "copy": there is no resource "date" (did you mean "data"?)
}

func parse(body string) (frontend.Parsed, diag.List) {
	text := []byte("heat_template_version: 2018-08-31" + body)
	report := &diag.Report{}
	language := heat.Language{Workflows: func(...string) map[string]plan.Workflow { return nil }}
	parsed := language.Parse(context.Background(), frontend.Request{
		Main:  source.Location{Files: fstest.MapFS{"main.yaml": {Data: text}}, Path: "main.yaml"},
		Root:  yaml.Parse("main.yaml", text, nil, report),
		Types: []plan.TypeFile{{Package: plan.ResourceTypes, Source: types}},
	}, report)
	return parsed, report.List()
}
