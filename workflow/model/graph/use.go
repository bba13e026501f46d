package graph

import "github.com/cfy-go/cfy-go/dsl/plan"

// Use holds the digests of the files and the secrets that one operation read
// when it last ran. A digest is "" if that run did not succeed.
type Use struct {
	// Operation is "" for the secrets among the node's properties.
	Operation string `json:"operation,omitempty"`
	// Target is set for a relationship's operation, and OnTarget tells its side.
	Target   plan.InstanceID   `json:"target,omitempty"`
	OnTarget bool              `json:"on_target,omitempty"`
	Files    map[string]string `json:"files,omitempty"`
	Secrets  map[string]string `json:"secrets,omitempty"`
}
