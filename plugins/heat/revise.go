package heat

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

//go:embed updates.yaml
var updatesFile string

// updateRules gives the remedy of each property, by type.
var updateRules = sync.OnceValue(func() map[string]map[string]plugins.Remedy {
	remedyOf := map[string]plugins.Remedy{
		"stored": plugins.Nothing, "in_place": plugins.InPlace, "replace": plugins.Replace, "immutable": plugins.Refuse,
	}
	declared, _ := yaml.Decode("updates.yaml", []byte(updatesFile)) // a test reads the same text
	all := map[string]map[string]plugins.Remedy{}
	for typeName, lists := range cloud.AsObject(declared) {
		all[typeName] = map[string]plugins.Remedy{}
		for word, remedy := range remedyOf {
			for _, property := range value.Strings(cloud.AsObject(lists)[word]) {
				all[typeName][property] = remedy
			}
		}
	}
	return all
})

// reviser implements plugins.Reviser, plugins.InputReviser and plugins.Comparer.
type reviser struct {
	localReviser
	driver     *cloud.Driver
	start      starter
	operations map[string]plugins.Operation
}

// localReviser has what needs no cloud.
type localReviser struct{}

// typeNameOf returns the built-in type of a node, whatever an environment calls it.
func typeNameOf(node *plan.Node) string {
	return strings.TrimSuffix(node.Operations[cloud.CreateOperation].Function, ".create")
}

// cloudTypeOf returns nil for a node that no cloud holds.
func cloudTypeOf(node *plan.Node) *cloudType { return cloudTypes()[typeNameOf(node)] }

func (reviser) Remedy(change plugins.Change) plugins.Remedy {
	if len(change.Path) == 0 {
		return plugins.Nothing // a dependency only orders
	} else if change.Node.Properties[plan.ChildrenProperty] != nil {
		return plugins.InPlace
	}
	typeName := typeNameOf(change.Node)
	remedy, ruled := updateRules()[typeName][change.Path[0]]
	if !ruled {
		return plugins.Refuse
	}
	if refine := refinements[typeName]; refine != nil {
		remedy = refine(change, remedy)
	}
	if _, updates := change.Node.Operations[cloud.UpdateOperation]; remedy == plugins.InPlace && !updates {
		return plugins.Replace // a stored plan may map none, for a type that holds nothing
	}
	return remedy
}

// refinements are for the types whose remedies depend on more than a property's name.
var refinements = map[string]func(change plugins.Change, listed plugins.Remedy) plugins.Remedy{
	"OS::Nova::Server": serverRemedy,
	remoteStackType:    remoteRemedy,
	containerType:      containerRemedy,
	"OS::Neutron::Port": func(change plugins.Change, listed plugins.Remedy) plugins.Remedy {
		if listed == plugins.InPlace && change.Node.Properties["replacement_policy"] == "REPLACE_ALWAYS" {
			return plugins.Replace
		}
		return listed
	},
	"OS::Neutron::FloatingIP": func(change plugins.Change, listed plugins.Remedy) plugins.Remedy {
		if len(change.Path) > 1 && change.Path[0] == "value_specs" && cloud.FloatingIP.Changes(change.Path[1]) {
			return plugins.InPlace
		}
		return listed
	},
	"OS::Heat::TestResource": func(change plugins.Change, listed plugins.Remedy) plugins.Remedy {
		if change.Path[0] == "value" && change.Node.Properties["update_replace"] == true {
			return plugins.Replace
		}
		return listed
	},
}

// serverPolicies names the property that says how another is updated.
var serverPolicies = map[string]string{
	"image": "image_update_policy", "flavor": "flavor_update_policy", "user_data": "user_data_update_policy",
}

func serverRemedy(change plugins.Change, listed plugins.Remedy) plugins.Remedy {
	properties, governor := change.Node.Properties, serverPolicies[change.Path[0]]
	if governor == "" {
		return listed
	}
	switch policy := properties[governor]; {
	case given.Pending(policy):
		return plugins.Refuse // a guess could cost the disk
	case policy == "IGNORE":
		return plugins.Nothing
	case policy == "RESIZE":
		return plugins.InPlace
	case policy == "REPLACE":
		return plugins.Replace
	case !value.Truthy(properties["image"]) && change.Path[0] == "user_data":
		return plugins.Refuse // a rebuild needs an image
	case change.Path[0] == "image" && value.Truthy(change.Old) != value.Truthy(change.New):
		return plugins.Replace // it boots from a volume before or after, which other properties say too
	}
	return plugins.InPlaceLosingData
}

func (reviser) InputRemedy(_ string, change plugins.Change) plugins.Remedy {
	if strings.HasPrefix(typeNameOf(change.Node), "lookup.") {
		return plugins.Replace // it only reads, and so reads again
	}
	if len(change.Path) == 0 {
		return plugins.Refuse
	}
	t := cloudTypeOf(change.Node)
	switch input := change.Path[0]; {
	case input == "metadata" && t != nil && t.kind == cloud.Server:
		return plugins.InPlace
	case input == "metadata", input == "name":
		return plugins.Nothing
	}
	return plugins.Refuse
}

func (reviser) Data(node *plan.Node) string {
	t := cloudTypeOf(node)
	_, deleted := node.Operations[cloud.DeleteOperation]
	switch {
	case isCopy(node):
		return "the snapshot's data"
	case node.Types.Is("OS::Heat::RandomString"):
		return "the random string"
	case node.Types.Is(remoteStackType) && deleted:
		return "all that is in the remote stack"
	case t == nil || t.kind == nil || !deleted || typeNameOf(node) == swiftHandleType:
		return ""
	case t.kind == cloud.KeyPair && !value.Truthy(node.Properties["public_key"]):
		return "the private key"
	}
	return t.kind.Data()
}
