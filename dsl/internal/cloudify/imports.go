package cloudify

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/pep440"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// The limits on a blueprint's imports. A file counts once in each namespace.
const (
	maxDocuments      = 2000
	maxImportedValues = 2 * yaml.MaxValues
)

const separator = "--"

// origin is where a file comes from. Where two define a name, the one whose origin is earlier in this list wins.
type origin int

const (
	own origin = iota
	uploaded
	builtIn
	// supplement is the upload of a plugin that is built in too, and only adds what that lacks.
	supplement
)

// document is one file of a blueprint, in one namespace.
type document struct {
	location source.Location
	// base is the main file of the blueprint that the file belongs to, and
	// holder the id of that blueprint if it is an imported one.
	base      source.Location
	holder    string
	root      *yaml.Node
	namespace string
	origin    origin
	// pkg is the normal name of the plugin whose file it is, if it is one.
	pkg      string
	importer *document
	// statement is the import that led here; its value holds plugin properties.
	statement yaml.Entry
}

// qualify returns the full name of what the file calls name.
func (d *document) qualify(name string) string {
	if d.namespace == "" || strings.HasPrefix(name, "cloudify.") {
		return name
	}
	return d.namespace + separator + name
}

// isStandard tells whether the file is the standard library or a copy of it.
func (d *document) isStandard() bool {
	return d.root.Get("node_types").Get("cloudify.nodes.Root") != nil
}

func (d *document) chain() (positions []diag.Pos) {
	for ; d.importer != nil; d = d.importer {
		positions = append(positions, d.statement.Pos)
	}
	return positions
}

type documentKey struct{ location, namespace string }

type loader struct {
	*compiler
	frontend.Request
	documents []*document
	seen      map[documentKey]bool
	// parsed holds each file's tree, or nil if the file is unusable.
	parsed map[string]*yaml.Node
	values int
	// overLimit stops all further reading.
	overLimit bool
}

// load returns the main file and all that it imports, breadth first.
func (c *compiler) load(ctx context.Context, main *document, options frontend.Request) []*document {
	c.Draft.Namespaces = map[string]string{}
	l := &loader{compiler: c, Request: options, seen: map[documentKey]bool{}, parsed: map[string]*yaml.Node{}}
	l.parsed[main.location.String()] = main.root
	l.add(main, nil)
	for i := 0; i < len(l.documents); i++ {
		l.followAll(ctx, l.documents[i])
		if i == len(l.documents)-1 {
			l.followUploads(ctx)
		}
	}
	return l.documents
}

func (l *loader) followAll(ctx context.Context, importer *document) {
	listed := map[string]bool{}
	for _, item := range l.Items(importer.root.Find("imports")) {
		before := l.Failures()
		if statement, ok := l.statement(importer, item); ok && !l.overLimit {
			if listed[statement.Key] && importer.importer == nil {
				l.Errorf(statement.Pos, "duplicate import: %s is listed twice", statement.Key)
				continue
			}
			listed[statement.Key] = true
			l.follow(ctx, importer, statement)
		}
		l.incomplete = l.incomplete || l.Failures() > before
	}
}

func (l *loader) statement(in *document, item yaml.Entry) (yaml.Entry, bool) {
	if text, ok := item.Value.AsString(); ok {
		return yaml.Entry{Key: strings.TrimSpace(text), Pos: item.Pos}, true
	}
	if len(item.Value.Pairs()) != 1 {
		l.Errorf(item.Pos, "an import must be a string, or a mapping from one string to properties")
		return item, false
	}
	statement := item.Value.Entries[0]
	l.since(dsl15, in, yaml.Entry{Key: "an import with properties", Pos: item.Pos, Value: statement.Value})
	return statement, true
}

func (l *loader) follow(ctx context.Context, importer *document, statement yaml.Entry) {
	next := document{
		base:      importer.base,
		holder:    importer.holder,
		namespace: importer.namespace,
		importer:  importer,
		statement: statement,
	}
	reference := statement.Key
	if prefix, rest, found := strings.Cut(reference, separator); found && prefix != "" && !source.IsURL(prefix) {
		if strings.Contains(rest, separator) && !source.IsURL(rest) {
			l.Errorf(statement.Pos, "the import %q has more than one namespace", reference)
			return
		}
		reference, next.namespace = rest, strings.TrimPrefix(importer.namespace+separator+prefix, separator)
	}
	mapped, isMapped := l.ImportMap[reference]
	if isMapped && !source.IsURL(mapped) {
		folder := filepath.Dir(mapped)
		next.location = source.Location{
			Files: os.DirFS(folder),
			Path:  filepath.Base(mapped),
			Label: folder + string(filepath.Separator),
		}
		l.read(ctx, &next)
		return
	}
	if isMapped {
		reference = mapped
	}
	if id, isBlueprint := strings.CutPrefix(reference, "blueprint:"); isBlueprint {
		l.followBlueprint(ctx, &next, id)
		return
	}
	next.location = importer.location.Join(reference)
	// Cloudify also looks in the working folder, which was the main file's.
	if beside := importer.base.Join(reference); !next.location.IsFile() && beside.IsFile() {
		next.location = beside
	}
	if r, wellKnown := libraryRequest(reference); wellKnown && !next.location.IsFile() {
		l.followLibrary(next, r)
		return
	}
	l.read(ctx, &next)
}

