package plugins

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Inspector is a Reviser whose nodes stand for more than their properties show,
// as a manifest or another deployment does. It lets a preview see inside them.
type Inspector interface {
	// Inspect is asked about each started instance that an update keeps, and each
	// that a heal may run lifecycle.heal on. It must change nothing, and give the
	// same answer while nothing else changes. An error refuses the workflow.
	Inspect(context.Context, Inspection) (Findings, error)
}

// Inspection is one instance to look into. Its calls are as for Preflight, with
// what other instances have now wherever that is to stay.
type Inspection struct {
	// Wanted has the properties and files that are to be. Its Workflow is "update" or "heal".
	Wanted *Call
	// Was has those that the instance was made from, and is nil for a heal.
	Was *Call
	// Remedy is what the changes to its properties take.
	Remedy Remedy
}

// Findings is what an operation would do inside an instance.
type Findings struct {
	// Remedy can raise the Inspection's. InPlaceLosingData gives the update MayDestroy.
	Remedy  Remedy
	Changes []Finding
	// Destroys names the data that is lost, if any.
	Destroys string
}

// Finding is a value that goes from Old to New, or with a Note, what that says.
type Finding struct {
	Path     string
	Old, New any
	Note     string
	// Forces tells that this is why the Remedy is Replace.
	Forces bool
}

// Update is what an operation is told of the update that it is part of.
type Update struct {
	// From is the revision at which it began, and Returns the one that it goes back to, or 0.
	From    int   `json:"from"`
	Returns int   `json:"returns,omitempty"`
	Skips   Skips `json:"skips,omitzero"`
	// Failed lists the nodes within a parent that are broken or not started.
	Failed []plan.NodeID `json:"failed,omitempty"`
	// SparesDrift tells that the preview has named no drift of the instance. So what would interrupt it is done
	// only for a change that was asked for.
	SparesDrift bool `json:"spares_drift,omitempty"`
}

// Skips are the parts that an update leaves out. Drift is that which has been found.
type Skips struct {
	Install   bool `json:"install,omitempty"`
	Uninstall bool `json:"uninstall,omitempty"`
	Reinstall bool `json:"reinstall,omitempty"`
	Drift     bool `json:"drift,omitempty"`
}
