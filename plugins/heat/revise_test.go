package heat

import (
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func nodeOf(typeName string, properties value.Map) *plan.Node {
	return &plan.Node{Properties: properties, Operations: plan.Operations{
		cloud.CreateOperation: {Function: typeName + ".create"}, cloud.UpdateOperation: {Function: typeName + ".update"},
	}}
}

func TestEveryPropertyHasARuleThatCanRun(t *testing.T) {
	operations := New().Operations
	for _, file := range typeFiles() {
		declared, err := yaml.Decode("types", []byte(file.Source))
		if err != nil {
			t.Fatal(err)
		}
		for typeName, item := range mappingOf(declared) {
			if operations[typeName+".create"] == nil {
				continue
			}
			schema := mappingOf(item)
			updates := operations[typeName+".update"] != nil && (schema["updates"] == true || schema["checked"] == true)
			for property := range mappingOf(schema["properties"]) {
				if remedy, ruled := updateRules()[typeName][property]; !ruled {
					t.Errorf("updates.yaml lacks %s of %s", property, typeName)
				} else if remedy == plugins.InPlace && !updates {
					t.Errorf("%s of %s is updated in place, but the type has no update", property, typeName)
				}
			}
		}
	}
}

func TestRemediesThatDependOnPolicies(t *testing.T) {
	const server, port = "OS::Nova::Server", "OS::Neutron::Port"
	later := &value.Call{Name: "get_attr", Args: []any{"policy", "value"}}
	for _, c := range []struct {
		typeName, path, policy string
		setting                any
		want                   plugins.Remedy
	}{
		{server, "image", "image_update_policy", "REBUILD", plugins.InPlaceLosingData},
		{server, "image", "image_update_policy", "REBUILD_PRESERVE_EPHEMERAL", plugins.InPlaceLosingData},
		{server, "image", "image_update_policy", "REPLACE", plugins.Replace},
		{server, "image", "image_update_policy", later, plugins.Refuse},
		{server, "flavor", "flavor_update_policy", "RESIZE", plugins.InPlace},
		{server, "flavor", "flavor_update_policy", "REPLACE", plugins.Replace},
		{server, "user_data", "user_data_update_policy", "IGNORE", plugins.Nothing},
		{server, "user_data", "user_data_update_policy", "REBUILD", plugins.InPlaceLosingData},
		{server, "user_data", "user_data_update_policy", "REPLACE", plugins.Replace},
		{server, "name", "image_update_policy", later, plugins.InPlace},
		{server, "unheard_of", "image_update_policy", "REPLACE", plugins.Refuse},
		{port, "name", "replacement_policy", "REPLACE_ALWAYS", plugins.Replace},
		{port, "name", "replacement_policy", later, plugins.InPlace},
		{"OS::Heat::TestResource", "value", "update_replace", true, plugins.Replace},
		{"OS::Heat::TestResource", "wait_secs", "update_replace", true, plugins.InPlace},
		{"OS::Neutron::FloatingIP", "value_specs.description", "port_id", "", plugins.InPlace},
		{"OS::Neutron::FloatingIP", "value_specs.subnet_id", "port_id", "", plugins.Replace},
	} {
		node := nodeOf(c.typeName, value.Map{"image": "b", c.policy: c.setting})
		change := plugins.Change{Node: node, Path: strings.Split(c.path, "."), Old: "a", New: "b"}
		if got := (reviser{}).Remedy(change); got != c.want {
			t.Errorf("%s of %s with %s %v takes remedy %d, want %d",
				c.path, c.typeName, c.policy, c.setting, got, c.want)
		}
	}
}

func TestRemediesOfInputs(t *testing.T) {
	for _, c := range []struct {
		typeName, input string
		want            plugins.Remedy
	}{
		{"OS::Nova::Server", "metadata", plugins.InPlace},
		{"OS::Cinder::Volume", "metadata", plugins.Nothing},
		{"OS::Heat::RandomString", "metadata", plugins.Nothing},
		{"OS::Nova::Server", "name", plugins.Nothing},
		{"OS::Neutron::Net", "external_id", plugins.Refuse},
		{"lookup.constraints", "checks", plugins.Replace},
	} {
		change := plugins.Change{Node: nodeOf(c.typeName, nil), Path: []string{c.input}, New: "b"}
		if got := (reviser{}).InputRemedy(cloud.CreateOperation, change); got != c.want {
			t.Errorf("the input %s of %s takes remedy %d, want %d", c.input, c.typeName, got, c.want)
		}
	}
}

func TestEmptyIsAbsentWhereTheRequestIsTheSame(t *testing.T) {
	type mapping = map[string]any
	for _, c := range []struct {
		typeName, path string
		before, after  any
		same           bool
	}{
		{"OS::Nova::Server", "key_name", nil, "", true},
		{"OS::Nova::Server", "block_device_mapping_v2", nil, []any{}, true},
		{"OS::Nova::Server", "networks", []any{mapping{"network": "a"}},
			[]any{mapping{"network": "a", "port": ""}}, true},
		{"OS::Nova::Server", "networks", []any{mapping{"network": "a"}}, []any{mapping{"port": "a"}}, false},
		{"OS::Nova::Server", "key_name", nil, "a", false},
		{"OS::Nova::Server", "metadata.a", nil, "", false},
		{"OS::Neutron::Subnet", "gateway_ip", nil, "", false},
		{"OS::Neutron::Port", "security_groups", nil, []any{}, false},
	} {
		node := nodeOf(c.typeName, nil)
		change := plugins.Change{Node: node, Path: strings.Split(c.path, "."), Old: c.before, New: c.after}
		if same, err := (reviser{}).Same(t.Context(), nil, change); same != c.same || err != nil {
			t.Errorf("%s of %s from %v to %v: same is %v, %v", c.path, c.typeName, c.before, c.after, same, err)
		}
	}
}
