package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// usage holds the types that a service relies on.
type usage map[*entityType]bool

// note adds a type, its ancestors, and the types of all that its values and operations are held to.
func (u usage) note(t *entityType) {
	if t == nil || u[t] {
		return
	}
	u[t] = true
	u.note(t.parent)
	u.noteFields(t.properties, t.attributes)
	u.noteSchema(&t.shape)
	for _, c := range t.capabilities.all() {
		u.note(c.of)
	}
	for _, i := range t.interfaces.all() {
		u.note(i.of)
	}
}

func (u usage) noteFields(all ...fields) {
	for _, declared := range all {
		for _, f := range declared.all() {
			u.noteSchema(f.schema)
		}
	}
}

func (u usage) noteSchema(s *schema) {
	if s != nil {
		u.note(s.of)
		u.noteSchema(s.keys)
		u.noteSchema(s.entries)
	}
}

// excuse makes warnings of the errors in types that 1.x files import and nothing uses. Published libraries have
// such mistakes, which the tools of those versions never look at. In an early version, one in a type
// that is used is an obstacle.
func (u usage) excuse(problems diag.List, files []*file) {
	types := map[string][]*entityType{}
	for _, f := range files[1:] {
		for k := range kinds {
			for _, t := range f.types[k].all() {
				if f.version != two && f.main.template().Value != nil {
					types[t.entry.Pos.File] = append(types[t.entry.Pos.File], t)
				}
			}
		}
	}
	for _, inFile := range types {
		slices.SortFunc(inFile, func(a, b *entityType) int { return a.entry.Pos.Line - b.entry.Pos.Line })
	}
	for i, d := range problems {
		after, _ := slices.BinarySearchFunc(types[d.File], d.Line+1, func(t *entityType, line int) int {
			return t.entry.Pos.Line - line
		})
		if after == 0 || d.Severity != diag.Error {
			continue
		} else if t := types[d.File][after-1]; !u[t] {
			problems[i].Severity = diag.Warning
		} else if t.in.version < simple {
			problems[i].Severity, problems[i].Code = diag.Warning, diag.Undeployable
		}
	}
}
