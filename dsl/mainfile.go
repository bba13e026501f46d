package dsl

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
)

// UsualMainFile is the main file of any blueprint that has one of this name.
const UsualMainFile = "blueprint.yaml"

// maxExamined bounds the files that are parsed to find the main one.
const maxExamined = 64

// FindMain returns the main file of a blueprint that names none. That is UsualMainFile, or the one that
// the archive names, or else the one blueprint or template, among those nearest to the top, that no
// template or environment uses.
func FindMain(ctx context.Context, files fs.FS) (string, error) {
	if _, err := fs.Stat(files, UsualMainFile); err == nil {
		return UsualMainFile, nil
	}
	for _, language := range languages {
		if archiver, hasArchives := language.(frontend.Archiver); hasArchives {
			if entry, err := archiver.Entry(ctx, files); entry != "" || err != nil {
				return entry, err
			}
		}
	}
	names, err := documentNames(files)
	if err != nil {
		return "", err
	}
	var candidates []string
	used := map[string]bool{}
	for _, name := range names[:min(len(names), maxExamined)] {
		src := Source{Files: files, Main: name}
		root := src.request(ctx, Options{}, &diag.Report{}).Root
		if root == nil || slices.ContainsFunc(languages, func(l frontend.Language) bool { return l.Recognizes(root) }) {
			candidates = append(candidates, name) // one that does not parse may be what was meant
		} else {
			src = Source{Files: files, Environments: []string{name}}
		}
		for _, other := range Referenced(ctx, src) {
			used[other] = used[other] || other != name
		}
	}
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return used[name] })
	if len(candidates) == 0 {
		return "", errors.New("there is no " + UsualMainFile + ", and no other blueprint or template: name the main file")
	}
	top := depth(candidates[0])
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return depth(name) > top })
	if len(candidates) > 1 || len(names) > maxExamined && depth(names[maxExamined]) == top {
		return "", fmt.Errorf("there is no %s: name the main file, such as one of %q", UsualMainFile, candidates)
	}
	return candidates[0], nil
}

func depth(name string) int { return strings.Count(name, "/") }

// documentNames lists the files whose names fit a blueprint or a template, those nearest to the top first.
func documentNames(files fs.FS) (names []string, err error) {
	extensions := []string{".yaml", ".yml", ".json", ".template", ".hot"}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains(extensions, strings.ToLower(path.Ext(name))):
			names = append(names, name)
		}
		return nil
	})
	slices.SortStableFunc(names, func(a, b string) int { return depth(a) - depth(b) })
	return names, err
}
