package lower

import (
	"cmp"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
)

const (
	privateAddress = "private_address"
	publicAddress  = "public_address"
	localhost      = "localhost"
)

// origin says where a Compute's machine comes from.
type origin int

const (
	// inCloud is a server that we make.
	inCloud origin = iota
	// existing has an address in the template.
	existing
	// selfMade is made by the Compute's own create operation, which tells its address.
	selfMade
)

// machine is what a Compute stands for.
type machine struct {
	compute *node
	origin  origin
	// residents are the Compute and all that is hosted on it.
	residents []*node
	// scripted tells that something is run on it, or copied to it.
	scripted bool
	// access says how operations reach it, and is nil for the manager's own machine.
	access map[string]any
	// private and public are the expressions of its addresses.
	private, public any
	// server is nil unless it is inCloud.
	*server
}

// machineOf returns nil for a node that is no Compute, or one that is installed on another as software is.
func machineOf(n *node) *machine {
	tellsAddress := func(d service.Destination) bool { return d.Property == privateAddress || d.Property == publicAddress }
	switch create := n.operation("create"); {
	case !n.Types.Is(computeType):
		return nil
	case nonEmpty(n.Attributes[privateAddress]) != nil || nonEmpty(n.Attributes[publicAddress]) != nil:
		return &machine{compute: n, origin: existing}
	case create == nil:
	case slices.ContainsFunc(inOrder(create.Outputs), tellsAddress):
		return &machine{compute: n, origin: selfMade}
	case slices.ContainsFunc(n.Relationships, isHosting):
		return nil
	case languageOf(create.Primary) == ansible:
		return &machine{compute: n, origin: selfMade}
	}
	return &machine{compute: n, origin: inCloud}
}

// isMachine tells a Compute that has a machine of its own.
func (n *node) isMachine() bool { return n.machine != nil && n.machine.compute == n }

// findHosts gives each node its container and its machine.
func (l *lowering) findHosts() {
	for _, n := range l.all {
		n.machine = machineOf(n)
		if i := slices.IndexFunc(n.Relationships, isHosting); i >= 0 && n.machine == nil {
			n.container = l.byID[n.Relationships[i].Target]
		}
	}
	const visiting, visited = 1, 2
	state := make(map[*node]int, len(l.all))
	var visit func(n *node)
	visit = func(n *node) {
		if state[n] != 0 {
			return
		}
		state[n] = visiting
		if n.container != nil && state[n.container] == visiting {
			l.obstacle(n.Pos, "%q is hosted on itself, through %q", n.ID, n.container.ID)
			n.container = nil
		} else if n.container != nil {
			visit(n.container)
			n.machine = n.container.machine
		}
		state[n] = visited
	}
	for _, n := range l.all {
		visit(n)
		if n.machine != nil {
			n.machine.residents = append(n.machine.residents, n)
		}
	}
}

func isHosting(r service.Relationship) bool { return r.Types.Is(hostedOn) }

// site says on whose host an operation runs.
type site string

const (
	onSelf    site = "self"
	onSource  site = "source"
	onTarget  site = "target"
	onManager site = "manager"
)

// siteOf has a machine that makes itself also started, stopped and deleted from outside.
func (n *node) siteOf(operation service.Operation) site {
	if operation.Host == "ORCHESTRATOR" || n.machine == nil ||
		n.isMachine() && n.machine.origin == selfMade && operation.Host == "" {
		return onManager
	}
	return onSelf
}

var targetsOwn = []string{"pre_configure_target", "post_configure_target", "add_source", "remove_source"}

// siteBetween is siteOf for a relationship. An end that has no host leaves the operation to the other.
func siteBetween(source, target *node, operation service.Operation) site {
	atTarget := operation.Host == service.Target ||
		operation.Host != service.Source && slices.Contains(targetsOwn, operation.Name)
	switch {
	case operation.Host == "ORCHESTRATOR", source.machine == nil && target.machine == nil:
		return onManager
	case source.machine == nil, atTarget && target.machine != nil:
		return onTarget
	}
	return onSource
}

// reach says how to get to a machine that is not ours to make.
func (l *lowering) reach(m *machine) {
	compute := m.compute
	if m.origin == selfMade {
		m.private, m.public = published(compute.planned, privateAddress), published(compute.planned, publicAddress)
	} else {
		private, public := nonEmpty(compute.Attributes[privateAddress]), nonEmpty(compute.Attributes[publicAddress])
		m.private, m.public = cmp.Or(private, public), cmp.Or(public, private)
		compute.published[privateAddress], compute.published[publicAddress] = m.private, m.public
		compute.planned.Properties[placeProperty] = m.public
	}
	if m.public == localhost {
		return
	}
	m.access = stated(map[string]any{
		"addresses": []any{m.public, m.private}, "user": l.setting(compute, userInput), "key": l.settings[keyInput],
	})
	if l.settings[directInput] == true {
		m.access["addresses"] = []any{m.private, m.public}
	}
	if m.origin == selfMade {
		m.access["machine"] = idOf(compute.planned)
	}
	if _, known := m.public.(string); known && m.scripted && (m.access["user"] == nil || m.access["key"] == nil) {
		l.obstacle(compute.Pos, "%q is an existing host, and nothing says how to log in to it", compute.ID).
			Hint = "give the inputs ssh_user and ssh_private_key, or for this machine the address localhost"
	}
}
