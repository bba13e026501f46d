package plugins_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/manager/component"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins/cloudinit"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/plugins/fabric"
	"github.com/cfy-go/cfy-go/plugins/kubernetes"
	"github.com/cfy-go/cfy-go/plugins/openstack"
	"github.com/cfy-go/cfy-go/plugins/script"
	"github.com/cfy-go/cfy-go/plugins/utilities"
)

// The compiler reads a built-in type only when a blueprint uses it, so this
// derives from each one.
func TestEveryBuiltInTypeIsSound(t *testing.T) {
	library := slices.Concat(cloudinit.New().Types, component.Types(), diamond.New().Types, fabric.New().Types,
		kubernetes.New().Types, openstack.New().Types, script.New().Types, utilities.New().Types)
	for _, file := range library {
		declared, err := yaml.Decode(file.Package, []byte(file.Source))
		if err != nil {
			t.Fatal(err)
		}
		var text strings.Builder
		fmt.Fprintf(&text,
			"tosca_definitions_version: cloudify_dsl_1_3\nimports: [cloudify/types/types.yaml, 'plugin:%s?version=%s']\n",
			file.Package, file.Since)
		for _, section := range []string{"data_types", "node_types", "relationships"} {
			fmt.Fprintf(&text, "%s:\n", section)
			types, _ := declared.(map[string]any)[section].(map[string]any)
			for name := range types {
				fmt.Fprintf(&text, "  my.%s: {derived_from: %[1]s}\n", name)
			}
		}
		src := dsl.Source{Files: fstest.MapFS{"main.yaml": {Data: []byte(text.String())}}, Main: "main.yaml"}
		if _, problems := dsl.Parse(t.Context(), src, dsl.Options{Types: library}); len(problems) > 0 {
			t.Errorf("%s %s: %v", file.Package, file.Since, problems)
		}
	}
}
