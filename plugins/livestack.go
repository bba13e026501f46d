package plugins

import (
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// LiveStack is a stack as Heat holds it. It has secrets in clear.
type LiveStack struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Project string `json:"project,omitempty"`
	// Template and Environment are JSON, with keys in Heat's order. Only a root has them, and Files.
	Template    string            `json:"template,omitempty"`
	Environment string            `json:"environment,omitempty"`
	Files       map[string]string `json:"files,omitempty"`
	// Parameters are the values in force, without Heat's own and without those named in Hidden.
	Parameters value.Map `json:"parameters,omitempty"`
	Hidden     []string  `json:"hidden,omitempty"`
	// HiddenDefaults names the parameter_defaults that Heat masks, which Environment lacks. Only a root has them.
	HiddenDefaults []string `json:"hidden_defaults,omitempty"`
	// Outputs are read for a root only.
	Outputs         value.Map     `json:"outputs,omitempty"`
	Tags            []string      `json:"tags,omitempty"`
	Timeout         time.Duration `json:"timeout,omitempty"`
	DisableRollback bool          `json:"disable_rollback,omitempty"`
	CreatedAt       time.Time     `json:"created_at,omitzero"`
	UpdatedAt       time.Time     `json:"updated_at,omitzero"`
	// Resources are keyed by name, which for a group's stack is a member's.
	Resources map[string]*LiveResource `json:"resources"`
}

// LiveResource is one resource of a LiveStack.
type LiveResource struct {
	// Type is as the template has it, before any registry.
	Type string `json:"type"`
	// Inert tells that it is an OS::Heat::None, if only by a registry.
	Inert bool `json:"inert,omitempty"`
	// ID is the physical one, and "" for a type that has none.
	ID string `json:"id,omitempty"`
	// Reference is what get_resource gives, if that is not ID. It is "" for one that has Nested.
	Reference string    `json:"reference,omitempty"`
	CreatedAt time.Time `json:"created_at,omitzero"`
	// Attributes holds what only Heat knows: a random string's value, a saved private key, the outputs of a
	// software deployment, the data of a wait condition. It has none that the cloud can be asked for.
	Attributes value.Map `json:"attributes,omitempty"`
	// Nested is the stack behind a nested template, a group or a chain.
	Nested *LiveStack `json:"nested,omitempty"`
}
