package plugins

import (
	"context"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Marked is a resource that carries an ownership mark.
type Marked struct {
	// Mark is that of an Instance, which holds ID among its Private values for
	// as long as the resource is its own.
	Mark           string
	Kind, ID, Name string
	// Part tells it from the instance's others of its kind.
	Part string
	// CreatedAt is by the cloud's clock, and zero if that does not tell.
	CreatedAt time.Time
	// PartOf, if set, is the id of a resource that it ends with, which the
	// instance may hold in place of ID.
	PartOf string
	// Place tells people where it is, such as a project of a cloud.
	Place string
	// Data, if set, names what is lost with it, such as "the server's disk". Such
	// a resource is deleted only by its id, and never by "orphans delete --all".
	Data string
	// Uses holds the ids of what it cannot do without, which --all leaves with it.
	Uses []string
	// IsCopy, if set, takes the Private values of the instance that has Mark, and
	// tells that it cannot have made the resource: someone has copied the mark.
	IsCopy func(private value.Map) bool
	// Delete is an operation's work: it may ask to wait, and is then called again.
	Delete func(context.Context) error
}

// NowhereError is from a Survey that has no credentials to look with. The audit fails only if no plugin has any.
type NowhereError struct{ Err error }

func (e *NowhereError) Error() string { return e.Err.Error() }
func (e *NowhereError) Unwrap() error { return e.Err }

// Ownership is the part of the manager's Engine that knows whose a mark is. An
// agent's Engine does not have it.
type Ownership interface {
	// InDeployment tells whether mark is that of an instance of the call's
	// deployment, in any generation that still has a record.
	InDeployment(mark string) bool
	// IsAbandoned tells whether mark is that of an instance whose resources have been left to others.
	IsAbandoned(ctx context.Context, mark string) (bool, error)
}
