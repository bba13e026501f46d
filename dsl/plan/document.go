package plan

import (
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Document is a plan with its instances, under the field names of Cloudify's
// deployment  Calls are spelled as in a blueprint. It is for showing: a
// plan cannot be read back from it.
type Document struct {
	Description     string                          `json:"description,omitempty"`
	Nodes           []NodeDocument                  `json:"nodes"`
	NodeInstances   []InstanceDocument              `json:"node_instances"`
	ScalingGroups   map[string]ScalingGroupDocument `json:"scaling_groups"`
	Groups          map[string]Group                `json:"groups"`
	Outputs         map[string]Output               `json:"outputs"`
	Capabilities    map[string]Output               `json:"capabilities"`
	Workflows       map[string]WorkflowDocument     `json:"workflows"`
	Labels          map[string]LabelDocument        `json:"labels"`
	BlueprintLabels map[string]LabelDocument        `json:"blueprint_labels"`
}

// NodeDocument is a node in a Document.
type NodeDocument struct {
	ID            NodeID    `json:"id"`
	Type          string    `json:"type"`
	TypeHierarchy []string  `json:"type_hierarchy"`
	HostID        NodeID    `json:"host_id,omitempty"`
	Properties    value.Map `json:"properties"`
	Capabilities  struct {
		Scalable struct {
			Properties Counts `json:"properties"`
		} `json:"scalable"`
	} `json:"capabilities"`
	Operations    map[string]OperationDocument `json:"operations"`
	Relationships []RelationshipDocument       `json:"relationships"`
}

// RelationshipDocument is a node's relationship in a Document.
type RelationshipDocument struct {
	Type             string                       `json:"type"`
	TypeHierarchy    []string                     `json:"type_hierarchy"`
	TargetID         NodeID                       `json:"target_id"`
	Properties       value.Map                    `json:"properties"`
	SourceOperations map[string]OperationDocument `json:"source_operations"`
	TargetOperations map[string]OperationDocument `json:"target_operations"`
}

// OperationDocument is a mapped operation in a Document.
type OperationDocument struct {
	Plugin             string    `json:"plugin"`
	Operation          string    `json:"operation"`
	Executor           Executor  `json:"executor,omitempty"`
	Inputs             value.Map `json:"inputs"`
	MaxRetries         *int      `json:"max_retries,omitempty"`
	RetryInterval      *float64  `json:"retry_interval,omitempty"`
	Timeout            *float64  `json:"timeout,omitempty"`
	TimeoutRecoverable *bool     `json:"timeout_recoverable,omitempty"`
}

// InstanceDocument is an instance in a Document.
type InstanceDocument struct {
	ID            InstanceID     `json:"id"`
	NodeID        NodeID         `json:"node_id"`
	HostID        InstanceID     `json:"host_id,omitempty"`
	Index         int            `json:"index"`
	Relationships []LinkDocument `json:"relationships"`
	ScalingGroups []GroupCopy    `json:"scaling_groups,omitempty"`
}

// LinkDocument is an instance's relationship in a Document.
type LinkDocument struct {
	Type       string     `json:"type"`
	TargetID   InstanceID `json:"target_id"`
	TargetName NodeID     `json:"target_name"`
}

// ScalingGroupDocument is a scaling group in a Document.
type ScalingGroupDocument struct {
	Members    []string `json:"members"`
	Properties Counts   `json:"properties"`
}

// WorkflowDocument is a workflow in a Document.
type WorkflowDocument struct {
	Plugin     string                       `json:"plugin"`
	Operation  string                       `json:"operation"`
	Parameters map[string]ParameterDocument `json:"parameters"`
}

// ParameterDocument is the declaration of a parameter or an input. Default is
// nil if there is none, which is not the same as a null.
type ParameterDocument struct {
	Type         string      `json:"type,omitempty"`
	ItemType     string      `json:"item_type,omitempty"`
	Description  string      `json:"description,omitempty"`
	Default      *value.Box  `json:"default,omitempty"`
	Constraints  []value.Map `json:"constraints,omitempty"`
	DisplayLabel string      `json:"display_label,omitempty"`
	Hidden       bool        `json:"hidden,omitempty"`
	// Required is nil, or false for one that may be left out with no default.
	Required *bool `json:"required,omitempty"`
}

// LabelDocument is a label in a Document.
type LabelDocument struct {
	Values []any `json:"values"`
}

// Describe returns the Document of a plan and its instances, which may be none.
func Describe(p *Plan, instances []*Instance) Document {
	labels := func(values []string) LabelDocument { return LabelDocument{value.List(values)} }
	output := func(o Output) Output {
		return Output{Description: o.Description, Value: value.Box{V: value.Portable(o.Value.V)}}
	}
	d := Document{
		Description:   p.Description,
		Nodes:         make([]NodeDocument, len(p.Nodes)),
		NodeInstances: make([]InstanceDocument, len(instances)),
		ScalingGroups: mapEach(p.ScalingGroups,
			func(g ScalingGroup) ScalingGroupDocument { return ScalingGroupDocument{g.Members, g.Counts} }),
		Groups:          mapEach(p.Groups, func(g Group) Group { return g }),
		Outputs:         mapEach(p.Outputs, output),
		Capabilities:    mapEach(p.Capabilities, output),
		Workflows:       mapEach(p.Workflows, DescribeWorkflow),
		Labels:          mapEach(p.Labels, labels),
		BlueprintLabels: mapEach(p.BlueprintLabels, labels),
	}
	for key, values := range written(p.LateLabels) {
		d.Labels[key] = LabelDocument{values.([]any)}
	}
	nodes := make(map[NodeID]*Node, len(p.Nodes))
	for i, n := range p.Nodes {
		nodes[n.ID], d.Nodes[i] = n, DescribeNode(n)
	}
	for i, instance := range instances {
		d.NodeInstances[i] = DescribeInstance(nodes[instance.Node], instance)
	}
	return d
}

// DescribeNode returns one node as a Document has it.
func DescribeNode(n *Node) NodeDocument {
	d := NodeDocument{
		ID:            n.ID,
		Type:          n.Types.Type(),
		TypeHierarchy: n.Types,
		HostID:        n.Host,
		Properties:    written(n.Properties),
		Operations:    mapEach(n.Operations, describeOperation),
		Relationships: make([]RelationshipDocument, len(n.Relationships)),
	}
	d.Capabilities.Scalable.Properties = n.Counts
	for i, r := range n.Relationships {
		d.Relationships[i] = RelationshipDocument{
			Type: r.Types.Type(), TypeHierarchy: r.Types, TargetID: r.Target, Properties: written(r.Properties),
			SourceOperations: mapEach(r.SourceOperations, describeOperation),
			TargetOperations: mapEach(r.TargetOperations, describeOperation),
		}
	}
	return d
}

// DescribeInstance returns one instance of n as a Document has it.
func DescribeInstance(n *Node, instance *Instance) InstanceDocument {
	links := make([]LinkDocument, len(instance.Links))
	for i, link := range instance.Links {
		r := &n.Relationships[link.Relationship]
		links[i] = LinkDocument{r.Types.Type(), link.Target, r.Target}
	}
	return InstanceDocument{instance.ID, instance.Node, instance.Host, instance.Index, links, instance.Groups}
}

// DescribeParameter returns one declaration as a Document has it.
func DescribeParameter(p Parameter) ParameterDocument {
	d := ParameterDocument{
		Type:         p.Type,
		ItemType:     p.ItemType,
		Description:  p.Description,
		Constraints:  p.Constraints,
		DisplayLabel: p.DisplayLabel,
		Hidden:       p.Hidden,
	}
	if p.Optional {
		d.Required = new(false)
	}
	if p.HasDefault {
		d.Default = &value.Box{V: value.Portable(p.Default.V)}
	}
	return d
}

// DescribeWorkflow returns the document of a workflow's declaration.
func DescribeWorkflow(w Workflow) WorkflowDocument {
	return WorkflowDocument{w.Plugin, w.Function, mapEach(w.Parameters, DescribeParameter)}
}

func describeOperation(op Operation) OperationDocument {
	d := OperationDocument{
		Plugin: op.Plugin, Operation: op.Function, Executor: op.Executor, Inputs: written(op.Inputs),
		MaxRetries: op.MaxRetries, RetryInterval: op.RetryInterval,
	}
	if op.Timeout != 0 || op.StatesTimeout {
		d.Timeout = &op.Timeout
	}
	if op.TimeoutRecoverable || op.StatesTimeoutRecoverable {
		d.TimeoutRecoverable = &op.TimeoutRecoverable
	}
	return d
}

func written(m value.Map) value.Map { return mapEach(m, value.Portable) }

func mapEach[From, To any](m map[string]From, convert func(From) To) map[string]To {
	out := make(map[string]To, len(m))
	for key, item := range m {
		out[key] = convert(item)
	}
	return out
}
