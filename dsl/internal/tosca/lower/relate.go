package lower

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

var (
	dependsOn   = plan.Hierarchy{plan.DependsOn}
	containedIn = plan.Hierarchy{plan.DependsOn, plan.ContainedIn}
)

func require(source *plan.Node, targets ...*plan.Node) {
	for _, target := range targets {
		if target != nil { // of two relationships with one target, instances have the later
			source.Relationships = append(source.Relationships, plan.Relationship{Types: dependsOn, Target: target.ID})
		}
	}
}

func contain(inner, outer *plan.Node) {
	inner.Relationships = append(inner.Relationships, plan.Relationship{Types: containedIn, Target: outer.ID})
}

// relate adds the relationships of the service.
func (l *lowering) relate() {
	settled := map[*node]bool{}
	for _, n := range l.all {
		if n.machine != nil && n.machine.server != nil {
			n.planned.Host = n.machine.compute.resource.ID
		}
		if n.resource != nil {
			contain(n.planned, n.resource)
			n.planned.Properties[placeProperty], n.published["tosca_id"] = idOf(n.resource), idOf(n.resource)
		}
		l.awaitWhatIsRead(n, settled)
		contained := n.resource != nil
		for _, r := range n.Relationships {
			types, target := dependsOn, l.byID[r.Target]
			if isHosting(r) && target == n.container && !contained {
				types, contained = containedIn, true
				n.planned.Properties[placeProperty] = idOf(target.planned)
			}
			n.planned.Relationships = append(n.planned.Relationships, plan.Relationship{
				Types: slices.Concat(types, r.Types), Target: r.Target, Properties: r.Properties, Pos: r.Pos,
			})
			if n.resource != nil && isPlainDependency(n, target, r) {
				require(n.resource, target.planned)
			}
		}
	}
}

// isPlainDependency tells that a node's resource has to wait for the target too. A port is made before its server,
// and a balancer's members wait in its place.
func isPlainDependency(source, target *node, r service.Relationship) bool {
	return !source.ours(portType) && !source.ours(balancerType) && !r.Types.Is(attachesTo) && !target.ours(networkType)
}

// awaitWhatIsRead has software wait for the cloud's resources whose attributes it reads, required or not.
func (l *lowering) awaitWhatIsRead(n *node, known map[*node]bool) {
	if n.resource != nil {
		return
	}
	reads := []any{n.Properties}
	for _, operation := range n.Operations {
		reads = append(reads, operation.Inputs)
	}
	for _, r := range n.Relationships {
		for _, operation := range r.Operations {
			reads = append(reads, operation.Inputs)
		}
	}
	awaited := map[string]*plan.Node{}
	eachRead(reads, func(_ *value.Call, of, _ string) {
		source := l.byID[plan.NodeID(of)]
		if source != nil && (n.machine == nil || source != n.machine.compute) && l.needsNoSoftware(source, known) {
			awaited[of] = source.planned
		}
	})
	for _, r := range n.Relationships {
		delete(awaited, string(r.Target))
	}
	require(n.planned, inOrder(awaited)...)
}

// needsNoSoftware tells that a node and all that it requires are a cloud's resources, so waiting for it makes no loop.
func (l *lowering) needsNoSoftware(n *node, known map[*node]bool) bool {
	if answer, asked := known[n]; asked {
		return answer
	}
	known[n] = false
	known[n] = n.resource != nil && !slices.ContainsFunc(n.Relationships, func(r service.Relationship) bool {
		return !l.needsNoSoftware(l.byID[r.Target], known)
	})
	return known[n]
}
