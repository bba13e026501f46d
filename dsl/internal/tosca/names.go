package tosca

import (
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// search visits f and then what it imports, each with what is left of a name after the prefixes on the way.
// It does not look into the imports of a file for which visit returns true.
func (f *file) search(name string, visit func(f *file, name string) (found bool)) {
	type place struct {
		*file
		name string
	}
	seen := map[place]bool{}
	var descend func(*file, string)
	descend = func(f *file, name string) {
		if f == nil || seen[place{f, name}] {
			return
		}
		seen[place{f, name}] = true
		if visit(f, name) {
			return
		}
		for _, other := range f.imports {
			if rest, prefixed := strings.CutPrefix(name, other.prefix+":"); prefixed {
				descend(other.file, rest)
			} else if rest, dotted := strings.CutPrefix(name, other.prefix+"."); dotted && f.version != two {
				descend(other.file, rest)
			} else if other.prefix == "" {
				descend(other.file, name)
			}
		}
	}
	descend(f, name)
}

// surroundings are the files from which f's names are looked up in turn. Before 2.0 a file knows the
// normative types without an import, and in practice all that the main file knows.
func (f *file) surroundings() []*file {
	switch {
	case f.version == two || f.main == nil:
		return []*file{f}
	case f.version == earlyForNFV || f.main.version == earlyForNFV:
		return []*file{f, f.main, nfvProfile()}
	}
	return []*file{f, f.main, simpleProfile()}
}

// lookUp returns the types that a name may mean. A file's own hides those that it imports.
func (f *file) lookUp(k kind, name string) (found []*entityType) {
	if t := f.types[k].get(name); t != nil {
		return []*entityType{t}
	} else if t := primitives()[name]; t != nil && k == dataKind {
		return []*entityType{t}
	}
	for _, start := range f.surroundings() {
		start.search(name, func(f *file, name string) bool {
			t := f.types[k].get(name)
			if t != nil && (len(found) == 0 || found[0] != t) {
				found = append(found, t)
			}
			return t != nil
		})
		if len(found) > 0 {
			return found
		}
	}
	// In the early versions a prefix may be left out.
	for i := 0; f.version < simple && f.main != nil && i < len(f.main.loaded) && found == nil; i++ {
		if t := f.main.loaded[i].types[k].get(name); t != nil {
			found = append(found, t)
		}
	}
	return found
}

// find is typeOf for a name that may as well mean something else.
func (f *file) find(k kind, name string) *entityType {
	if found := f.lookUp(k, name); len(found) > 0 {
		return found[0]
	}
	return nil
}

// typeOf returns the type that a field names, or nil if it is absent or has been reported.
func (r reader) typeOf(k kind, e yaml.Entry) *entityType {
	name := r.Text(e)
	if !isText(e.Value) {
		return nil
	}
	found := r.lookUp(k, name)
	if len(found) == 0 {
		r.Errorf(shape.At(e), "there is no %s %q", k, name).Hint = hint(r.Report, name, r.typeNames(k))
		return nil
	}
	for _, other := range found[1:] {
		if value.Equal(other.entry.Value.Value(), found[0].entry.Value.Value()) {
			continue
		}
		r.strictly(shape.At(e), "the %s %q is defined both at %s and at %s", k, name, found[0].entry.Pos, other.entry.Pos).
			Hint = "import one of them under a namespace"
	}
	return found[0]
}

// typesOf reads a list of names, each of which is a type of one of some kinds.
func (r reader) typesOf(e yaml.Entry, k kind, others ...kind) (types []*entityType) {
	for _, item := range r.Items(e) {
		var t *entityType
		for i := 0; i < len(others) && t == nil; i++ {
			t = r.find(others[i], textOf(item.Value))
		}
		if t == nil {
			t = r.typeOf(k, item)
		}
		if t != nil {
			types = append(types, t)
		}
	}
	return types
}

// typeNames lists those that f can use, but for what lies behind two prefixes.
func (f *file) typeNames(k kind) (names []string) {
	for _, start := range f.surroundings() {
		start.search("", func(f *file, _ string) bool {
			for name := range f.types[k].byName {
				if f.main != nil || start.version == two != strings.HasPrefix(name, "tosca") {
					names = append(names, name)
				}
			}
			for _, other := range f.imports {
				for _, name := range other.types[k].names {
					if other.prefix != "" {
						names = append(names, other.prefix+":"+name)
					}
				}
			}
			return false
		})
	}
	for name := range primitives() {
		if k == dataKind {
			names = append(names, name)
		}
	}
	return names
}
