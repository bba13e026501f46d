package dsl_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl"
)

func TestFindMain(t *testing.T) {
	const (
		template  = "heat_template_version: 2018-08-31\n"
		parent    = template + "resources: {inner: {type: a.yaml}}\n"
		blueprint = "tosca_definitions_version: cloudify_dsl_1_4\n"
	)
	for _, c := range []struct {
		files         map[string]string
		main, refusal string
	}{
		{files: map[string]string{"blueprint.yaml": blueprint, "a.yaml": template}, main: "blueprint.yaml"},
		{files: map[string]string{"a.yaml": template, "env.yaml": "parameters: {}", "z.yaml": parent}, main: "z.yaml"},
		{files: map[string]string{"stack.hot": template, "package.json": "{}", ".ci/x.yaml": template}, main: "stack.hot"},
		{files: map[string]string{"in/stack.yaml": template, "in/lib/unused.yaml": template}, main: "in/stack.yaml"},
		{files: map[string]string{"aws.yaml": blueprint, "inputs.yaml": "a: 1"}, main: "aws.yaml"},
		{files: map[string]string{"misspelt.yaml": "a: [1"}, main: "misspelt.yaml"},
		{
			files: map[string]string{"a.yaml": template, "e.yaml": "resource_registry: {My::A: a.yaml}", "z.yaml": template},
			main:  "z.yaml",
		},
		{files: map[string]string{"a.yaml": template, "b.yaml": blueprint}, refusal: `one of ["a.yaml" "b.yaml"]`},
		{files: map[string]string{"env.yaml": "parameters: {}"}, refusal: "no other blueprint or template"},
	} {
		files := fstest.MapFS{}
		for name, text := range c.files {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		main, err := dsl.FindMain(t.Context(), files)
		if main != c.main || (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%v: got %q and %v, want %q and %q", c.files, main, err, c.main, c.refusal)
		}
	}
}
