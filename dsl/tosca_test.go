package dsl_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
)

const simpleProfile = "tosca_definitions_version: tosca_simple_yaml_1_3\n"

func TestRedactedTOSCALacksItsSecrets(t *testing.T) {
	redacted, err := dsl.Redacted(t.Context(), sourceOf(simpleProfile+`imports: [types.yaml]
topology_template:
  inputs:
    word: {type: string, default: sesame}
    owner: {type: string, default: Ada}
  node_templates:
    safe: {type: Safe, properties: {phrase: {get_input: word}}}
    store:
      type: DBMS
      properties:
        root_password: sesame
        admin_credential: {user: {token: [Grace Hopper, ' ', 0]}, token: sesame, keys: {ssh: sesame}}
-- types.yaml --
`+simpleProfile+`node_types:
  Safe: {properties: {phrase: {type: string, default: sesame, metadata: {hidden: true}}}}
-- inputs.yaml --
word: sesame
`))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"main.yaml", "types.yaml", "inputs.yaml"} {
		if text := string(redacted[name]); text == "" || strings.Contains(text, "sesame") {
			t.Errorf("%s keeps a secret:\n%s", name, text)
		}
	}
	for _, kept := range []string{"Ada", "Grace Hopper", "get_input"} {
		if !strings.Contains(string(redacted["main.yaml"]), kept) {
			t.Errorf("%q is gone from:\n%s", kept, redacted["main.yaml"])
		}
	}
}

func TestSubstitutionsPastTheirLimitAreRefused(t *testing.T) {
	for levels, refused := range map[int]bool{20: false, 21: true} {
		imports, types, files := "imports:\n", "node_types:\n  T0: {}\n", ""
		for i := range levels {
			imports += fmt.Sprintf("  - %d.yaml\n", i)
			types += fmt.Sprintf("  T%d: {}\n", i+1)
			files += fmt.Sprintf("-- %d.yaml --\ntopology_template:\n  substitution_mappings: {node_type: T%d}\n"+
				"  node_templates: {n: {type: T%d}}\n", i, i, i+1)
		}
		archive := simpleProfile + imports + types + "topology_template: {node_templates: {n: {type: T0}}}\n" + files
		p, problems := compile(t, sourceOf(archive), dsl.Options{}, dsl.Inputs{})
		if (p == nil) != refused || strings.Contains(problems.Error(), "limit of 20 levels") != refused {
			t.Errorf("with %d levels: %v", levels, problems)
		}
	}
}

func TestAFormOffersTheChoicesOfATOSCAInputAsWritten(t *testing.T) {
	blueprint, problems := dsl.Parse(t.Context(), sourceOf(simpleProfile+`topology_template:
  inputs:
    release: {type: string, constraints: [valid_values: [14.04, 16.10]]}
    memory: {type: scalar-unit.size, constraints: [valid_values: [900 MB, 2 GB], less_than: 10 GB]}
`), dsl.Options{})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"release": "[map[valid_values:[14.04 16.10]]]", "memory": "[map[valid_values:[900 MB 2 GB]]]",
	} {
		if got := fmt.Sprint(blueprint.Inputs[name].Constraints); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
