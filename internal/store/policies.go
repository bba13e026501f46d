package store

import (
	"errors"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// PolicyMemory is what a deployment's policies must know after a restart.
type PolicyMemory struct {
	Deployment DeploymentKey `json:"deployment"`
	// Seen holds, by policy, the instances whose silence is a failure.
	Seen map[string][]plan.InstanceID `json:"seen,omitempty"`
	// Fired holds, by policy, the last firing for each instance, or under "" for
	// the whole group.
	Fired map[string]map[plan.InstanceID]Firing `json:"fired,omitempty"`
	// Pending are the further triggers of the last firing, yet to be started.
	Pending []PolicyAction `json:"pending,omitempty"`
	// Latest is the last execution that a policy started.
	Latest ExecutionID `json:"latest,omitempty"`
}

// Firing is when a policy started an execution.
type Firing struct {
	At        time.Time   `json:"at"`
	Execution ExecutionID `json:"execution"`
}

// PolicyAction is a trigger with its parameters filled in.
type PolicyAction struct {
	// Cause tells people which policy fired, and why.
	Cause           string    `json:"cause"`
	Workflow        string    `json:"workflow"`
	Parameters      value.Map `json:"parameters,omitempty"`
	Force           bool      `json:"force,omitempty"`
	AllowUndeclared bool      `json:"allow_undeclared,omitempty"`
}

var policyMemories = table[*PolicyMemory]{"policies", "policy memory"}

// Memory is empty for a deployment whose policies have seen nothing.
func (in PolicyView) Memory(k DeploymentKey) (*PolicyMemory, error) {
	memory, err := policyMemories.get(in.v, k.key())
	if errors.Is(err, ErrNotFound) {
		return &PolicyMemory{Deployment: k}, nil
	}
	return memory, err
}

// Memories returns those of all tenants.
func (in PolicyView) Memories() ([]*PolicyMemory, error) { return policyMemories.list(in.v, "") }

// PutMemory stores m.
func (in PolicyTx) PutMemory(m *PolicyMemory) { policyMemories.put(in.tx, m.Deployment.key(), m) }
