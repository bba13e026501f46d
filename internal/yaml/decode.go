package yaml

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	library "gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// The limits on one file. The last two count an alias as a copy of its anchor.
const (
	MaxBytes         = 16 << 20
	MaxDepth         = 200
	MaxValues        = 2_000_000
	MaxExpandedBytes = 128 << 20
)

// Decode reads a file of at most one document as a value. An empty file is a
// null. The error is a diag.List.
func Decode(name string, data []byte) (any, error) {
	var report diag.Report
	root := Parse(name, data, nil, &report)
	return root.Value(), report.List().Err()
}

// DecodeAll reads each document of a file as a value, empty ones as nulls. The
// error is a diag.List.
func DecodeAll(name string, data []byte) ([]any, error) {
	var report diag.Report
	var values []any
	for _, root := range parseAll(name, data, nil, &report) {
		values = append(values, root.Value())
	}
	return values, report.List().Err()
}

// Parse reads a file of at most one document, and adds the file and its
// problems to report. It returns nil if, and only if, the file is unusable.
func Parse(name string, data []byte, importedBy []diag.Pos, report *diag.Report) *Node {
	before := report.Failures()
	roots := parseAll(name, data, importedBy, report)
	for i, root := range roots {
		if i > 0 && !root.IsNull() {
			report.Errorf(root.Pos, "a second YAML document starts here, but the file may hold only one")
			break
		}
	}
	switch {
	case report.Failures() > before:
		return nil
	case len(roots) == 0:
		return &Node{Pos: diag.Pos{File: name, Line: 1, Column: 1}}
	}
	return roots[0]
}

func parseAll(name string, data []byte, importedBy []diag.Pos, report *diag.Report) []*Node {
	if len(data) > MaxBytes {
		report.AddFile(name, "", importedBy)
		report.Errorf(diag.Pos{File: name}, "the file is larger than the limit of %d MiB", MaxBytes>>20)
		return nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	report.AddFile(name, string(text), importedBy)
	if err != nil || !utf8.Valid(text) {
		report.Errorf(positionOf(name, text, bytes.IndexRune(text, utf8.RuneError)), "the file is not valid UTF-8").
			Hint = "save it as UTF-8"
		return nil
	}
	documents, problem := scan(name, text)
	// In {concat:[a, b]} PyYAML needs no space after the colon, but the library does.
	for work := len(text); problem != nil && work < MaxExpandedBytes/8; work += len(text) {
		at := offsetOf(text, problem.noticed)
		if !bytes.HasSuffix(text[:at], []byte(":")) || bytes.IndexAny(text[at:], "[{") != 0 {
			break
		}
		text = slices.Concat(text[:at], []byte(" "), text[at:])
		documents, problem = scan(name, text)
	}
	if problem != nil {
		report.Add(problem.Diagnostic)
		return nil
	}
	b := builder{file: name, report: report, anchors: map[*library.Node]*anchor{}}
	before := report.Failures()
	var roots []*Node
	for _, document := range documents {
		b.shortForms = isCloudFormation(document)
		b.listKeys, b.coreSchema = toscaRules(document)
		roots = append(roots, b.build(document, 0))
		if report.Failures() > before {
			return nil
		}
	}
	return roots
}

type syntaxError struct {
	diag.Diagnostic
	// noticed is where the library gave up, which may be well after the cause.
	noticed diag.Pos
}

func scan(name string, text []byte) (documents []*library.Node, problem *syntaxError) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && json.Valid(text) {
		return []*library.Node{scanJSON(text)}, nil
	}
	for decoder := library.NewDecoder(bytes.NewReader(text)); ; {
		var document library.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, explain(name, text, decoder, err)
		}
		documents = append(documents, document.Content[0])
	}
}

func offsetOf(text []byte, pos diag.Pos) int {
	rest := text
	for range pos.Line - 1 {
		_, rest, _ = bytes.Cut(rest, []byte("\n"))
	}
	for range pos.Column - 1 {
		_, size := utf8.DecodeRune(rest)
		rest = rest[size:]
	}
	return len(text) - len(rest)
}

func positionOf(name string, text []byte, offset int) diag.Pos {
	before := text[:max(0, min(offset, len(text)))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return diag.Pos{File: name, Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1}
}

var errorPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explain reads the place of the error out of the decoder. The library's
// message has no column, and its line is that of the enclosing block, which
// may be pages away. The library is frozen, and a test pins the fields.
func explain(name string, text []byte, decoder *library.Decoder, err error) *syntaxError {
	outer := reflect.ValueOf(decoder).Elem().FieldByName("parser").Elem()
	state := outer.FieldByName("parser")
	at := func(holder reflect.Value, field string) diag.Pos {
		mark := holder.FieldByName(field)
		return diag.Pos{
			File:   name,
			Line:   int(mark.FieldByName("line").Int()) + 1,
			Column: int(mark.FieldByName("column").Int()) + 1,
		}
	}
	problem := errorPrefix.ReplaceAllString(err.Error(), "")
	pos, hint := at(state, "problem_mark"), ""
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		pos, hint = at(outer.FieldByName("event"), "start_mark"), "an anchor must come before its alias, in the same file"
	case strings.HasPrefix(problem, "control characters"):
		pos = positionOf(name, text, int(state.FieldByName("problem_offset").Int()))
	case strings.Contains(problem, "expected ','"), strings.Contains(problem, "end of stream"):
		pos, hint = at(state, "context_mark"), "what opens here is not closed, or lacks a comma"
	case strings.Contains(problem, "expected ':'"):
		pos = at(state, "context_mark")
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "expected '-'"):
		hint = "check the indentation"
	case strings.Contains(problem, "mapping values"):
		hint = `check the indentation, and quote text that holds ": "`
	case strings.Contains(problem, "cannot start any token"), strings.Contains(problem, "tab character"):
		hint = "indent with spaces, not tabs, and quote text that starts with @, ` or %"
	}
	return &syntaxError{
		diag.Diagnostic{Severity: diag.Error, Pos: pos, Message: "invalid YAML: " + problem, Hint: hint},
		at(state, "problem_mark"),
	}
}
