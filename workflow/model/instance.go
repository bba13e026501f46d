// Package model holds the plain values that the planner, the executor and the
// store share. It reads and writes nothing. Its names are not promised to users.
package model

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Instance is a node instance with all that workflows have made of it.
type Instance struct {
	plan.Instance
	State   lifecycle.State `json:"state"`
	Runtime value.Map       `json:"runtime,omitempty"`
	Private value.Map       `json:"private,omitempty"`
	Version int             `json:"version"`
	Owed    graph.Debt      `json:"owed,omitzero"`
	// Tainted holds those of Runtime that have secrets in them, with their taints.
	Tainted value.Map `json:"tainted,omitempty"`
	// Generation counts the successors that have been made for the instance.
	Generation int `json:"generation,omitempty"`
	// Retired is set for a generation that has been replaced or removed, and is yet
	// to be deleted. It has a Basis and an ID of its own, and no Links.
	Retired *Retirement  `json:"retired,omitempty"`
	Basis   *graph.Basis `json:"basis,omitempty"`
	// Values holds, by path, what each part of the node that depends on others
	// came to when the resource was last made or updated. A record from format 1
	// has Digests of them until then.
	Values  value.Map         `json:"values,omitempty"`
	Digests map[string]string `json:"applied,omitempty"`
	// Uses tells what the operations of the blueprint's own code have read.
	Uses []Use `json:"uses,omitempty"`
	// Live holds the attributes that were last seen to differ from Runtime.
	Live value.Map `json:"live,omitempty"`
	// Readings holds what it was given of others' attributes, by their paths.
	Readings map[string]Reading `json:"readings,omitempty"`
	// Broken and Drift are what the last checks found, until it is mended.
	Broken string  `json:"broken,omitempty"`
	Drift  []Drift `json:"drift,omitempty"`
	// Setback is nil unless the last attempt at one of its operations has failed.
	Setback *Setback `json:"setback,omitempty"`
	// Suspension is how far it has been suspended or resumed, and "" while it is in service.
	Suspension lifecycle.Milestone `json:"suspension,omitempty"`
	// System holds the system properties that Python code has set. They are read through SystemProperties.
	System value.Map `json:"system,omitempty"`
}

// BasisFor returns the Basis if an operation runs as the generation was made, and not as the plan now has it.
func (i *Instance) BasisFor(operation string) *graph.Basis {
	if i.Retired != nil || operation == lifecycle.Preupdate {
		return i.Basis
	}
	return nil
}

// Retirement tells where a retired generation stood.
type Retirement struct {
	Of plan.InstanceID `json:"of"`
	// Parents are the instances that held it, innermost first.
	Parents []plan.InstanceID `json:"holders,omitempty"`
}

// Setback is a failed attempt at an operation. It stands until that succeeds, or the instance's state changes.
type Setback struct {
	Execution string `json:"execution"`
	Operation string `json:"operation"`
	// Target is set for an operation of a relationship.
	Target plan.InstanceID `json:"target,omitempty"`
	// Reason is already redacted.
	Reason string `json:"reason"`
	// Retrying tells that the execution had not given up.
	Retrying bool `json:"retrying,omitempty"`
}

// Use is what one operation has read.
type Use = graph.Use

// Drift is one finding of a check. Check is "" for the node's own, and else
// tells which relationship's it is.
type Drift struct {
	plugins.Drift
	Check string `json:"check,omitempty"`
}

// NewInstance returns the record of an instance for which nothing exists yet.
func NewInstance(instance *plan.Instance) *Instance {
	return &Instance{Instance: *instance, State: lifecycle.Uninitialized, Version: 1}
}

// Reading is what an instance was given for a template's get_attr.
type Reading struct {
	// Task names the operation for which the attribute was read.
	Task string `json:"task"`
	// Basis is empty if the runtime properties held the same. Else it is a digest
	// of what they held and of the resources that were read, and Value stands for
	// as long as those stay.
	Basis string    `json:"basis,omitempty"`
	Value value.Box `json:"value,omitzero"`
	// Parts gives the node of each id in Value that stands for one of the reader's dependencies, and changes with it.
	Parts map[string]plan.NodeID `json:"parts,omitempty"`
}

// Size counts what a deployment holds, with all that is nested.
type Size struct {
	Nodes     int `json:"nodes"`
	Instances int `json:"instances"`
	// Broken and Drifted count those that a check has found to be.
	Broken  int `json:"broken,omitempty"`
	Drifted int `json:"drifted,omitempty"`
	// States counts the instances by state, retired ones too, or is nil if those may have changed since.
	States map[lifecycle.State]int `json:"states,omitzero"`
}

// CountFindings adds what checks have found of an instance, if that still exists.
func (s *Size) CountFindings(record *Instance) {
	if record.State.Absent() {
		return
	}
	if record.Broken != "" {
		s.Broken++
	}
	if len(record.Drift) > 0 {
		s.Drifted++
	}
}
