package plan

import (
	"errors"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// InstanceID names an instance within its deployment.
type InstanceID string

// Instance is one copy of a node: its place in the topology. What becomes of
// it when workflows run is not kept here.
type Instance struct {
	ID   InstanceID `json:"id"`
	Node NodeID     `json:"node"`
	Host InstanceID `json:"host,omitempty"`
	// Index counts the node's instances from 1, in order of creation.
	Index int `json:"index"`
	// Links keep the order in which the node declares its relationships.
	Links []Link `json:"links,omitempty"`
	// Groups lists the copies of scaling groups that hold the instance,
	// innermost first.
	Groups []GroupCopy `json:"groups,omitempty"`
}

// Link is one relationship between two instances.
type Link struct {
	// Relationship indexes the Relationships of the source's node.
	Relationship int        `json:"relationship"`
	Target       InstanceID `json:"target"`
}

// GroupCopy is one copy of a scaling group.
type GroupCopy struct {
	Name string `json:"name"`
	ID   string `json:"id"`
}

// Subject says which instances SELF, SOURCE and TARGET stand for. It is empty
// for outputs, and has either Self or the other two for an operation.
type Subject struct {
	Self, Source, Target InstanceID
}

// Scope is the live deployment in which expressions are evaluated. What it
// returns must not be modified. It may gain methods in any release, so a type
// outside this module that stands for it must embed it.
type Scope interface {
	// Node and Instance return nil for an unknown id.
	Node(NodeID) *Node
	Instance(InstanceID) *Instance
	// InstancesOf returns a node's instances in order of Index.
	InstancesOf(NodeID) []*Instance
	RuntimeProperties(InstanceID) value.Map
	Secret(key string) (string, error)
	// Capability evaluates a capability of another deployment.
	Capability(deployment, name string) (any, error)
	// GroupMembers returns the ids of those in a deployment group that this one may see, sorted.
	GroupMembers(group string) ([]string, error)
	Deployment() DeploymentFacts
}

// ErrNoCapability is what Scope.Capability wraps if the deployment declares none of that name.
var ErrNoCapability = errors.New("no capability")

// DeploymentFacts is what expressions can ask about their own deployment.
type DeploymentFacts struct {
	ID, DisplayName, Blueprint, Tenant, Owner string
	// UID differs even between deployments that had the same ID.
	UID    string
	Labels map[string][]string
	// SecretLabels holds the expressions of those that Labels has only redacted.
	SecretLabels value.Map
	// Grant is a digest that changes with the right by which a stack acts in its cloud, or is "".
	Grant string
	// Consumers are the deployments that depend on this one.
	Consumers []string
	// Lineage is zero unless it was adopted from Heat.
	Lineage Lineage
}
