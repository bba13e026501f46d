// Package tosca runs the operations of TOSCA's nodes and relationships, and chooses the flavors, images and networks
// that a template leaves open. The resources themselves are made by plugins/heat.
//
// Beside a node's own properties, the compiler gives it these:
//
//	//place       what it lives in, with which it is replaced
//	//host        how its host is reached: addresses, user, key, sudo and machine. It has no addresses if
//	              nothing is run there, and is absent for this machine
//	//attributes  the runtime properties that it is to have
//	//mounts      the volume and the location of each file system that it mounts
//	//flavor      its server's, a change of which restarts that
//	//phases      which of configure and start it has
//	//needs       the languages in which its operations run on this machine
//	//reads       what its operations read of other nodes, for an update to compare
//
// Beside an operation's own inputs, it gives these:
//
//	//script      what is run, where, with which files, and where its outputs are kept
//	//files       the digests of those files, for an update to compare
//	//artifacts   the files that a create copies to the host
//	//steps       the inputs of each of a relationship's operations that are run in turn
//	//undo        the steps that take back those of an establish
//
// Its Go names are not promised to users.
package tosca

import (
	"context"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

const (
	placeProperty      = "//place"
	hostProperty       = "//host"
	attributesProperty = "//attributes"
	mountsProperty     = "//mounts"
	flavorProperty     = "//flavor"
	phasesProperty     = "//phases"
	needsProperty      = "//needs"
	readsProperty      = "//reads"

	scriptInput    = "//script"
	artifactsInput = "//artifacts"
	stepsInput     = "//steps"
	undoInput      = "//undo"

	createFunction = "tosca.create"
	haltFunction   = "tosca.halt"
)

// New returns the plugin.
func New() plugins.Plugin {
	choices := newChooser(&cloud.Driver{})
	operations := choices.operations()
	for function, act := range map[string]func(*job, context.Context) error{
		createFunction: (*job).create, "tosca.configure": (*job).run, "tosca.start": (*job).start,
		"tosca.update": (*job).update, "tosca.stop": (*job).stop, "tosca.delete": (*job).delete,
		haltFunction: (*job).halt, "tosca.run": (*job).run,
		"tosca.establish": (*job).establish, "tosca.unlink": (*job).unlink,
		"tosca.set_state": (*job).setState, "tosca.stop_only": (*job).stopOnly, "tosca.unlink_part": (*job).unlinkPart,
	} {
		operations[function] = func(ctx context.Context, call *plugins.Call) (any, error) {
			return nil, act(newJob(call), ctx)
		}
	}
	return plugins.Plugin{
		Name: "tosca", Confinable: true, Operations: operations, Reviser: reviser{choices}, Forget: runner.RemoveDownloads,
		Preflight: func(ctx context.Context, call *plugins.Call) error {
			if call.Function == createFunction {
				return preflight(ctx, call)
			}
			return choices.preflight(ctx, call)
		},
	}
}
