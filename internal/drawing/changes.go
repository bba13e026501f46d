package drawing

import (
	"reflect"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// SecretChanges is the note of a cause whose old and new values cannot be shown.
const SecretChanges = "a secret changes"

// Change is what a Graph does to one instance, as in graph.Action. The instances of a node share their Causes.
type Change struct {
	Instance, Node string
	Action         graph.Verb
	Causes         []Cause
	Destroys       string
	Unexpanded     bool
}

// Cause is a value that goes from Old to New, or else what Note says of it. Secrets in it are redacted.
type Cause struct {
	Path     string
	Old, New value.Box
	Note     string
	// Later tells that New is an expression whose value is known only in the run.
	Later bool
	// Forces tells that this cause needs a replacement.
	Forces bool
}

// Changes lists what a graph does to each instance.
func Changes(g graph.Graph, r *redact.Redactor) []Change {
	changes := make([]Change, len(g.Actions))
	// The instances of a node share their causes.
	type shared struct {
		first *graph.Cause
		count int
	}
	described := map[shared][]Cause{{}: {}}
	for i, action := range g.Actions {
		key := shared{count: len(action.Causes)}
		if key.count > 0 {
			key.first = &action.Causes[0]
		}
		if described[key] == nil {
			described[key] = Causes(action.Causes, r)
		}
		changes[i] = Change{
			Instance: string(action.Instance), Node: string(action.Node), Action: action.Verb, Causes: described[key],
			Destroys: action.Destroys, Unexpanded: action.Unexpanded,
		}
	}
	return changes
}

// Causes shows of a secret only that it changes.
func Causes(causes []graph.Cause, r *redact.Redactor) []Cause {
	described := make([]Cause, len(causes))
	for i, cause := range causes {
		shown := Cause{Path: cause.Path, Note: value.Text(r.Show(cause.Note)), Forces: cause.Forces}
		shown.Old.V, shown.New.V = r.Show(cause.Old), r.Show(cause.New)
		value.Walk(value.Reveal(cause.New), func(*value.Call) { shown.Later = true })
		if shown.Note == "" && reflect.DeepEqual(shown.Old, shown.New) {
			shown.Note = SecretChanges
		}
		described[i] = shown
	}
	return described
}
