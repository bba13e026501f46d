// Package plan is what every front end compiles to: nodes, relationships,
// operations and expressions, and the instances that they expand to. Nothing
// here tells which language a plan came from. A Plan survives encoding/json
// unchanged, and is not modified once it is compiled.
//
// Its Go names are promised to users only where the names that the manual shows need them.
package plan

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// NodeID names a node within its plan.
type NodeID string

// Types whose descendants have a meaning to the engine.
const (
	Compute     = "cloudify.nodes.Compute"
	ContainedIn = "cloudify.relationships.contained_in"
	ConnectedTo = "cloudify.relationships.connected_to"
	DependsOn   = "cloudify.relationships.depends_on"
)

// Plan is a blueprint with its inputs filled in.
type Plan struct {
	Description string `json:"description,omitempty"`
	// Inputs holds the value of each input, given or default.
	Inputs value.Map `json:"inputs,omitempty"`
	// HiddenInputs names the inputs whose values are secrets.
	HiddenInputs []string `json:"hidden_inputs,omitempty"`
	// FloatingInputs names those that follow their defaults in an update. The
	// others keep their values.
	FloatingInputs []string `json:"floating_inputs,omitempty"`
	// Immutable holds the values that no update may change, by the name of an input
	// or by the path of a nested template's parameter.
	Immutable value.Map `json:"immutable,omitempty"`
	Order     Order     `json:"order,omitempty"`
	// HiddenTexts are the secrets that the plan may hold untainted: what a template
	// writes in the open for a nested one's hidden parameter.
	HiddenTexts []string `json:"hidden_texts,omitempty"`
	// Secrets names the stored secrets that the plan is known to read.
	Secrets         []string                `json:"secrets,omitempty"`
	Nodes           []*Node                 `json:"nodes"`
	ScalingGroups   map[string]ScalingGroup `json:"scaling_groups,omitempty"`
	Groups          map[string]Group        `json:"groups,omitempty"`
	Outputs         map[string]Output       `json:"outputs,omitempty"`
	Capabilities    map[string]Output       `json:"capabilities,omitempty"`
	Workflows       map[string]Workflow     `json:"workflows,omitempty"`
	Plugins         map[string]Plugin       `json:"plugins,omitempty"`
	Labels          map[string][]string     `json:"labels,omitempty"`
	BlueprintLabels map[string][]string     `json:"blueprint_labels,omitempty"`
	// LateLabels holds, in place of Labels, each list of a label's values that
	// must be evaluated when the deployment is created. One with a secret may be in both.
	LateLabels value.Map `json:"late_labels,omitempty"`
	// Settings is the deployment_settings section, and may hold calls.
	Settings     value.Map `json:"settings,omitempty"`
	ResourceTags value.Map `json:"resource_tags,omitempty"`
	// PluginProperties holds what imports set, by key of Plugins.
	PluginProperties map[string]value.Map `json:"plugin_properties,omitempty"`
	// Namespaces maps each namespace to the id of the blueprint that holds its
	// files, or to "" for the plan's own blueprint.
	Namespaces map[string]string `json:"namespaces,omitempty"`
}

// IsReservedLabel tells whether a label is one of those that tie deployments together.
func IsReservedLabel(key string) bool { return strings.HasPrefix(strings.ToLower(key), "csys-") }

// Order is how an update replaces and removes instances.
type Order string

const (
	// DeleteFirst uninstalls all that goes, and then installs what comes.
	DeleteFirst Order = ""
	// SuccessorFirst makes what comes beside what goes, moves the dependants, and
	// deletes last. Only the relationships of a plugin's residents may have operations.
	SuccessorFirst Order = "successor_first"
)

// Node returns the node with the given id, or nil. It searches the whole list.
func (p *Plan) Node(id NodeID) *Node {
	if i := slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.ID == id }); i >= 0 {
		return p.Nodes[i]
	}
	return nil
}

