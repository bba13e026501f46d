package lower

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const cloudPlugin = "heat"

// cloud adds the nodes that stand for resources of OpenStack.
type cloud struct{ *lowering }

func (l *lowering) cloud() cloud { return cloud{l} }

func (l cloud) build() {
	var servers []*machine
	for _, n := range l.all {
		switch {
		case n.isMachine() && n.machine.origin == inCloud:
			n.machine.server = &server{}
			servers = append(servers, n.machine)
		case n.isMachine():
			l.reach(n.machine)
		case n.ours(volumeType):
			l.volume(n)
		case n.ours(networkType):
			l.networks().declare(n)
		}
	}
	for _, n := range l.all {
		if n.ours(portType) {
			l.networks().port(n)
		}
	}
	for _, m := range servers {
		l.servers().build(m)
	}
	for _, n := range l.all {
		l.checkAttachments(n)
		if n.ours(balancerType) {
			l.balancer(n)
		}
	}
}

// add adds a node that waits for all that its properties read.
func (l cloud) add(name, typeName string, pos diag.Pos, properties map[string]any) *plan.Node {
	n := &plan.Node{
		ID: plan.NodeID(l.freeName(name)), Types: plan.Hierarchy{typeName}, Counts: exactlyOne, Pos: pos,
		Properties: stated(properties),
	}
	read := map[string]*plan.Node{}
	value.Walk(properties, func(call *value.Call) {
		if call.Name == identityFunction || call.Name == publishedFunction {
			id := value.Strings(call.Args)[0]
			read[id] = &plan.Node{ID: plan.NodeID(id)}
		}
	})
	require(n, inOrder(read)...)
	l.plan.Nodes = append(l.plan.Nodes, n)
	return n
}

// part adds a resource that belongs to a node.
func (l cloud) part(owner *node, part, typeName string, properties map[string]any) *plan.Node {
	n := l.add(string(owner.ID)+"."+part, typeName, owner.Pos, properties)
	mapResource(n, string(owner.ID))
	return n
}

// common returns a resource of the whole deployment, which it adds at the first call.
func (l cloud) common(name, typeName string, properties func() map[string]any) *plan.Node {
	if l.shared[name] == nil {
		l.shared[name] = l.add("deployment."+name, typeName, diag.Pos{}, properties())
		mapResource(l.shared[name], name)
	}
	return l.shared[name]
}

// physicalName stands for a name in the cloud that no other deployment has.
func physicalName(name string) any { return &value.Call{Name: "physical_name", Args: name} }

// mapResource gives a node the operations of its type, which is one of Heat's.
func mapResource(n *plan.Node, name string) {
	n.Operations = plan.Operations{}
	for _, operation := range []string{
		"lifecycle.create", "lifecycle.update", "lifecycle.delete", "lifecycle.check_drift", "lifecycle.heal",
		"validation.check_status",
	} {
		mapped := plan.Operation{
			Plugin: cloudPlugin, Function: n.Types.Type() + operation[strings.IndexByte(operation, '.'):],
			Executor: plan.OnManager, Pos: n.Pos,
		}
		if operation == "lifecycle.create" || operation == "lifecycle.update" {
			mapped.Inputs = value.Map{"name": physicalName(name)}
		}
		n.Operations["cloudify.interfaces."+operation] = mapped
	}
}

// choose adds a node that finds something in the cloud, and keeps to it while its properties stay.
func (l cloud) choose(name, what string, pos diag.Pos, properties map[string]any) *plan.Node {
	n := l.add(name, "choice."+what, pos, properties)
	choose := own("choose_"+what, nil, nil)
	n.Operations = plan.Operations{lifecycle + "create": choose, lifecycle + "update": choose}
	return n
}

// bytes reads a size, or gives 0.
func (l cloud) bytes(n *node, properties value.Map, name string) float64 {
	if properties[name] == nil {
		return 0
	}
	text, _ := value.Reveal(properties[name]).(string)
	size, known := service.Bytes(text)
	if !known {
		l.obstacle(n.Pos, "the %s of %q must be a size that is known before anything is made", name, n.ID)
	}
	return size
}

// refuse reports those of some properties that are given.
func (l cloud) refuse(n *node, properties value.Map, why string, names ...string) {
	for _, name := range names {
		if value.Truthy(properties[name]) {
			l.obstacle(n.Pos, "the property %s of %q would have no effect, as %s", name, n.ID, why)
		}
	}
}
