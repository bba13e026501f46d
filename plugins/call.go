package plugins

import (
	"context"
	"io/fs"
	"log/slog"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Call is one invocation of an operation. All but Engine and Confinement survives JSON, so a
// call can travel to an agent. The operation owns it until it returns.
type Call struct {
	// ID stays the same across waits and restarts, and changes with each retry.
	ID         string `json:"id"`
	Tenant     string `json:"tenant"`
	Blueprint  string `json:"blueprint"`
	Deployment string `json:"deployment"`
	Execution  string `json:"execution"`
	Workflow   string `json:"workflow"`
	// DeploymentUID tells the deployment from any other of its name, earlier or on another manager.
	DeploymentUID string `json:"deployment_uid,omitempty"`
	// Operation is the full name, such as cloudify.interfaces.lifecycle.create.
	Operation string      `json:"operation"`
	Plugin    plan.Plugin `json:"plugin"`
	Function  string      `json:"function"`
	// Inputs are evaluated: they hold no calls.
	Inputs value.Map `json:"inputs"`
	// Retry counts the attempts that failed before this one.
	Retry      int `json:"retry"`
	MaxRetries int `json:"max_retries"`
	// Interrupted tells that an earlier invocation was cut off, and that what
	// it did is unknown.
	Interrupted bool `json:"interrupted,omitempty"`
	// MayDestroy allows an update to lose data, as its preview has warned.
	MayDestroy bool `json:"may_destroy,omitempty"`
	// Update is nil in any other workflow.
	Update *Update `json:"update,omitempty"`

	// Self is the instance for which the operation runs. In a relationship
	// operation it is the same pointer as Source or Target; else those are nil.
	Self   *Instance `json:"self"`
	Source *Instance `json:"source,omitempty"`
	Target *Instance `json:"target,omitempty"`

	// Memo is the operation's own durable note. It lasts across waits, retries
	// and restarts, until the operation has succeeded. It is never nil.
	Memo value.Map `json:"memo"`

	Engine Engine `json:"-"`
	// Confinement is zero on an agent, whose machine is the tenant's own.
	Confinement Confinement `json:"-"`
}

// Instance is an operation's private copy of a node instance.
//
// Changes to Runtime and Private of the call's Self, Source and Target are
// saved at each checkpoint and when the operation returns, with or without an
// error. Parallel operations may change different top-level keys; for the same
// key, see ConflictError. Neither map is ever nil.
type Instance struct {
	ID    plan.InstanceID `json:"id"`
	Node  plan.NodeID     `json:"node"`
	Types plan.Hierarchy  `json:"types"`
	Index int             `json:"index"`
	Host  plan.InstanceID `json:"host,omitempty"`
	// HostIP is the host's runtime property ip, else its property ip.
	HostIP string `json:"host_ip,omitempty"`
	// Mark is the ownership mark for what is created for this instance. It is
	// committed before any operation runs, is unique across managers and
	// deployments, and is at most 60 characters of a-z, 0-9 and "-".
	Mark string `json:"mark"`
	// Generation counts how often a successor has been made beside the instance's
	// resource. Each generation has a Mark of its own.
	Generation int `json:"generation,omitempty"`
	// Properties are the node's, evaluated.
	Properties value.Map `json:"properties"`
	// Runtime holds the runtime properties, which users see.
	Runtime value.Map `json:"runtime"`
	// Private holds what plugins keep for themselves, such as a pinned host
	// key. Keys begin with the plugin's name.
	Private value.Map `json:"private"`
}

// Relationship leads to a read-only copy of a neighbour.
type Relationship struct {
	Types      plan.Hierarchy `json:"types"`
	Properties value.Map      `json:"properties"`
	Target     *Instance      `json:"target"`
}

// Engine is what an operation may ask of whatever runs it. Log, Conceal and
// Files may be used from any goroutine. Checkpoints and refreshes touch the call's
// maps, so nothing else may use those meanwhile.
type Engine interface {
	// Checkpoint returns once the changes to Runtime, Private and Memo, and any
	// follow-ups, are durable. After an error the operation must not go on,
	// except that after a ConflictError it may refresh and make its change anew.
	Checkpoint(ctx context.Context) error
	// Refresh replaces the call's Runtime and Private maps with stored ones.
	Refresh(ctx context.Context) error
	// RefreshInstance does so for just one of the call's instances.
	RefreshInstance(ctx context.Context, id plan.InstanceID) error
	// FollowUp has function called with the same instances and inputs, no
	// sooner than after, and before the execution ends. It holds up nothing
	// else. Asking twice for one function gives one call, at the later time.
	FollowUp(function string, after time.Duration)
	// Relationships lists those of which an instance is the source, in order.
	Relationships(ctx context.Context, of plan.InstanceID) ([]Relationship, error)
	// Log adds a line to the execution's events. It may block to slow down a
	// source that is too fast.
	Log(level slog.Level, message string)
	// Conceal makes text a secret of the deployment: it is redacted from
	// events, errors and listed runtime properties from now on.
	Conceal(text string)
	// Files holds the blueprint's files, and nothing outside them.
	Files() fs.FS
	// InitScript returns the script that a host's user data must run to start
	// its agent, or "" if the agent is not installed that way.
	InitScript(ctx context.Context, host plan.InstanceID) (string, error)
	Secrets() Secrets
}

// Secrets is the secret store of the deployment's tenant. What is read or
// written through it is concealed.
type Secrets interface {
	// Get gives an error that wraps fs.ErrNotExist for a missing key.
	Get(ctx context.Context, key string) (string, error)
	Set(ctx context.Context, key, secret string) error
	// Delete succeeds for a missing key too.
	Delete(ctx context.Context, key string) error
}