// Resource splits a path that may start with a namespace, as a script_path
// may, into the id of the blueprint that holds the file ("" for the plan's
// own) and the path from that blueprint's main file.
func (p *Plan) Resource(path string) (blueprint, file string) {
	for end := len(path); ; {
		end = strings.LastIndex(path[:end], "--")
		if end < 0 {
			return "", path
		}
		if holder, known := p.Namespaces[path[:end]]; known {
			return holder, path[end+len("--"):]
		}
	}
}

// Hierarchy lists a type's ancestors from the root down to the type itself.
type Hierarchy []string

// Is tells whether the type is, or derives from, the named one.
func (h Hierarchy) Is(name string) bool { return slices.Contains(h, name) }

// Type returns the name of the type itself.
func (h Hierarchy) Type() string {
	if len(h) == 0 {
		return ""
	}
	return h[len(h)-1]
}

// Node is the template from which instances are made.
type Node struct {
	ID    NodeID    `json:"id"`
	Types Hierarchy `json:"types"`
	// Host is the nearest Compute up the chain of containers, which may be
	// the node itself.
	Host          NodeID         `json:"host,omitempty"`
	Properties    value.Map      `json:"properties,omitempty"`
	Counts        Counts         `json:"counts"`
	Operations    Operations     `json:"operations,omitempty"`
	Relationships []Relationship `json:"relationships,omitempty"`
	Pos           diag.Pos       `json:"pos,omitzero"`
	Hooks         []Hook         `json:"hooks,omitempty"`
	Restrictions  []Restriction  `json:"restrictions,omitempty"`
	// Tainted is nil, or the node with each secret in it a value.Secret. The node itself has
	// plain values, so that hiding an input changes nothing that is planned.
	Tainted *Node `json:"tainted,omitempty"`
}

// Container returns the node that n is contained in.
func (n *Node) Container() (NodeID, bool) {
	for _, r := range n.Relationships {
		if r.Types.Is(ContainedIn) {
			return r.Target, true
		}
	}
	return "", false
}

// Unbounded as a maximum count or a number of retries means no limit.
const Unbounded = -1

// Counts says how many instances there are in each container.
type Counts struct {
	Default int `json:"default_instances"`
	Min     int `json:"min_instances"`
	Max     int `json:"max_instances"`
}

// Relationship leads from the node that declares it to Target.
type Relationship struct {
	Types            Hierarchy  `json:"types"`
	Target           NodeID     `json:"target"`
	Properties       value.Map  `json:"properties,omitempty"`
	SourceOperations Operations `json:"source_operations,omitempty"`
	TargetOperations Operations `json:"target_operations,omitempty"`
	Pos              diag.Pos   `json:"pos,omitzero"`
}

// Operations holds the mapped operations, and only those, by full name, such
// as cloudify.interfaces.lifecycle.create.
type Operations map[string]Operation

// Executor says on which machine an operation runs.
type Executor string

// Auto is the host's agent if the instance has a host, else the manager.
const (
	OnManager Executor = "central_deployment_agent"
	OnHost    Executor = "host_agent"
	Auto      Executor = "auto"
)

// Operation maps one step of an interface to a plugin's function.
type Operation struct {
	// Plugin is a key of Plan.Plugins.
	Plugin   string    `json:"plugin"`
	Function string    `json:"function"`
	Executor Executor  `json:"executor,omitempty"`
	Inputs   value.Map `json:"inputs,omitempty"`
	// MaxRetries and RetryInterval are nil unless the blueprint sets them.
	MaxRetries *int `json:"max_retries,omitempty"`
	// RetryInterval and Timeout are in seconds.
	RetryInterval      *float64 `json:"retry_interval,omitempty"`
	Timeout            float64  `json:"timeout,omitempty"`
	TimeoutRecoverable bool     `json:"timeout_recoverable,omitempty"`
	// These tell a stated zero or false from none, for display only.
	StatesTimeout            bool     `json:"states_timeout,omitempty"`
	StatesTimeoutRecoverable bool     `json:"states_timeout_recoverable,omitempty"`
	Pos                      diag.Pos `json:"pos,omitzero"`
}

