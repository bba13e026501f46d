// Package plugins is the contract between the executor and the code that acts
// on the world.
//
// An operation may be cut off at any moment and is then called again from the
// top, as it also is after each Wait and each retry. So it must look before it
// acts, and checkpoint what it could not find again.
//
// The interfaces that a plugin is handed (Engine, Secrets, Nester, Ownership,
// Signals, Mailboxes and Software) may gain methods in any release, so a fake of one
// must embed it. Those that a plugin implements never do: a new ability is a new
// field of Plugin, or an optional interface.
//
// The names that the manual shows are promised to users, with the types needed to use them.
package plugins

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Operation does one step for one instance or relationship. The result is a
// value in the sense of package value, and is usually nil. An error is retried
// unless it comes from Fatal; see also Wait and RetryAfter. When ctx ends, the
// operation must stop what it started and return.
type Operation func(ctx context.Context, call *Call) (result any, err error)

// Plugin is a set of operations and the types that map to them.
type Plugin struct {
	Name  string
	Types []plan.TypeFile
	// Confinable promises that the operations keep to their call's Confinement.
	// Without it, only trusted tenants may run them on the manager.
	Confinable bool
	// OwnsResources says that the operations make and delete things which outlast
	// them. A failure that is to be ignored is then retried first, and only Broken
	// tells that a resource is broken. A Reviser implies it.
	OwnsResources bool
	// Operations are keyed by function name, such as
	// nova_plugin.server.create, whatever a blueprint calls the plugin.
	Operations map[string]Operation
	// Resolve, if set, is asked for the functions that no plugin lists. It
	// returns nil for a function that it cannot run.
	Resolve func(declared plan.Plugin, function string) Operation
	// Workflow is Resolve for the function of a custom workflow, whose call has no Self.
	Workflow func(declared plan.Plugin, function string) Operation
	// Validate, if set, tells what is wrong with a node as far as that shows with no
	// cloud. It is asked before Preflight, and by "blueprints validate", whose call
	// has no Engine. Properties and inputs that are not known yet are still calls.
	Validate func(call *Call) error
	// Preflight, if set, is called for each node that the plugin is about to
	// create, or with a Reviser to update, before the execution is admitted.
	// An error refuses the execution, so it should report only what no retry can
	// mend, such as a wrong password. It must change nothing. Properties and
	// inputs that are not known yet are still calls.
	Preflight func(ctx context.Context, call *Call) error
	// Reviser, if set, says which changes the plugin's resources take in place.
	// Without one, a changed node is updated if it maps lifecycle.update, and
	// else replaced.
	Reviser Reviser
	// Adopter, if set, takes over what Cloudify's plugin of the same functions has made.
	Adopter Adopter
	// Attributes, if set, keeps what get_attr gives for its resources current.
	Attributes AttributeReader
	// Survey, if set, lists the resources whose marks begin with prefix. It looks
	// where the process's own credentials lead, and where each of calls, which
	// are as for Preflight, would create something.
	Survey func(ctx context.Context, prefix string, calls []*Call) ([]Marked, error)
	// SurveyProject, if set, is Survey in the project that a stack's grant leads to.
	SurveyProject func(ctx context.Context, prefix string, grant Grant) ([]Marked, error)
	// Forget, if set, removes what the operations have kept on the manager's machine for a
	// deployment that has been uninstalled and deleted. An error is only logged.
	Forget func(deploymentUID string) error
	// Receivers take the signals to the mailboxes that its operations open.
	Receivers map[string]Receiver
	// Commands are programs that the binary becomes when it is started under
	// their name, such as ctx. Each returns its exit code.
	Commands map[string]func(args []string) int
}