func (l *loader) followBlueprint(ctx context.Context, next *document, id string) {
	pos := next.statement.Pos
	switch holder, taken := l.Draft.Namespaces[next.namespace]; {
	case next.namespace == next.importer.namespace:
		l.Errorf(pos, "the import of the blueprint %q needs a namespace", id).Hint = fmt.Sprintf(
			"write it as NAME--blueprint:%s", id)
		return
	case taken && holder != id:
		l.Errorf(pos, "the namespace %q is already in use, so it cannot hold the blueprint %q", next.namespace, id)
		return
	case l.Uploaded == nil:
		l.Errorf(pos, "cannot import the blueprint %q, as no uploaded blueprints are at hand", id)
		return
	}
	files, main, err := l.Uploaded(ctx, id)
	if err != nil {
		l.Errorf(pos, "cannot import the blueprint %q: %v", id, err).Hint = "upload it first"
		return
	}
	next.location = source.Location{Files: files, Path: main, Label: "blueprint:" + id + "/"}
	next.base, next.holder, l.bases[id] = next.location, id, next.location
	if !slices.Contains(l.Imported, id) {
		l.Imported = append(l.Imported, id)
	}
	l.read(ctx, next)
}

func (l *loader) followLibrary(next document, r request) {
	texts, err := r.answer(l.Types)
	if err != nil {
		l.Errorf(next.statement.Pos, "cannot import %s: %v", r.pkg, err)
		return
	}
	if r.pkg != plan.StandardTypes {
		next.pkg, next.origin = pep440.Normalize(r.pkg), supplement
		if len(texts) == 0 {
			next.origin = uploaded
		}
		l.uploads.waiting = append(l.uploads.waiting, pluginImport{r, next})
	}
	for _, text := range texts {
		file := next
		// A file's place in the library tells it from the rest of its package.
		index := slices.IndexFunc(l.Types, func(t plan.TypeFile) bool { return t.Source == text })
		file.origin, file.location = builtIn, source.Location{Label: "built-in:", Path: fmt.Sprintf("%s/%d", r.pkg, index+1)}
		if r.pkg == plan.StandardTypes && !l.dropNamespace(&file) {
			return
		}
		l.parseBuiltIn(&file, text)
		l.add(&file, nil)
	}
}

// builtInTrees holds each type file that has been parsed. Nothing changes a tree.
var builtInTrees sync.Map

func (l *loader) parseBuiltIn(d *document, text string) {
	name := d.location.String()
	if _, known := l.parsed[name]; known {
		return
	}
	key := [2]string{name, text}
	if tree, cached := builtInTrees.Load(key); cached {
		l.AddFile(name, text, d.chain())
		l.parsed[name] = tree.(*yaml.Node)
	} else if l.parsed[name] = yaml.Parse(name, []byte(text), d.chain(), l.Report); l.parsed[name] != nil {
		builtInTrees.Store(key, l.parsed[name])
	}
}

// dropNamespace takes the standard types out of a namespace that they inherit.
// They cannot be given one.
func (l *loader) dropNamespace(d *document) bool {
	if d.namespace != d.importer.namespace {
		l.Errorf(d.statement.Pos, "the standard types cannot be given the namespace %q", d.namespace)
		return false
	}
	d.namespace = ""
	return true
}

func (l *loader) read(ctx context.Context, d *document) {
	var data []byte
	if _, known := l.parsed[d.location.String()]; !known {
		var err error
		if data, err = d.location.Read(ctx, l.Fetch); err != nil {
			l.Errorf(d.statement.Pos, "cannot import %s: %v", d.location, err).
				Hint = diag.Suggest(path.Base(d.location.Path), slices.Values(d.location.Siblings()))
			return
		}
	}
	l.add(d, data)
}

// add parses data, unless the file is already known, and queues the document.
func (l *loader) add(d *document, data []byte) {
	name := d.location.String()
	if _, known := l.parsed[name]; !known {
		l.parsed[name] = yaml.Parse(name, data, d.chain(), l.Report)
	}
	d.root = l.parsed[name]
	if d.root.IsNull() {
		return
	}
	if d.root.Kind != yaml.Mapping {
		l.Errorf(d.root.Pos, "an imported file must be a mapping, not %s", shape.Kind(d.root))
		return
	}
	if d.importer != nil && d.origin == own && d.isStandard() && !l.dropNamespace(d) {
		return
	}
	key := documentKey{name, d.namespace}
	if l.seen[key] || l.loops(d) {
		return
	}
	l.values += d.root.Size()
	l.overLimit = len(l.documents) >= maxDocuments || l.values > maxImportedValues
	if l.overLimit {
		l.Errorf(d.statement.Pos, "the imports pass the limit of %d files or %d values", maxDocuments, maxImportedValues)
		return
	}
	l.seen[key], l.documents = true, append(l.documents, d)
	if _, taken := l.Draft.Namespaces[d.namespace]; !taken && d.namespace != "" {
		l.Draft.Namespaces[d.namespace] = d.holder
	}
}

// loops reports a file that imports itself into ever longer namespaces.
func (l *loader) loops(d *document) bool {
	var names []string
	for above := d.importer; above != nil; above = above.importer {
		names = append(names, above.location.String())
	}
	if !slices.Contains(names, d.location.String()) {
		return false
	}
	slices.Reverse(names)
	l.Errorf(d.statement.Pos, "imports with a namespace form a loop: %s", shape.Loop(names, d.location.String()))
	return true
}
