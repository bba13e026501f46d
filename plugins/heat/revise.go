package heat

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	createOperation = "cloudify.interfaces.lifecycle.create"
	deleteOperation = "cloudify.interfaces.lifecycle.delete"
)

// reviser implements plugins.Reviser.
type reviser struct{ localReviser }

func (r reviser) Remedy(change plugins.Change) plugins.Remedy {
	if t := cloudTypeOf(change.Node); t != nil {
		return t.remedy(change)
	}
	return r.localReviser.Remedy(change)
}

func (r reviser) Data(node *plan.Node) string {
	if t := cloudTypeOf(node); t != nil {
		return t.data(node)
	}
	return r.localReviser.Data(node)
}

// cloudTypeOf returns nil for a node that no cloud holds.
func cloudTypeOf(node *plan.Node) *cloudType {
	return cloudTypes()[strings.TrimSuffix(node.Operations[createOperation].Function, ".create")]
}

// remedy returns what a change to a resource of the type takes.
func (t *cloudType) remedy(change plugins.Change) plugins.Remedy {
	if change.Relationship != nil && change.Renewed() && t.mayBeOn(change) {
		return plugins.Replace
	} else if len(change.Path) == 0 {
		return plugins.Nothing // any other dependency only orders
	}
	property := change.Path[0]
	remedy, overruled := t.remedies[property]
	properties := cloud.Object(change.Node.Properties)
	switch {
	case t.kind == cloud.Server && !overruled && serverPolicies[property] != "":
		remedy = serverRemedy(property, properties.Text(serverPolicies[property]))
	case properties["replacement_policy"] == "REPLACE_ALWAYS" && !overruled:
		return plugins.Replace
	case overruled:
	case t.kind == nil:
		return plugins.Replace
	case property == "security_groups" && change.New == nil:
		return plugins.Replace // only a new port gets the default group
	case property == "value_specs" && len(change.Path) > 1:
		remedy = t.kind.Remedy(change.Path[1])
	case t.names[property] != "":
		remedy = t.kind.Remedy(t.names[property])
	default:
		remedy = t.kind.Remedy(property)
	}
	if remedy != plugins.Nothing && holdsOn(change.Target, property) {
		return plugins.Replace
	}
	return remedy
}

// mayBeOn tells whether a change's target is a subnet, from which Neutron may
// have picked an address for a port or a server that names only a network.
func (t *cloudType) mayBeOn(change plugins.Change) bool {
	if change.Target == nil || cloudTypeOf(change.Target) == nil || cloudTypeOf(change.Target).kind != cloud.Subnet {
		return false
	}
	properties, network := cloud.Object(change.Node.Properties), change.Target.Properties["network"]
	picks := func(nic cloud.Object) bool {
		namesSubnet := func(o cloud.Object) bool { return value.Truthy(o["subnet"]) }
		return network != nil && value.Equal(nic["network"], network) && !slices.ContainsFunc(append(nic.Objects("fixed_ips"), nic), namesSubnet)
	}
	return t.kind == cloud.Port && picks(properties) || t.kind == cloud.Server && slices.ContainsFunc(properties.Objects("networks"), picks)
}

// holdsOn tells whether a node that is being replaced cannot be deleted while a property names it.
func holdsOn(target *plan.Node, property string) bool {
	if target == nil || cloudTypeOf(target) == nil {
		return false
	}
	kind := cloudTypeOf(target).kind
	return kind != nil && kind.PinnedBy(property)
}

// serverPolicies names the property that says how another is updated.
var serverPolicies = map[string]string{"image": "image_update_policy", "flavor": "flavor_update_policy", "user_data": "user_data_update_policy"}

func serverRemedy(property, policy string) plugins.Remedy {
	switch {
	case policy == "IGNORE":
		return plugins.Nothing
	case policy == "RESIZE":
		return plugins.InPlace
	case policy == "REBUILD" && property == "image":
		return plugins.InPlaceLosingData
	}
	return plugins.Replace
}

// data names what is lost with a resource of the type.
func (t *cloudType) data(node *plan.Node) string {
	if _, deleted := node.Operations[deleteOperation]; !deleted || t.kind == nil {
		return ""
	}
	if t.kind == cloud.KeyPair && !value.Truthy(node.Properties["public_key"]) {
		return "the private key"
	}
	return t.kind.Data()
}

// localReviser is for the types that exist in no cloud.
type localReviser struct{}

func (localReviser) Remedy(change plugins.Change) plugins.Remedy {
	_, updates := change.Node.Operations["cloudify.interfaces.lifecycle.update"]
	switch {
	case len(change.Path) == 0:
		return plugins.Nothing
	case holdsOn(change.Target, change.Path[0]) && holdsCloudResources(change.Node):
		return plugins.Replace // what it holds must be gone before the target can go
	case change.Node.Properties[dsl.Inside] != nil:
		return plugins.InPlace
	case !updates, slices.Contains([]string{"server", "signal_transport", "update_replace_value"}, change.Path[0]), change.Node.Properties["update_replace"] == true:
		return plugins.Replace
	}
	return plugins.InPlace
}

func holdsCloudResources(node *plan.Node) bool {
	return slices.ContainsFunc(value.Strings(mappingOf(node.Properties[dsl.Inside])["functions"]), func(function string) bool {
		return cloudTypes()[strings.TrimSuffix(function, ".create")] != nil
	})
}

func (localReviser) Data(node *plan.Node) string {
	if node.Types.Is("OS::Heat::RandomString") {
		return "the random string"
	}
	return ""
}
