package tosca

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// The limits on all the files of one template together.
const (
	maxImports        = 1000
	maxImportedValues = 2 * yaml.MaxValues
)

// loader reads a main file and all that it imports.
type loader struct {
	ctx     context.Context
	request frontend.Request
	report  *diag.Report
	layout  layout
	// files are in the order of their first import. One that is unusable is nil in byPlace.
	files   []*file
	byPlace map[string]*file
	values  int
	// profiles is nil until one has been looked for.
	profiles map[string][]source.Location
}

func load(ctx context.Context, request frontend.Request, report *diag.Report) *loader {
	l := &loader{ctx: ctx, request: request, report: report, byPlace: map[string]*file{}}
	l.layout = layoutOf(request.Main)
	main := l.add(request.Main, request.Root, two, nil)
	for _, name := range l.layout.meta.others {
		l.read(l.layout.fromRoot(name), main, []diag.Pos{l.layout.meta.pos})
	}
	main.loaded = l.files
	l.checkRepositories()
	return l
}

func (l *loader) add(at source.Location, root *yaml.Node, importer version, chain []diag.Pos) *file {
	f := &file{at: at, root: root, version: versionOf(root, importer, shape.Reader{Report: l.report})}
	l.files, l.byPlace[at.String()] = append(l.files, f), f
	f.main = l.files[0]
	r := f.reader(l.report)
	r.readSections()
	for _, item := range r.Items(root.Find("imports")) {
		if found := l.follow(r, item, append([]diag.Pos{item.Pos}, chain...)); found.file != nil {
			f.imports = append(f.imports, found)
			if found.prefix != "" && found.main != nil {
				found.prefixed = true
			}
		}
	}
	return f
}

// follow reads what one import names.
func (l *loader) follow(r reader, item yaml.Entry, chain []diag.Pos) imported {
	// Version 1.0 gives each import a name.
	if pairs := item.Value.Pairs(); r.version != two && len(pairs) == 1 && pairs[0].Key != "file" {
		item = pairs[0]
	}
	if !isMapping(item.Value) {
		return imported{file: l.locate(r, item, yaml.Entry{}, chain)}
	}
	allowed := []string{"file", "repository", "namespace_uri", "namespace_prefix"}
	if r.version == two {
		allowed = []string{"url", "profile", "repository", "namespace"}
	}
	n := r.keys(item, allowed)
	prefix := r.Text(either(n, "namespace", "namespace_prefix"))
	switch reference, profile := either(n, "url", "file"), n.Find("profile"); {
	case profile.Value != nil && (reference.Value != nil || n.Get("repository") != nil):
		r.Errorf(profile.Pos, "an import names a profile or a file, and not both")
	case profile.Value != nil:
		return imported{l.profile(r, profile, chain), prefix}
	case reference.Value == nil:
		r.Errorf(item.Pos, "an import needs a value for %q", allowed[0])
	default:
		return imported{l.locate(r, reference, n.Find("repository"), chain), prefix}
	}
	return imported{}
}

func (l *loader) locate(r reader, reference, from yaml.Entry, chain []diag.Pos) *file {
	written := r.Text(reference)
	if written == "" {
		r.Errorf(reference.Pos, "an import needs the path or the URL of a file")
		return nil
	}
	at, found := l.layout.resolve(r, written, from)
	if !found {
		return nil
	}
	if r.version != two && at.Files != nil && !exists(at) {
		at = beside(r, reference, at)
	}
	if mapped := l.request.ImportMap[at.Path]; source.IsURL(mapped) {
		at = source.Location{Path: mapped}
	} else if mapped != "" {
		at = source.Location{Files: os.DirFS(filepath.Dir(mapped)), Path: filepath.Base(mapped)}
		at.Label = filepath.Dir(mapped) + "/"
	}
	return l.read(at, r.file, chain)
}

// beside returns the importing file's neighbour of the same name as what is missing, if the import was
// written from a folder above them both. That is how tosca-parser takes it.
func beside(r reader, reference yaml.Entry, missing source.Location) source.Location {
	written := path.Clean(textOf(reference.Value))
	neighbour := r.at.Join(path.Base(written))
	folder := path.Base(path.Dir(r.at.Path))
	if !neighbour.IsFile() || folder != "." && folder != path.Base(path.Dir(written)) {
		return missing
	}
	r.Warnf(shape.At(reference), "there is no %s, so %s is imported", missing, neighbour)
	return neighbour
}

func (l *loader) read(at source.Location, importer *file, chain []diag.Pos) *file {
	if f, seen := l.byPlace[at.String()]; seen {
		return f
	}
	l.byPlace[at.String()] = nil
	if len(l.byPlace) > maxImports || l.values > maxImportedValues {
		l.report.Errorf(l.request.Root.Pos, "the imports pass the limit of %d files or %d values", maxImports,
			maxImportedValues)
		return nil
	}
	data, err := at.Read(l.ctx, l.request.Fetch)
	if err != nil {
		l.report.Errorf(chain[0], "cannot import %s: %v", at, err).Hint = hint(l.report, path.Base(at.Path), at.Siblings())
		return nil
	}
	root := yaml.Parse(at.String(), data, chain, l.report)
	if root == nil {
		return nil
	} else if !isMapping(root) {
		l.report.Errorf(root.Pos, "a TOSCA file must hold a mapping, not %s", shape.Kind(root))
		return nil
	}
	l.values += root.Size()
	return l.add(at, root, importer.version, chain)
}

// profile finds one by its name: among the built-in ones, or else in the files beside the template.
func (l *loader) profile(r reader, e yaml.Entry, chain []diag.Pos) *file {
	name := r.Text(e)
	if l.profiles == nil {
		l.profiles = l.layout.profiles(l.ctx)
	}
	switch places := l.profiles[name]; {
	case len(places) == 1:
		return l.read(places[0], r.file, chain)
	case len(places) > 1:
		r.Errorf(shape.At(e), "the profile %q is defined both in %s and in %s", name, places[0], places[1])
	case slices.Contains(simpleProfileNames(), name):
		return simpleProfile()
	case name != "":
		known := simpleProfileNames()
		for other := range l.profiles {
			known = append(known, other)
		}
		r.Errorf(shape.At(e), "there is no profile %q", name).Hint = strings.TrimSpace(
			"put the file that defines it in the template's folder or archive\n  " + hint(l.report, name, known))
	}
	return nil
}

// checkRepositories refuses a name that a 2.0 file defines although it has imported it.
func (l *loader) checkRepositories() {
	for _, f := range l.files {
		for name, own := range f.repositories {
			f.search(name, func(other *file, name string) bool {
				theirs, defined := other.repositories[name]
				if defined && other != f && f.version == two {
					l.report.Errorf(own.entry.Pos, "the repository %q is defined already, at %s", name, theirs.entry.Pos)
				}
				return false
			})
		}
	}
}
