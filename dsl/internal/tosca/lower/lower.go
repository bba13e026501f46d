// Package lower turns a TOSCA service into a plan.
//
// Each node of the service is a node of the plan, whose operations are functions of plugins/tosca. What it needs in
// a cloud are further nodes, named NODE.PART, whose operations are those of plugins/heat.
package lower

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// The normative types that have a meaning here.
const (
	computeType  = "tosca.nodes.Compute"
	volumeType   = "tosca.nodes.Storage.BlockStorage"
	networkType  = "tosca.nodes.network.Network"
	portType     = "tosca.nodes.network.Port"
	balancerType = "tosca.nodes.LoadBalancer"

	hostedOn   = "tosca.relationships.HostedOn"
	attachesTo = "tosca.relationships.AttachesTo"
)

// lowering is the state of one call of Plan.
type lowering struct {
	settings value.Map
	main     source.Location
	report   *diag.Report
	plan     *plan.Plan

	all  []*node
	byID map[plan.NodeID]*node
	// taken holds the names of the plan's nodes and scaling groups.
	taken map[string]bool
	// shared holds the nodes that the whole deployment uses, by name.
	shared map[string]*plan.Node
	// digests holds those of the files that have been read.
	digests map[string]string
	// read holds each attribute that the service reads of a node.
	read map[attribute]bool
}

type attribute struct {
	of   *node
	name string
}

// node is one of the service, with all that has been decided about it.
type node struct {
	*service.Node
	planned *plan.Node
	// container is what it is hosted on, or nil.
	container *node
	// machine is that of the Compute which it is or is hosted on, or nil.
	machine *machine
	// resource is the cloud's resource that it stands for, or nil.
	resource *plan.Node
	// network is set for a Network.
	network *network
	// attachedTo is the Compute whose server has this port or volume, or nil.
	attachedTo *node
	// related tells that it is an end of a relationship that has operations.
	related bool
	// published holds the expressions of the attributes that the orchestrator sets.
	published map[string]any
	// group is the scaling group that it is copied with, or "". It counts that of the container once it is placed.
	group  string
	placed bool
}

// Plan lowers a service. Settings are the values given for Inputs. What cannot be deployed is reported as an
// obstacle, and the plan can be expanded all the same.
func Plan(s *service.Service, settings value.Map, request frontend.Request, report *diag.Report) *plan.Plan {
	l := &lowering{
		settings: settings, main: request.Main, report: report,
		plan: &plan.Plan{
			Order: plan.SuccessorFirst, Outputs: s.Outputs, Workflows: maps.Clone(standardWorkflows()),
			Plugins: map[string]plan.Plugin{ownPlugin: {Name: ownPlugin}, cloudPlugin: {Name: cloudPlugin}},
		},
		byID: make(map[plan.NodeID]*node, len(s.Nodes)), taken: make(map[string]bool, len(s.Nodes)),
		shared: map[string]*plan.Node{}, digests: map[string]string{}, read: map[attribute]bool{},
	}
	for _, n := range s.Nodes {
		l.declare(n)
	}
	l.findHosts()
	l.survey(s)
	l.procedures().survey(s.Workflows)
	l.cloud().build()
	l.scaler().build(s.Policies)
	l.relate()
	for _, n := range l.all {
		l.checkImplemented(n)
		l.scripts().mapOperations(n)
	}
	l.procedures().build(s.Workflows)
	return l.plan
}

var standardWorkflows = sync.OnceValue(func() map[string]plan.Workflow {
	return cloudify.StandardWorkflows(
		"install", "uninstall", "reinstall", "scale", "heal", "check_status", "check_drift", "execute_operation")
})

var exactlyOne = plan.Counts{Default: 1, Min: 1, Max: 1}

func (l *lowering) declare(declared *service.Node) {
	n := &node{Node: declared, published: map[string]any{}, planned: &plan.Node{
		ID: declared.ID, Types: declared.Types, Properties: value.Map{}, Counts: exactlyOne, Pos: declared.Pos,
	}}
	maps.Copy(n.planned.Properties, declared.Properties)
	l.all, l.byID[n.ID], l.taken[string(n.ID)] = append(l.all, n), n, true
	l.plan.Nodes = append(l.plan.Nodes, n.planned)
}

// freeName returns a name like the wanted one that nothing in the plan has.
func (l *lowering) freeName(wanted string) string {
	for l.taken[wanted] {
		wanted += "_"
	}
	l.taken[wanted] = true
	return wanted
}

func (l *lowering) obstacle(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	return service.Obstacle(l.report, pos, format, args...)
}

// needsImplementing lists the types that stand for more than data, and for which we bring no implementation.
var needsImplementing = []string{
	"tosca.nodes.SoftwareComponent", "tosca.nodes.WebApplication", "tosca.nodes.Database",
	"tosca.nodes.Container.Application", "tosca.nodes.Abstract.Compute", "tosca.nodes.Abstract.Storage",
	"tosca.nodes.Storage.ObjectStorage",
}

func (l *lowering) checkImplemented(n *node) {
	deploys := func(a service.Artifact) bool { return a.DeployPath != "" }
	if !slices.ContainsFunc(needsImplementing, n.Types.Is) || n.Types.Is(computeType) || n.Types.Is(volumeType) ||
		len(n.Operations) > 0 || n.related || n.holdsData() || slices.ContainsFunc(inOrder(n.Artifacts), deploys) {
		return
	}
	l.obstacle(n.Pos, "nothing implements %q, which is a %s", n.ID, n.Types.Type()).
		Hint = "give it a create operation, or a template that substitutes it"
}

// holdsData tells a component of no particular kind whose attributes the template gives.
func (n *node) holdsData() bool {
	kind := slices.Index(n.Types, "tosca.nodes.SoftwareComponent")
	if kind < 0 || kind+1 == len(n.Types) || strings.HasPrefix(n.Types[kind+1], "tosca.nodes.") {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Keys(n.Attributes)), func(name string) bool {
		return name != "state" && !strings.HasPrefix(name, "tosca_") && n.Attributes[name] != nil
	})
}

// operation returns one of a node's lifecycle, or nil.
func (n *node) operation(name string) *service.Operation {
	for i, operation := range n.Operations {
		if operation.Role == service.Standard && operation.Name == name {
			return &n.Operations[i]
		}
	}
	return nil
}

// ours tells that the node is of a type that we make in a cloud, and that the template does not make it itself.
func (n *node) ours(typeName string) bool {
	return n.Types.Is(typeName) && n.operation("create") == nil
}

// inOrder returns the values of a map in the order of its keys.
func inOrder[V any](m map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// stated returns a mapping without the nulls and empty texts.
func stated(mapping map[string]any) map[string]any {
	maps.DeleteFunc(mapping, func(_ string, v any) bool { return v == nil || v == "" })
	return mapping
}
