package plugins

import (
	"maps"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Software holds the software configs and deployments that a deployment can see, within a transaction. A stack of
// Heat's API sees all those of its project, and any other deployment only its own. What it puts goes when it does.
type Software interface {
	// Stack tells whether the deployment is one, and its timeout if it states any.
	Stack() (timeout time.Duration, is bool)
	// Config and Deployment return nil for one that does not exist.
	Config(id string) *SoftwareConfig
	Deployment(id string) *SoftwareDeployment
	// PutConfig and PutDeployment with nil remove one.
	PutConfig(id string, config *SoftwareConfig)
	PutDeployment(id string, deployment *SoftwareDeployment)
	// ConfigsFor returns those of a server's deployments, by name, as they were when the transaction began.
	ConfigsFor(server string) []*SoftwareConfig
}

// SoftwareConfig is something for a server to run.
type SoftwareConfig struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Group string `json:"group"`
	// Content has the keys config, inputs, outputs and options. Its secrets are tainted.
	Content   value.Map `json:"content"`
	CreatedAt time.Time `json:"created_at"`
}

// Document returns the config as guests and Heat's clients read it, with its secrets.
func (c *SoftwareConfig) Document() map[string]any {
	document := map[string]any{
		"id": c.ID, "name": c.Name, "group": c.Group, "creation_time": c.CreatedAt.UTC().Format(time.RFC3339),
	}
	maps.Copy(document, value.RevealMap(c.Content))
	return document
}

// SoftwareStatus says how far a software deployment has come.
type SoftwareStatus string

// The statuses that have a meaning. Heat's clients may set any other.
const (
	SoftwareInProgress SoftwareStatus = "IN_PROGRESS"
	SoftwareComplete   SoftwareStatus = "COMPLETE"
	SoftwareFailed     SoftwareStatus = "FAILED"
)

// SoftwareDeployment has a server run a config, and keeps what came of that.
type SoftwareDeployment struct {
	ID string `json:"id"`
	// Server and Config are ids.
	Server string         `json:"server"`
	Config string         `json:"config"`
	Action string         `json:"action"`
	Status SoftwareStatus `json:"status"`
	Reason string         `json:"reason,omitempty"`
	Inputs value.Map      `json:"inputs"`
	// Outputs is nil until there are any.
	Outputs value.Map `json:"outputs,omitzero"`
	// Execution is the one that waits for it, or "".
	Execution string    `json:"execution,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}