// Plugin is a blueprint's declaration of a plugin.
type Plugin struct {
	Name    string `json:"name"`
	Package string `json:"package,omitempty"`
	// Version may be a range, such as ">=2", if there is no Upload.
	Version string `json:"version,omitempty"`
	// Upload is the id of the uploaded plugin that was chosen for it, if there was one.
	Upload string `json:"upload,omitempty"`
	Source string `json:"source,omitempty"`
	// Preinstalled tells that it says "install: false".
	Preinstalled bool `json:"preinstalled,omitempty"`
	// InstallArguments are for pip.
	InstallArguments string   `json:"install_arguments,omitempty"`
	Executor         Executor `json:"executor,omitempty"`
}

// ScalingGroup is a set of nodes and groups that are copied together.
type ScalingGroup struct {
	Members []string `json:"members"`
	Counts  Counts   `json:"counts"`
	// NamedByMembers lets a scale call it by the name of any node in it.
	NamedByMembers bool     `json:"named_by_members,omitempty"`
	Pos            diag.Pos `json:"pos,omitzero"`
}

// Group is a set of nodes that policies watch.
type Group struct {
	Members  []string          `json:"members"`
	Policies map[string]Policy `json:"policies,omitempty"`
}

// Policy fires its triggers when its condition holds.
type Policy struct {
	Type       string             `json:"type"`
	Properties value.Map          `json:"properties,omitempty"`
	Triggers   map[string]Trigger `json:"triggers,omitempty"`
}

// Trigger is what a policy does.
type Trigger struct {
	Type       string    `json:"type"`
	Parameters value.Map `json:"parameters,omitempty"`
}

// Output is an expression that a deployment publishes.
type Output struct {
	Description string    `json:"description,omitempty"`
	Value       value.Box `json:"value"`
	// Failure says why a template's output can have no value, or is "".
	Failure string `json:"failure,omitempty"`
}

// BuiltInPrefix reaches a built-in workflow whose name a blueprint has given to another.
const BuiltInPrefix = "builtin."

// Workflow is a declared workflow. The built-in ones have Functions such as
// cloudify.plugins.workflows.install.
type Workflow struct {
	Plugin       string               `json:"plugin"`
	Function     string               `json:"function"`
	Parameters   map[string]Parameter `json:"parameters,omitempty"`
	Availability *Availability        `json:"availability,omitempty"`
	// Procedure is set for RunProcedure, and for an install or an uninstall that has steps of its own.
	Procedure *Procedure `json:"procedure,omitempty"`
}

// Availability limits when a workflow may start.
type Availability struct {
	Disabled bool `json:"disabled,omitempty"`
	// InstancesActive lists "all", "partial" or "none"; one must hold.
	InstancesActive []string `json:"instances_active,omitempty"`
	// NodeTypes lists types of which the plan must have one.
	NodeTypes []string `json:"node_types,omitempty"`
}

// Parameter declares an input of a blueprint or a parameter of a workflow.
type Parameter struct {
	Type string `json:"type,omitempty"`
	// ItemType is the type of a list's items. With one, the constraints apply
	// to each item.
	ItemType     string `json:"item_type,omitempty"`
	Description  string `json:"description,omitempty"`
	DisplayLabel string `json:"display_label,omitempty"`
	// Default counts only with HasDefault, as null is a default too.
	Default    value.Box `json:"default,omitzero"`
	HasDefault bool      `json:"has_default,omitempty"`
	// Optional parameters may be left out although they have no default.
	Optional    bool        `json:"optional,omitempty"`
	Hidden      bool        `json:"hidden,omitempty"`
	Constraints []value.Map `json:"constraints,omitempty"`
}

// InputGroup names inputs that a form shows together, in their order.
type InputGroup struct {
	Label       string   `json:"label"`
	Description string   `json:"description,omitempty"`
	Inputs      []string `json:"inputs"`
}

// Required tells whether a value must be given.
func (p Parameter) Required() bool { return !p.HasDefault && !p.Optional }
