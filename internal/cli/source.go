package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/plugins"
)

const defaultMainFile = dsl.UsualMainFile

var archiveSuffix = regexp.MustCompile(`(?i)\.(zip|csar|tar|tgz|tbz2?|tar\.gz|tar\.bz2)$`)

// sourceFlags say how to read a command's PATH.
type sourceFlags struct {
	mainFile     string
	environments environmentFlag
}

func (f *sourceFlags) register(command *cobra.Command) {
	command.Flags().StringVarP(&f.mainFile, "blueprint-filename", "n", "",
		"the main `file` of a folder or an archive (default "+defaultMainFile+", or its one template)")
	f.environments.register(command)
}

// source is a blueprint as a user names it. It is in folder, or else in the
// archive at location, which then holds the environments too, and whose mainFile may be yet to find.
type source struct {
	folder, location, mainFile string
	environments               []string
}

// locate takes a main file, whose whole folder is the blueprint, or a folder,
// an archive or an archive's URL.
func (f *sourceFlags) locate(ctx context.Context, location string) (source, error) {
	s := source{location: location, mainFile: filepath.ToSlash(f.mainFile), environments: f.environments}
	if download.IsURL(location) {
		return s, nil
	}
	switch info, err := os.Stat(location); {
	case err != nil:
		return s, fmt.Errorf("cannot read %s: %w", location, errors.Unwrap(err))
	case info.IsDir():
		s.folder = location
		if s.mainFile == "" {
			if s.mainFile, err = dsl.FindMain(ctx, os.DirFS(location)); err != nil {
				return s, fmt.Errorf("%s: %w (-n)", location, err)
			}
		}
	case archiveSuffix.MatchString(location):
		if info.Size() > archive.MaxSize {
			return s, fmt.Errorf("%s is larger than %d MiB", location, archive.MaxSize>>20)
		}
	case f.mainFile != "" && f.mainFile != info.Name():
		return s, usagef("%s is a main file itself, so --blueprint-filename does not apply", location)
	default:
		s.folder, s.mainFile = filepath.Dir(location), info.Name()
	}
	return s, nil
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9.-]+`)

// defaultID is the name of the folder or archive, and of a main file that is not the usual one.
func (s source) defaultID() string {
	name := s.location
	if s.folder != "" {
		name, _ = filepath.Abs(s.folder)
	} else if parsed, err := url.Parse(name); err == nil && download.IsURL(name) {
		name = parsed.Path
	}
	name = archiveSuffix.ReplaceAllString(filepath.Base(name), "")
	if s.mainFile != defaultMainFile && s.mainFile != "" {
		name += "." + strings.TrimSuffix(path.Base(s.mainFile), path.Ext(s.mainFile))
	}
	unaccented := regexp.MustCompile(`\p{Mn}`).ReplaceAllString(norm.NFD.String(name), "")
	return cmp.Or(strings.Trim(notInID.ReplaceAllString(unaccented, "-"), "-."), "blueprint")
}

// pack makes what a manager needs to read the blueprint. Its content lasts as long as the process.
func (c *console) pack(ctx context.Context, s source) (upload client.Upload, err error) {
	upload.MainFile, upload.Environments = s.mainFile, s.environments
	var files archive.Tree
	t, err := s.template(ctx)
	switch {
	case err != nil:
	case t != nil:
		upload.MainFile, upload.Environments, files = t.main, t.environments, t.files.Tree()
	case s.folder != "":
		var leftOut []string
		files, leftOut, err = archive.Folder(s.folder)
		for _, link := range leftOut {
			c.warn("the link %s leads outside the blueprint's folder, or to nothing, and is left out", link)
		}
	case download.IsURL(s.location):
		upload.URL = s.location
	default:
		upload.Content, err = s.archive(ctx)
	}
	if files == nil || err != nil {
		return upload, err
	}
	zipped, err := files.Zipped("blueprint", "")
	if err == nil {
		upload.Content = zipped.Content()
	}
	return upload, err
}

// archive returns the one at s's location, which lasts as long as the process.
func (s source) archive(ctx context.Context) (*io.SectionReader, error) {
	if download.IsURL(s.location) {
		var spool archive.Spool
		err := download.Save(ctx, plugins.Confinement{}, s.location, archive.MaxSize, &spool)
		return spool.Content(), err
	}
	file, err := os.Open(s.location)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return io.NewSectionReader(file, 0, size), err
}

// template returns nil unless s is a template among this machine's files.
func (s source) template(ctx context.Context) (*template, error) {
	if s.folder == "" {
		return nil, nil
	}
	return gatherTemplate(ctx, filepath.Join(s.folder, s.mainFile), s.environments)
}

// open lets the compiler read the blueprint here, as a manager would see it.
func (s source) open(ctx context.Context) (dsl.Source, error) {
	if t, err := s.template(ctx); err != nil {
		return dsl.Source{}, err
	} else if t != nil {
		return openFiles(t.files.Tree(), t.main, t.environments)
	}
	if s.folder != "" {
		root, err := os.OpenRoot(s.folder)
		if err != nil {
			return dsl.Source{}, err
		}
		return dsl.Source{Files: root.FS(), Main: s.mainFile, Environments: s.environments}, nil
	}
	data, err := s.archive(ctx)
	if err != nil {
		return dsl.Source{}, err
	}
	src, err := unpackSource(data, s.mainFile, s.environments...)
	if err == nil && src.Main == "" {
		src.Main, err = dsl.FindMain(ctx, src.Files)
	}
	return src, err
}

func unpackSource(data *io.SectionReader, mainFile string, environments ...string) (dsl.Source, error) {
	files, err := archive.Read(data, &archive.Spool{})
	if err != nil {
		return dsl.Source{}, err
	}
	return openFiles(files, mainFile, environments)
}

func openFiles(files archive.Tree, mainFile string, environments []string) (dsl.Source, error) {
	zipped, err := files.Zipped("", "")
	if err != nil {
		return dsl.Source{}, err
	}
	tree, err := archive.Open(zipped.Content())
	return dsl.Source{Files: tree, Main: mainFile, Environments: environments}, err
}

// downloadSource returns a stored blueprint's files, which last as long as the process.
func (c *connection) downloadSource(ctx context.Context, b *client.Blueprint) (dsl.Source, error) {
	var spool archive.Spool
	if err := c.saveBlueprint(ctx, b.ID, &spool); err != nil {
		return dsl.Source{}, err
	}
	return unpackSource(spool.Content(), b.MainFile)
}

func (c *connection) saveBlueprint(ctx context.Context, id string, to io.Writer) error {
	zipped, err := c.api.OpenBlueprintArchive(ctx, id)
	if err != nil {
		return err
	}
	defer zipped.Close()
	_, err = io.Copy(to, zipped)
	return err
}
