// Package lifecycle names the states of an instance and the operations that
// the built-in workflows run.
//
// Its Go names are not promised to users.
package lifecycle

import "slices"

// State is how far an instance has come.
type State string

// The states in the order in which install and uninstall pass them.
const (
	Uninitialized State = "uninitialized"
	Initializing  State = "initializing"
	Creating      State = "creating"
	Created       State = "created"
	Configuring   State = "configuring"
	Configured    State = "configured"
	Starting      State = "starting"
	Started       State = "started"
	Stopping      State = "stopping"
	Stopped       State = "stopped"
	Deleting      State = "deleting"
	Deleted       State = "deleted"
)

// States lists them all.
func States() []State {
	return []State{
		Uninitialized,
		Initializing,
		Creating,
		Created,
		Configuring,
		Configured,
		Starting,
		Started,
		Stopping,
		Stopped,
		Deleting,
		Deleted,
	}
}

// Absent tells that nothing exists for an instance in this state.
func (s State) Absent() bool { return s == Uninitialized || s == Deleted }

// Passing tells that a workflow which succeeds leaves no instance in this state.
func (s State) Passing() bool { return !s.Absent() && s != Started && s != Stopped && s != Configured }

// Prefix begins the name of each built-in interface.
const Prefix = "cloudify.interfaces."

// Operations of a node.
const (
	ValidateCreate = Prefix + "validation.create"
	ValidateDelete = Prefix + "validation.delete"
	CheckStatus    = Prefix + "validation.check_status"

	Precreate  = Prefix + "lifecycle.precreate"
	Create     = Prefix + "lifecycle.create"
	Configure  = Prefix + "lifecycle.configure"
	Start      = Prefix + "lifecycle.start"
	Poststart  = Prefix + "lifecycle.poststart"
	Prestop    = Prefix + "lifecycle.prestop"
	Stop       = Prefix + "lifecycle.stop"
	Delete     = Prefix + "lifecycle.delete"
	Postdelete = Prefix + "lifecycle.postdelete"
	Pull       = Prefix + "lifecycle.pull"

	CheckDrift = Prefix + "lifecycle.check_drift"
	Preheal    = Prefix + "lifecycle.preheal"
	Heal       = Prefix + "lifecycle.heal"
	Postheal   = Prefix + "lifecycle.postheal"

	Preupdate       = Prefix + "lifecycle.preupdate"
	Update          = Prefix + "lifecycle.update"
	Postupdate      = Prefix + "lifecycle.postupdate"
	UpdateConfig    = Prefix + "lifecycle.update_config"
	UpdateApply     = Prefix + "lifecycle.update_apply"
	UpdatePostapply = Prefix + "lifecycle.update_postapply"

	StartMonitoring = Prefix + "monitoring.start"
	StopMonitoring  = Prefix + "monitoring.stop"
)

// Operations of a host.
const (
	GetState = Prefix + "host.get_state"

	CreateAgent   = Prefix + "cloudify_agent.create"
	StartAgent    = Prefix + "cloudify_agent.start"
	StopAgent     = Prefix + "cloudify_agent.stop"
	StopAgentBus  = Prefix + "cloudify_agent.stop_amqp"
	DeleteAgent   = Prefix + "cloudify_agent.delete"
	ValidateAgent = Prefix + "cloudify_agent.validate_amqp"
	ReplaceAgent  = Prefix + "cloudify_agent.create_amqp"

	InstallMonitor   = Prefix + "monitoring_agent.install"
	StartMonitor     = Prefix + "monitoring_agent.start"
	StopMonitor      = Prefix + "monitoring_agent.stop"
	UninstallMonitor = Prefix + "monitoring_agent.uninstall"
)

// Operations of a relationship.
const (
	Preconfigure  = Prefix + "relationship_lifecycle.preconfigure"
	Postconfigure = Prefix + "relationship_lifecycle.postconfigure"
	Establish     = Prefix + "relationship_lifecycle.establish"
	CheckLink     = Prefix + "relationship_lifecycle.check_drift"
	UpdateLink    = Prefix + "relationship_lifecycle.update"
	Unlink        = Prefix + "relationship_lifecycle.unlink"
)

// Installs tells whether an install or an uninstall runs an operation.
func Installs(operation string) bool { return slices.Contains(installing, operation) }

var installing = []string{
	ValidateCreate, Precreate, Create, Preconfigure, Configure, Postconfigure, Start, GetState, CreateAgent,
	InstallMonitor, StartMonitor, Poststart, StartMonitoring, Establish,
	ValidateDelete, StopMonitoring, StopMonitor, UninstallMonitor, Prestop, Stop, Unlink, Delete, Postdelete,
}

// Operations of a resource that is taken over from Heat. No node maps them.
const (
	Take     = Prefix + "takeover.take"
	Redirect = Prefix + "takeover.redirect"
	Claim    = Prefix + "takeover.claim"
)

// Makes tells whether an operation gives an instance its resource.
func Makes(operation string) bool { return operation == Create || operation == Take }
