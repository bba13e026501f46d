package diag

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxReported bounds the errors, and apart from them the warnings, of one pass.
const maxReported = 200

// maxSourceLine keeps a minified file out of every diagnostic about it.
const maxSourceLine = 4096

// Report gathers the diagnostics of one pass over a set of files. It drops
// repeats, so a mistake in something that is used many times is told once. The
// zero Report is ready to use.
type Report struct {
	files    map[string]file
	found    []*Diagnostic
	seen     map[identity]bool
	kept     map[Severity]int
	failures int
	// obstacles counts the warnings that are Undeployable, which have a limit of their own.
	obstacles int
	// withheld holds the lines that have a secret, as positions with no column.
	withheld map[Pos]bool
}

type file struct {
	order      int
	text       string
	importedBy []Pos
}

type identity struct {
	Pos
	message string
}

// AddFile makes a file's text and import chain known, for the diagnostics that
// point into it. The first call for a name counts.
func (r *Report) AddFile(name, text string, importedBy []Pos) {
	if r.files == nil {
		r.files = map[string]file{}
	}
	if _, known := r.files[name]; !known {
		r.files[name] = file{len(r.files), text, importedBy}
	}
}

// Fork returns an empty Report that knows the same files.
func (r *Report) Fork() *Report {
	return &Report{files: maps.Clone(r.files), withheld: maps.Clone(r.withheld)}
}

// Withhold keeps the lines of some places out of all diagnostics, as they hold a secret.
func (r *Report) Withhold(places ...Pos) {
	if r.withheld == nil {
		r.withheld = map[Pos]bool{}
	}
	for _, place := range places {
		r.withheld[Pos{File: place.File, Line: place.Line}] = true
	}
}

// WithholdAsIn withholds all the lines that another Report does.
func (r *Report) WithholdAsIn(other *Report) {
	r.Withhold(slices.Collect(maps.Keys(other.withheld))...)
}

// Errorf records an error. The caller may still set its Hint and Code.
func (r *Report) Errorf(pos Pos, format string, args ...any) *Diagnostic {
	return r.Add(Diagnostic{Severity: Error, Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Warnf records a warning. The caller may still set its Hint and Code.
func (r *Report) Warnf(pos Pos, format string, args ...any) *Diagnostic {
	return r.Add(Diagnostic{Severity: Warning, Pos: pos, Message: fmt.Sprintf(format, args...)})
}

// Add records d and returns the recorded copy.
func (r *Report) Add(d Diagnostic) *Diagnostic {
	if r.seen == nil {
		r.seen, r.kept = map[identity]bool{}, map[Severity]int{}
	}
	if d.Severity == Error {
		r.failures++
	}
	id := identity{d.Pos, d.Message}
	if r.seen[id] || (r.kept[d.Severity] >= maxReported && (d.Severity == Error || d.Code == "")) {
		return &d
	} else if d.Code == Undeployable {
		if r.obstacles++; r.obstacles > maxReported {
			return &d
		}
	}
	r.seen[id] = true
	r.kept[d.Severity]++
	r.found = append(r.found, &d)
	return &d
}

// Failures counts the errors so far, repeats included, so that a caller can
// tell whether a step failed.
func (r *Report) Failures() int { return r.failures }

// Full tells whether further errors are dropped, and so not worth a costly hint.
func (r *Report) Full() bool { return r.kept[Error] >= maxReported }

// List returns the diagnostics in reading order, with their source lines.
func (r *Report) List() List {
	var list List
	lines := map[string][]string{}
	for _, found := range r.found {
		d := *found
		if source, known := r.files[d.File]; known {
			if lines[d.File] == nil {
				lines[d.File] = strings.Split(source.text, "\n")
			}
			if all := lines[d.File]; d.Line > 0 && d.Line <= len(all) && len(all[d.Line-1]) <= maxSourceLine {
				d.SourceLine = strings.TrimSuffix(all[d.Line-1], "\r")
			}
			if r.withheld[Pos{File: d.File, Line: d.Line}] {
				d.SourceLine = ""
			}
			d.ImportedBy = source.importedBy
		}
		if d.Severity == Error {
			invisible := cmp.Or(InvisibleHint(d.Message), invisibleNear(lines[d.File], d.Line))
			d.Hint = strings.Trim(invisible+"\n  "+d.Hint, "\n ")
		}
		list = append(list, d)
	}
	slices.SortStableFunc(list, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(r.files[a.File].order, r.files[b.File].order),
			cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Message, b.Message))
	})
	if r.Full() {
		list = append(list, Diagnostic{Severity: Error, Message: fmt.Sprintf("stopped listing after %d errors", maxReported)})
	}
	return list
}
