package lower

import (
	"cmp"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// The inputs that we add. The first three are also there for each Compute, as NODE_NAME.
const (
	flavorInput   = "flavor"
	imageInput    = "image"
	userInput     = "ssh_user"
	keyInput      = "ssh_private_key"
	keyNameInput  = "key_name"
	directInput   = "ssh_to_private_address"
	networkInput  = "network"
	externalInput = "external_network"
)

// Inputs returns the optional inputs for what TOSCA leaves to the orchestrator.
func Inputs(nodes map[plan.NodeID]plan.Hierarchy) map[string]plan.Parameter {
	inputs := map[string]plan.Parameter{}
	text := func(description string) plan.Parameter {
		return plan.Parameter{Type: "string", Optional: true, Description: description}
	}
	for id, types := range nodes {
		if types.Is(computeType) {
			name := string(id)
			inputs[name+"_"+flavorInput] = text("The flavor of " + name + ".")
			inputs[name+"_"+imageInput] = text("The image of " + name + ".")
			inputs[name+"_"+userInput] = text("The user who logs in to " + name + ".")
		}
	}
	if len(inputs) == 0 {
		return inputs
	}
	inputs[flavorInput] = text("The flavor of every server. By default, the smallest that meets its host capability.")
	inputs[imageInput] = text("The image of every server. By default, the one that fits its os capability.")
	inputs[userInput] = text("The user who logs in to every host. By default, the one that its image has.")
	inputs[keyNameInput] = text("An existing key pair for the servers. By default, one is made for the deployment.")
	inputs[networkInput] = text("The network of the servers that have no Port. By default, the project's only one.")
	inputs[externalInput] = text("The network of floating IPs. By default, the cloud's only or default one.")
	inputs[keyInput] = plan.Parameter{
		Type: "string", Optional: true, Hidden: true,
		Description: "The private key for existing hosts and for key_name, as its text or the path of its file.",
	}
	inputs[directInput] = plan.Parameter{
		Type: "boolean", Optional: true,
		Description: "Reach servers at their private addresses, so that scripts need no floating IP.",
	}
	return inputs
}

// setting returns what is given for a Compute: for it or the template that it is a copy of, else for all, else in a
// property that its type has added.
func (l *lowering) setting(n *node, name string) any {
	template := string(n.ID)
	if base := strings.TrimRight(template, "0123456789"); strings.HasSuffix(base, "-") {
		template = strings.TrimSuffix(base, "-")
	}
	return cmp.Or(
		nonEmpty(l.settings[string(n.ID)+"_"+name]), nonEmpty(l.settings[template+"_"+name]),
		nonEmpty(l.settings[name]), nonEmpty(n.Properties[name]),
	)
}

// nonEmpty returns nil for an empty text, and for a collection, which names nothing.
func nonEmpty(v any) any {
	switch v.(type) {
	case []any, map[string]any:
		return nil
	}
	if v == "" {
		return nil
	}
	return v
}
