// Package service is a TOSCA service once the language is done with it: inputs are filled in,
// requirements have their targets, and substituted nodes are replaced by what implements them.
// It is the same for every version of the language.
package service

import (
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Service is a service template with its inputs. In its values, all that needs no deployment has been evaluated,
// a secret is a value.Secret, and a scalar is the text that was written, such as "4 GB".
type Service struct {
	// Nodes are in the order of the template.
	Nodes     []*Node
	Policies  []Policy
	Outputs   map[string]plan.Output
	Workflows map[string]Workflow
}

// Node is one node of the service. A template with a count has one for each index.
type Node struct {
	ID plan.NodeID
	// Types has the normative ones under their full names in version 1.3, such as tosca.nodes.Compute.
	Types plan.Hierarchy
	// Properties and Attributes hold what was assigned, and else the defaults.
	Properties, Attributes value.Map
	Capabilities           map[string]Capability
	// Relationships are in the order of the requirements.
	Relationships []Relationship
	Operations    []Operation
	Artifacts     map[string]Artifact
	Pos           diag.Pos
}

// Capability is what a node offers under one name.
type Capability struct {
	Types      plan.Hierarchy
	Properties value.Map
}

// Relationship is a requirement that has been fulfilled.
type Relationship struct {
	Requirement string
	// Types is empty if neither the requirement nor its definition names one.
	Types  plan.Hierarchy
	Target plan.NodeID
	// Capability is the target's, or "" if the requirement asked only for the node.
	Capability string
	Properties value.Map
	Operations []Operation
	Pos        diag.Pos
}

// Role is what an interface is to an orchestrator.
type Role int

// Standard is the lifecycle of a node, and Configure that of a relationship. Any other runs only when it is called.
const (
	Other Role = iota
	Standard
	Configure
)

// Operation is one that has an implementation.
type Operation struct {
	// Interface is the name under which the node or the relationship has it.
	Interface, Name string
	Role            Role
	Primary         Artifact
	Dependencies    []Artifact
	// Inputs include those of the interface.
	Inputs value.Map
	// Outputs says where each output of the artifact is kept.
	Outputs map[string]Destination
	// Host is "", SELF, HOST, SOURCE, TARGET or ORCHESTRATOR.
	Host string
	// Timeout is in seconds, or 0.
	Timeout int64
	Pos     diag.Pos
}

// FullName is the name by which a workflow calls the operation.
func (o Operation) FullName() string { return o.Interface + "." + o.Name }

// Destination is the runtime property that an output is kept in.
type Destination struct {
	// Of is Self for a node's operation, and Source or Target for a relationship's.
	Of       string
	Property string
}

// Artifact is a file that belongs to a node or implements an operation.
type Artifact struct {
	// Types is empty if none is stated, and the file's extension tells none.
	Types plan.Hierarchy
	// File is a URL, or a path from the main file's folder. In an image's repository it may be a bare name.
	File string
	// Missing tells that File is a path at which there is no file.
	Missing                     bool
	DeployPath                  string
	Checksum, ChecksumAlgorithm string
	Properties                  value.Map
	Pos                         diag.Pos
}

// Policy applies to the nodes that it names, and to the members of the groups that it names.
type Policy struct {
	Name       string
	Types      plan.Hierarchy
	Properties value.Map
	Targets    []plan.NodeID
	// Triggers has the position of each, by name.
	Triggers map[string]diag.Pos
	Pos      diag.Pos
}
