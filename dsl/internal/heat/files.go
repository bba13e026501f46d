package heat

import (
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// The limits on all the files of one stack.
const (
	maxFiles     = 2000
	maxFileBytes = 128 << 20
)

// document is a template or an environment.
type document struct {
	location source.Location
	root     *yaml.Node
	text     string
	// names lists the locations of the files that a template names.
	names []string
}

// files holds all that a stack's templates and environments name, as Heat's
// client would send it. Each key is a location.
type files struct {
	// documents has a nil for a file that is unusable.
	documents map[string]*document
	texts     map[string]string
	// local lists the paths that were read, as opposed to the URLs.
	local []string
}

type loader struct {
	*files
	ctx    context.Context
	fetch  source.Fetch
	report *diag.Report
	// count and bytes are of all that has been read.
	count, bytes int
}

func isTemplateName(name string) bool {
	return slices.Contains([]string{".yaml", ".template", ".yml", ".json"}, path.Ext(name))
}

type complaint func(pos diag.Pos, format string, args ...any) *diag.Diagnostic

func (l *loader) read(at source.Location, pos diag.Pos, complain complaint) ([]byte, bool) {
	if l.count >= maxFiles || l.bytes > maxFileBytes {
		l.report.Add(
			diag.Diagnostic{
				Severity: diag.Error,
				Message:  fmt.Sprintf("the stack's files pass the limit of %d files or %d MiB", maxFiles, maxFileBytes>>20),
			},
		)
		return nil, false
	}
	data, err := at.Read(l.ctx, l.fetch)
	l.count, l.bytes = l.count+1, l.bytes+len(data)
	if err != nil {
		complain(pos, "cannot read %s: %v", at, err).Hint = diag.Suggest(path.Base(at.Path), slices.Values(at.Siblings()))
		return nil, false
	}
	if at.Files != nil {
		l.local = append(l.local, at.Path)
	}
	return data, true
}

// document parses a file that is named at the start of chain.
func (l *loader) document(at source.Location, chain []diag.Pos, complain complaint) *document {
	var pos diag.Pos
	if len(chain) > 0 {
		pos = chain[0]
	}
	if data, ok := l.read(at, pos, complain); ok {
		if root := yaml.Parse(at.String(), data, chain, l.report); root != nil {
			return &document{location: at, root: root, text: string(data)}
		}
	}
	return nil
}

func (l *loader) template(at source.Location, chain []diag.Pos, complain complaint) {
	if _, known := l.documents[at.String()]; known {
		return
	}
	d := l.document(at, chain, complain)
	l.documents[at.String()] = d
	if d != nil {
		l.gather(d, d.root, chain)
	}
}

// gather reads the files that any part of a template names, used or not.
func (l *loader) gather(d *document, n *yaml.Node, chain []diag.Pos) {
	for _, item := range n.Elements() {
		l.gather(d, item, chain)
	}
	if name, _ := n.Get("type").AsString(); name == remoteStackType {
		l.gatherRemote(d, n.Get("properties").Get("template"), chain)
	}
	for _, entry := range n.Pairs() {
		name, isText := entry.Value.AsString()
		switch at := d.location.Join(name); {
		case !isText:
			l.gather(d, entry.Value, chain)
		case entry.Key == "get_file" && len(n.Entries) == 1:
			l.text(at, entry.Value.Pos)
			d.names = append(d.names, at.String())
		case entry.Key == "TemplateURL":
			l.template(at, append([]diag.Pos{entry.Value.Pos}, chain...), l.report.Errorf)
			d.names = append(d.names, at.String())
		case strings.EqualFold(entry.Key, "type"):
			// Heat knows two extensions. With the others the text may be data.
			if extension := path.Ext(name); extension == ".yaml" || extension == ".template" ||
				(isTemplateName(name) && at.IsFile()) {
				l.template(at, append([]diag.Pos{entry.Value.Pos}, chain...), l.report.Errorf)
				d.names = append(d.names, at.String())
			}
		}
	}
}

func (l *loader) text(at source.Location, pos diag.Pos) {
	if _, known := l.texts[at.String()]; known {
		return
	}
	data, _ := l.read(at, pos, l.report.Errorf)
	l.texts[at.String()] = string(data)
	if !utf8.Valid(data) {
		l.texts[at.String()] = base64.StdEncoding.EncodeToString(data)
	}
}
