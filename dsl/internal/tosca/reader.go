package tosca

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// term is a value as a file has it, which gives its names and its functions their meaning.
// With no file it is plain data, and with no Node it is absent.
type term struct {
	*yaml.Node
	in *file
}

func (t term) stated() bool { return t.Node != nil }

func (t term) part(n *yaml.Node) term { return term{n, t.in} }

func (t term) entry(key string) yaml.Entry { return yaml.Entry{Key: key, Pos: t.Pos, Value: t.Node} }

// reader reads the grammar of one file.
type reader struct {
	shape.Reader
	*file
}

func (f *file) reader(report *diag.Report) reader { return reader{shape.Reader{Report: report}, f} }

func (r reader) term(n *yaml.Node) term { return term{n, r.file} }

// strictly reports what 2.0 forbids, and what does no harm in the files of 1.x that have it.
func (r reader) strictly(pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	if r.version == two {
		return r.Errorf(pos, format, args...)
	}
	return r.Warnf(pos, format, args...)
}

// keys is Fields for a definition, which may also have a description and metadata.
// Earlier lists the keys that only the versions before 2.0 have.
func (r reader) keys(e yaml.Entry, allowed []string, earlier ...string) *yaml.Node {
	allowed = append(slices.Clip(allowed), "description", "metadata")
	if r.version != two {
		allowed = append(allowed, earlier...)
	}
	n := r.Fields(e, allowed...)
	if r.version != two {
		if description := n.Find("description"); isMapping(description.Value) || isList(description.Value) {
			r.Text(description)
		}
		return n
	}
	r.Text(n.Find("description"))
	for _, item := range r.Entries(n.Find("metadata")) {
		switch {
		case isText(item.Value) || item.Value.Kind != yaml.Scalar:
		case item.Value.IsNull():
			r.Errorf(item.Pos, "the metadata %q has no value", item.Key)
		case item.Key == "template_name" || item.Key == "template_author":
			r.Mismatch(item, "a string")
		}
	}
	return n
}

// named returns the entries of a mapping whose keys are names.
func (r reader) named(e yaml.Entry) (entries []yaml.Entry) {
	for _, entry := range r.Entries(e) {
		if entry.Key == "" || entry.Written != nil && (r.version == two || entry.Written.Kind != yaml.Scalar) {
			r.Errorf(entry.Pos, "a name in %q must be a string, and not empty", e.Key)
			continue
		} else if entry.Written != nil {
			entry.Key = entry.Written.Text
		}
		entries = append(entries, entry)
	}
	return entries
}

// sequence returns the items of a list in which each is a mapping from one name.
func (r reader) sequence(e yaml.Entry) (entries []yaml.Entry) {
	for _, item := range r.Items(e) {
		if len(item.Value.Pairs()) != 1 {
			r.Errorf(item.Pos, "each item of %q must be a mapping with one key, its name", e.Key).Hint = "check the indentation"
			continue
		}
		entries = append(entries, item.Value.Entries[0])
	}
	return entries
}

// namedOrSequence is for the sections that one version has as a mapping, and another as a list.
func (r reader) namedOrSequence(e yaml.Entry) []yaml.Entry {
	if isList(e.Value) {
		return r.sequence(e)
	}
	return r.Entries(e)
}

// filled reports the sections of a mapping that are there but empty, which 2.0 forbids.
func (r reader) filled(n *yaml.Node) {
	for _, section := range n.Pairs() {
		if r.version == two && section.Value.IsNull() {
			r.Errorf(section.Pos, "%q is empty", section.Key).Hint = "leave it out, or give it a value"
		}
	}
}

// texts reads a list of strings, or one alone.
func (r reader) texts(e yaml.Entry) (texts []yaml.Entry) {
	if isText(e.Value) {
		return []yaml.Entry{e}
	}
	return slices.DeleteFunc(r.Items(e), func(item yaml.Entry) bool { return r.Text(item) == "" })
}

// either returns the field that has one of several spellings.
func either(n *yaml.Node, keys ...string) yaml.Entry {
	for _, key := range keys {
		if field := n.Find(key); field.Value != nil {
			return field
		}
	}
	return yaml.Entry{}
}

func isList(n *yaml.Node) bool    { return n != nil && n.Kind == yaml.List }
func isMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.Mapping }

func isText(n *yaml.Node) bool {
	_, ok := n.AsString()
	return ok
}

func textOf(n *yaml.Node) string {
	text, _ := n.AsString()
	return text
}

// hasOnly tells whether n is a mapping with no other keys than these.
func hasOnly(n *yaml.Node, keys ...string) bool {
	isOther := func(e yaml.Entry) bool { return !slices.Contains(keys, e.Key) }
	return isMapping(n) && !slices.ContainsFunc(n.Entries, isOther)
}

// table keeps definitions by name, in the order in which they were first made. The zero table is empty.
type table[T any] struct {
	names  []string
	byName map[string]*T
}

func (t *table[T]) get(name string) *T { return t.byName[name] }

func (t *table[T]) set(name string, definition *T) {
	if t.byName == nil {
		t.byName = map[string]*T{}
	}
	if t.byName[name] == nil {
		t.names = append(t.names, name)
	}
	t.byName[name] = definition
}

func (t *table[T]) clone() table[T] { return table[T]{slices.Clone(t.names), maps.Clone(t.byName)} }

func (t *table[T]) all() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		for _, name := range t.names {
			if !yield(name, t.byName[name]) {
				return
			}
		}
	}
}

// hint suggests a name, unless nobody would see that.
func hint(report *diag.Report, name string, valid ...[]string) string {
	if report.Full() {
		return ""
	}
	return diag.Suggest(name, slices.Values(slices.Compact(slices.Sorted(slices.Values(slices.Concat(valid...))))))
}

// isReference tells what looks like a call of a function that reads a value from elsewhere.
func isReference(n *yaml.Node) bool {
	return len(n.Pairs()) == 1 && strings.HasPrefix(strings.TrimPrefix(n.Entries[0].Key, "$"), "get_")
}
