package cfygo

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/plugins/heat"
)

// withoutValue lists the attributes that are null in Heat too, for the resources of testdata/attributes.
var withoutValue = map[string]string{
	"OS::Neutron::Net":          "qos_policy_id l2_adjacency",                           // of extensions
	"OS::Neutron::Port":         "qos_policy_id dns_assignment propagate_uplink_status", // of extensions
	"OS::Keystone::User":        "password_expires_at",                                  // the cloud's policy sets none
	"OS::Nova::Server":          "instance_name",                                        // for administrators
	"OS::Octavia::LoadBalancer": "flavor_id",                                            // none is asked for
}

// needsMember lists the attributes that are followed by that of a group's members.
var needsMember = []string{"attributes", "outputs", "outputs_list"}

// answeredElsewhere tells whether a type's attributes are what a guest or another orchestrator sends,
// as their own tests check.
func answeredElsewhere(typeName string) bool {
	return strings.HasSuffix(typeName, "::WaitCondition") || strings.Contains(typeName, "Deployment") ||
		typeName == "OS::Heat::Stack" || typeName == "OS::Heat::SwiftSignal"
}

func TestEveryDeclaredAttributeHasAValue(t *testing.T) { checkEveryAttribute(t, useFakeCloud, "true") }

func checkEveryAttribute(t *testing.T, useCloud func(*testing.T, *testscript.Env), admin string) {
	template := templateOfAllAttributes(t)
	runScripts(t, "testdata/attributes/all.txtar", func(t *testing.T, env *testscript.Env) {
		useCloud(t, env)
		env.Setenv("ADMIN", admin)
		if err := os.WriteFile(filepath.Join(env.WorkDir, "stack.yaml"), template, 0o600); err != nil {
			t.Fatal(err)
		}
	})
}

// templateOfAllAttributes fails for a type with attributes that cfy-go can create and the template lacks.
func templateOfAllAttributes(t *testing.T) []byte {
	var stack struct {
		Resources map[string]struct {
			Type      string
			Condition any
		}
	}
	source, err := os.ReadFile("testdata/attributes/stack.yaml")
	if err = errors.Join(err, yaml.Unmarshal(source, &stack)); err != nil {
		t.Fatal(err)
	}
	plugin, resourceOf, outputs := heat.New(), map[string]string{}, map[string]any{}
	for name, resource := range stack.Resources {
		resourceOf[resource.Type] = name
	}
	for _, file := range plugin.Types {
		var types map[string]struct{ Attributes []string }
		if err := yaml.Unmarshal([]byte(file.Source), &types); err != nil {
			t.Fatal(err)
		}
		for _, typeName := range slices.Sorted(maps.Keys(types)) {
			resource := resourceOf[typeName]
			for _, attribute := range types[typeName].Attributes {
				path := []string{resource, attribute}
				if slices.Contains(needsMember, attribute) {
					path = append(path, "output")
				}
				var output any = map[string]any{"get_attr": path}
				if condition := stack.Resources[resource].Condition; condition != nil {
					output = map[string]any{"if": []any{condition, output, "not made"}}
				}
				if resource == "" && plugin.Operations[typeName+".create"] != nil && !answeredElsewhere(typeName) {
					t.Errorf("no resource shows the attribute %s of %s", attribute, typeName)
				} else if resource != "" && !slices.Contains(strings.Fields(withoutValue[typeName]), attribute) {
					outputs[typeName+" "+attribute] = map[string]any{"value": output}
				}
			}
		}
	}
	more, err := yaml.Marshal(map[string]any{"outputs": outputs})
	if err != nil {
		t.Fatal(err)
	}
	return append(source, more...)
}
