package lower

import (
	"cmp"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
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

func originOf(compute *node) origin {
	if nonEmpty(compute.Attributes[privateAddress]) != nil || nonEmpty(compute.Attributes[publicAddress]) != nil {
		return existing
	}
	create := compute.operation("create")
	if create == nil {
		return inCloud
	}
	tellsAddress := func(d service.Destination) bool { return d.Property == privateAddress || d.Property == publicAddress }
	if slices.ContainsFunc(inOrder(create.Outputs), tellsAddress) || languageOf(create.Primary) == ansible {
		return selfMade
	}
	return inCloud
}

// findHosts gives each node its container and its machine.
func (l *lowering) findHosts() {
	for _, n := range l.all {
		if n.Types.Is(computeType) {
			n.machine = &machine{compute: n, origin: originOf(n)}
		} else if i := slices.IndexFunc(n.Relationships, isHosting); i >= 0 {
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
		if visit(n); n.machine != nil {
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

func (n *node) siteOf(operation service.Operation) site {
	if operation.Host == "ORCHESTRATOR" || n.machine == nil {
		return onManager
	}
	makes := operation.Role == service.Standard && (operation.Name == "create" || operation.Name == "delete")
	if n.machine.compute == n && n.machine.origin == selfMade && makes {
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

// survey finds the machines that operations need, and the attributes that are read.
func (l *lowering) survey(outputs map[string]plan.Output) {
	for _, output := range outputs {
		l.noteReads(output.Value.V, nil)
	}
	for _, n := range l.all {
		own := map[string]*node{service.Self: n}
		l.noteReads([]any{n.Properties, n.Attributes}, own)
		for _, operation := range n.Operations {
			l.noteReads(operation.Inputs, own)
			if n.siteOf(operation) == onSelf {
				n.machine.scripted = true
			}
		}
		for _, artifact := range n.Artifacts {
			if artifact.DeployPath != "" && n.machine != nil {
				n.machine.scripted = true
			}
		}
		for _, relationship := range n.Relationships {
			l.surveyRelationship(n, relationship)
		}
	}
}

func (l *lowering) surveyRelationship(source *node, relationship service.Relationship) {
	target := l.byID[relationship.Target]
	for _, operation := range relationship.Operations {
		source.related, target.related = true, true
		l.noteReads(operation.Inputs, map[string]*node{service.Source: source, service.Target: target})
		switch siteBetween(source, target, operation) {
		case onSource:
			source.machine.scripted = true
		case onTarget:
			target.machine.scripted = true
		default:
		}
	}
}

func (l *lowering) noteReads(v any, keywords map[string]*node) {
	eachRead(v, func(_ *value.Call, of, name string) {
		l.read[attribute{cmp.Or(keywords[of], l.byID[plan.NodeID(of)]), name}] = true
	})
}

// eachRead visits the calls in v that read an attribute, of a node or of what a keyword stands for.
func eachRead(v any, visit func(call *value.Call, of, name string)) {
	value.Walk(v, func(call *value.Call) {
		if args, _ := call.Args.([]any); call.Name == service.GetAttribute && len(args) >= 2 {
			visit(call, value.Text(args[0]), value.Text(args[1]))
		}
	})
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
	if m.scripted && m.origin == existing && (m.access["user"] == nil || m.access["key"] == nil) {
		l.obstacle(compute.Pos, "%q is an existing host, and nothing says how to log in to it", compute.ID).
			Hint = "give the inputs ssh_user and ssh_private_key, or for this machine the address localhost"
	}
}
