// Package diag is the one form in which compilers, plugins, the API and the
// command line report a problem in a user's file.
//
// Its Go names are promised to users only where the names that the manual shows need them.
package diag

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Pos is a place in a source file. Line and Column count from 1, and Column
// counts characters. The zero Pos means that the place is unknown.
type Pos struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Severity tells whether a Diagnostic stops the work.
type Severity string

// A warning never makes a command fail.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code tells apart the diagnostics that callers act on. Most have none.
type Code string

// MissingScript is a warning where only a plugin would notice the absence, and
// an error where the script is the operation's implementation.
const (
	MissingScript    Code = "missing_script"
	MissingInput     Code = "missing_input"
	UnknownInput     Code = "unknown_input"
	BrokenConstraint Code = "broken_constraint"
	UnsupportedType  Code = "unsupported_type"
	TooManyResources Code = "too_many_resources"
	MissingPlugin    Code = "missing_plugin"
)

// Undeployable is a warning while a file is only checked or compiled, and an error once it is to be deployed.
const Undeployable Code = "undeployable"

// Diagnostic is one independent problem.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code,omitempty"`
	Message  string   `json:"message"`
	// Hint says what to do, such as the nearest valid name.
	Hint string `json:"hint,omitempty"`
	Pos
	// Upstream is how the tool whose language it is words the problem, where its clients look for that.
	Upstream string `json:"-"`
	// SourceLine is the text of the line at Pos, so that a reader far from
	// the file can still be shown it.
	SourceLine string `json:"source_line,omitempty"`
	// ImportedBy leads from the file at Pos back to the main file.
	ImportedBy []Pos `json:"imported_by,omitempty"`
}

// String renders d for a terminal.
func (d Diagnostic) String() string {
	var b strings.Builder
	if d.File != "" {
		fmt.Fprintf(&b, "%s: ", d.Pos)
	}
	fmt.Fprintf(&b, "%s: %s", d.Severity, d.Message)
	if d.SourceLine != "" && d.Column > 0 {
		line, offset := excerpt(d.SourceLine, d.Column-1)
		fmt.Fprintf(&b, "\n%5d | %s\n      | %s^", d.Line, line, strings.Repeat(" ", offset))
	}
	for _, from := range d.ImportedBy {
		fmt.Fprintf(&b, "\n  imported at %s", from)
	}
	if d.Hint != "" {
		fmt.Fprintf(&b, "\n  %s", d.Hint)
	}
	return b.String()
}

// excerpt cuts a long line down to the part around offset, and blanks the
// characters that would move the caret or that a terminal would obey.
func excerpt(line string, offset int) (string, int) {
	const reach = 100
	runes := []rune(line)
	offset = min(offset, len(runes))
	start := max(0, offset-reach)
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(runes[start:min(len(runes), offset+reach)])), offset - start
}

// List gathers diagnostics so that one pass can report them all.
type List []Diagnostic

// Err returns the list as an error if it holds more than warnings.
func (l List) Err() error {
	if slices.ContainsFunc(l, func(d Diagnostic) bool { return d.Severity == Error }) {
		return l
	}
	return nil
}

func (l List) Error() string {
	rendered := make([]string, len(l))
	for i, d := range l {
		rendered[i] = d.String()
	}
	return strings.Join(rendered, "\n")
}
