package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/archive"
)

// environmentFlag holds the paths of a template's environment files.
type environmentFlag []string

func (f *environmentFlag) register(command *cobra.Command) {
	command.Flags().StringArrayVarP((*[]string)(f), "environment", "e", nil,
		"a template's environment `file`; later ones win")
}

// pack makes environments travel without their template. It gives nil for none.
func (f environmentFlag) pack(ctx context.Context) (*client.Environments, error) {
	if len(f) == 0 {
		return nil, nil
	}
	t, err := gatherTemplate(ctx, "", f)
	if err != nil {
		return nil, err
	}
	zipped, err := t.files.Zip("environments")
	return &client.Environments{Archive: zipped, Paths: t.environments}, err
}

// template is a HOT or CFN template with its environments and the files that
// they name, by their paths from the nearest folder that holds them all.
type template struct {
	files        archive.Files
	main         string
	environments []string
}

// gatherTemplate returns nil if main is no template. Main may be "".
func gatherTemplate(ctx context.Context, main string, environments []string) (*template, error) {
	src := dsl.Source{Files: os.DirFS("/")}
	for _, name := range environments {
		if _, err := os.Stat(name); err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", name, errors.Unwrap(err))
		}
		src.Environments = append(src.Environments, fromRoot(name))
	}
	if main != "" {
		src.Main = fromRoot(main)
	}
	names := dsl.Referenced(ctx, src)
	if names == nil {
		return nil, nil
	}
	top := commonFolder(slices.Concat(names, src.Environments))
	t := &template{main: strings.TrimPrefix(src.Main, top)}
	for _, name := range src.Environments {
		t.environments = append(t.environments, strings.TrimPrefix(name, top))
	}
	t.files = make(archive.Files, len(names))
	for _, name := range names {
		var err error
		if t.files[strings.TrimPrefix(name, top)], err = fs.ReadFile(src.Files, name); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func fromRoot(name string) string {
	absolute, _ := filepath.Abs(name) // without a working directory, the file is reported as missing
	return strings.TrimPrefix(filepath.ToSlash(absolute), "/")
}

// commonFolder returns "" or a path that ends in a slash.
func commonFolder(names []string) string {
	top, _ := path.Split(names[0])
	for _, name := range names {
		for !strings.HasPrefix(name, top) {
			top, _ = path.Split(strings.TrimSuffix(top, "/"))
		}
	}
	return top
}
