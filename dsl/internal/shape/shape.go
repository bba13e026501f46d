// Package shape reads a YAML tree as the structure that a language expects.
// Each reader reports a value of the wrong kind, treats a null as absent, and
// returns a zero that is safe to go on with, so one pass finds every mistake.
package shape

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Reader adds what it finds wrong to its Report.
type Reader struct{ *diag.Report }

// Kind names the kind of n for a message, with its article.
func Kind(n *yaml.Node) string {
	switch {
	case n.IsNull():
		return "null"
	case n.Kind == yaml.List:
		return "a list"
	case n.Kind == yaml.Mapping:
		return "a mapping"
	}
	return expr.Kind(n.Scalar)
}

// Mismatch reports that e is not what is wanted, such as "a list".
func (r Reader) Mismatch(e yaml.Entry, wanted string) {
	d := r.Errorf(At(e), "%q must be %s, not %s", e.Key, wanted, Kind(e.Value))
	if wanted == "a string" && !e.Value.IsNull() && e.Value.Kind == yaml.Scalar {
		d.Hint = "put it in quotes"
	}
}

// At returns the position of e's value if that is one word, and else of its key.
func At(e yaml.Entry) diag.Pos {
	if e.Value.IsNull() || e.Value.Kind != yaml.Scalar {
		return e.Pos
	}
	return e.Value.Pos
}

// Entries returns the pairs of a mapping.
func (r Reader) Entries(e yaml.Entry) []yaml.Entry {
	if !e.Value.IsNull() && e.Value.Kind != yaml.Mapping {
		r.Mismatch(e, "a mapping")
	}
	return e.Value.Pairs()
}

// Fields returns a mapping that may have only the allowed keys.
func (r Reader) Fields(e yaml.Entry, allowed ...string) *yaml.Node {
	for _, field := range r.Entries(e) {
		if !slices.Contains(allowed, field.Key) {
			r.Errorf(field.Pos, "%q cannot have the key %q", e.Key, field.Key).Hint = diag.Suggest(field.Key,
				slices.Values(allowed))
		}
	}
	return e.Value
}

// Items returns the items of a list, each under the list's key. A null among
// them is a mistake, and is left out.
func (r Reader) Items(e yaml.Entry) []yaml.Entry {
	if !e.Value.IsNull() && e.Value.Kind != yaml.List {
		r.Mismatch(e, "a list")
	}
	items := make([]yaml.Entry, 0, len(e.Value.Elements()))
	for _, item := range e.Value.Elements() {
		if item.IsNull() {
			r.Errorf(item.Pos, "%q has an empty item", e.Key)
			continue
		}
		items = append(items, yaml.Entry{Key: e.Key, Pos: item.Pos, Value: item})
	}
	return items
}

// Require returns a field that owner must have.
func (r Reader) Require(owner yaml.Entry, key string) yaml.Entry {
	field := owner.Value.Find(key)
	if field.Value.IsNull() && (owner.Value.IsNull() || owner.Value.Kind == yaml.Mapping) {
		r.Errorf(owner.Pos, "%q needs a value for %q", owner.Key, key)
	}
	return field
}

// Text returns a string.
func (r Reader) Text(e yaml.Entry) string {
	text, _ := scalar[string](r, e, "a string")
	return text
}

// Bool returns a boolean, and whether there is one.
func (r Reader) Bool(e yaml.Entry) (truth, stated bool) { return scalar[bool](r, e, "true or false") }

// Int returns an integer, and whether there is one.
func (r Reader) Int(e yaml.Entry) (number int64, stated bool) {
	return scalar[int64](r, e, "an integer")
}

// Number returns an integer or a float, and whether there is one.
func (r Reader) Number(e yaml.Entry) (number float64, stated bool) {
	if !e.Value.IsNull() {
		if whole, ok := e.Value.Scalar.(int64); ok {
			return float64(whole), true
		}
	}
	return scalar[float64](r, e, "a number")
}

func scalar[T any](r Reader, e yaml.Entry, wanted string) (v T, ok bool) {
	if e.Value.IsNull() {
		return v, false
	}
	if v, ok = e.Value.Scalar.(T); !ok {
		r.Mismatch(e, wanted)
	}
	return v, ok
}
