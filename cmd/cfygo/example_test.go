package cfygo_test

import (
	"context"
	"fmt"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/cmd/cfygo"
	"github.com/cfy-go/cfy-go/dsl"
)

func ExampleTypes() {
	files := fstest.MapFS{"main.yaml": {Data: []byte(`
tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
inputs: {id: {default: db}}
node_templates:
  shared: {type: cloudify.nodes.SharedResource, properties: {resource_config: {deployment: {id: {get_input: id}}}}}
`)}}
	blueprint, problems := dsl.Parse(context.Background(), dsl.Source{Files: files, Main: "main.yaml"},
		dsl.Options{Types: cfygo.Types()})
	if problems.Err() != nil {
		fmt.Println(problems)
		return
	}
	fmt.Println(blueprint.Inputs["id"].Default.V)
	// Output: db
}
