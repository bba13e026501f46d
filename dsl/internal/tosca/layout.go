package tosca

import (
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// layout is where a template's files are.
type layout struct {
	main source.Location
	// root is the folder that a leading slash means: that of the archive, or else that of the main file.
	root string
	meta meta
}

// maxEntryDepth is how far below the top of its archive a main file is looked for.
const maxEntryDepth = 4

func layoutOf(main source.Location) layout {
	folder := path.Dir(main.Path)
	for root, depth := folder, 0; depth < maxEntryDepth; root, depth = path.Dir(root), depth+1 {
		m, found := readMeta(main.Files, root)
		if found && (depth == 0 || path.Dir(path.Join(root, m.entry)) == folder) {
			return layout{main, root, m}
		}
	}
	return layout{main: main, root: folder}
}

func (l layout) fromRoot(name string) source.Location {
	at := l.main
	at.Path = path.Join(l.root, name)
	return at
}

// resolve returns the place that a file means by a reference, which may be to one of its repositories.
func (l layout) resolve(r reader, reference string, from yaml.Entry) (at source.Location, found bool) {
	name := r.Text(from)
	if name == "" {
		return l.join(r.file, reference), true
	}
	var known []string
	for _, start := range []*file{r.file, r.main} {
		start.search(name, func(f *file, name string) bool {
			if repo, defined := f.repositories[name]; defined && !found {
				at, found = l.join(f, strings.TrimSuffix(repo.url, "/")+"/"+strings.TrimPrefix(reference, "/")), true
			}
			for other := range f.repositories {
				known = append(known, other)
			}
			return found
		})
	}
	if !found {
		r.Errorf(shape.At(from), "there is no repository %q", name).Hint = hint(r.Report, name, known)
	} else if source.IsWeb(reference) {
		at = source.Location{Path: reference}
	}
	return at, found
}

// join takes a path from the file that states it. Many templates count from the main file or from the top
// of the archive instead, so those are tried if there is nothing there.
func (l layout) join(f *file, reference string) source.Location {
	reference = strings.TrimPrefix(strings.TrimPrefix(reference, "file://"), "file:")
	if f.at.Files == nil || source.IsURL(reference) || f.at.Label != l.main.Label {
		return f.at.Join(reference)
	} else if path.IsAbs(reference) {
		return l.fromRoot(path.Clean(reference))
	}
	at := f.at.Join(reference)
	// As in a URL, a step up from the top stays at the top.
	for _, other := range []source.Location{at, l.main.Join(reference), l.fromRoot(path.Clean("/" + reference))} {
		if exists(other) {
			return other
		}
	}
	return at
}

func exists(at source.Location) bool {
	_, err := fs.Stat(at.Files, at.Path)
	return err == nil
}

// fromMain spells a place as a plan does: a URL, or a path from the main file's folder.
func (l layout) fromMain(at source.Location) string {
	if relative, err := filepath.Rel(path.Dir(l.main.Path), at.Path); at.Files != nil && err == nil {
		return filepath.ToSlash(relative)
	}
	return at.Path
}

// maxListed bounds the files that are looked at under the root.
const maxListed = 20_000

// under lists the files in a folder, but for hidden ones.
func (l layout) under(folder string) (names []string) {
	// What is unreadable is reported if the template turns out to need it.
	_ = fs.WalkDir(l.main.Files, folder, func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != folder && err == nil && strings.HasPrefix(entry.Name(), "."); {
		case len(names) >= maxListed:
			return fs.SkipAll
		case hidden && entry.IsDir():
			return fs.SkipDir
		case err == nil && !hidden && entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	return names
}

// profiles returns the files under the root that define one, by its name.
func (l layout) profiles(ctx context.Context) map[string][]source.Location {
	found := map[string][]source.Location{}
	for _, name := range l.under(l.root) {
		at := l.main
		at.Path = name
		data, _ := at.Read(ctx, nil) // what cannot be read defines nothing
		if !slices.Contains(strings.Fields(string(data[:min(len(data), 1<<16)])), "profile:") {
			continue
		}
		if root := yaml.Parse(name, data, nil, &diag.Report{}); isTOSCA(root) && isText(root.Get("profile")) {
			profile := textOf(root.Get("profile"))
			found[profile] = append(found[profile], at)
		}
	}
	return found
}

// needed lists all the files of a template that reaches out of its main file's folder, and else is nil.
func (l *loader) needed() []string {
	folder := path.Dir(l.layout.main.Path)
	var outside []string
	note := func(at source.Location) {
		if at.Files != nil && at.Label == "" && !strings.HasPrefix(at.Path, folder+"/") && folder != "." && at.IsFile() {
			outside = append(outside, at.Path)
		}
	}
	for _, f := range l.files {
		note(f.at)
		artifactReferences(f.root, false, func(reference string) { note(l.layout.join(f, reference)) })
	}
	if outside == nil && l.layout.root == folder {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(outside, l.layout.under(l.layout.root),
		[]string{l.layout.main.Path}))))
}

// artifactReferences visits each text under n that may name an artifact's file.
func artifactReferences(n *yaml.Node, inside bool, visit func(string)) {
	if inside && isText(n) {
		visit(textOf(n))
	}
	for _, item := range n.Elements() {
		artifactReferences(item, inside, visit)
	}
	for _, e := range n.Pairs() {
		if !inside || !slices.Contains([]string{"inputs", "outputs", "properties", "description", "deploy_path"}, e.Key) {
			artifactReferences(e.Value, inside || e.Key == "interfaces" || e.Key == "artifacts", visit)
		}
	}
}
