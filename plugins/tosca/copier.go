package tosca

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// copier brings a call's artifacts to a host.
type copier struct {
	call *plugins.Call
	to   host
}

// stage copies an artifact, with all that is in it, to a name in a host's folder.
func (c copier) stage(ctx context.Context, a artifact, name string) error {
	put := func(a artifact, name string) error {
		return a.copyTo(ctx, c.call, func(content io.Reader) error { return c.to.write(ctx, name, content) })
	}
	root, files := path.Clean(a.file), c.call.Engine.Files()
	if info, err := fs.Stat(files, root); a.isURL() || err != nil || !info.IsDir() {
		return put(a, name)
	}
	return fs.WalkDir(files, root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return put(artifact{file: file}, path.Join(name, strings.TrimPrefix(file, root+"/")))
	})
}

// placeProgram copies $1 to $2, or into that if it is a folder, and adds the path of the copy to the file $3.
const placeProgram = `set -e
to=$2
case $to in */) mkdir -p -- "$to" ;; *) mkdir -p -- "$(dirname -- "$to")" ;; esac
umask 022
if [ -d "$1" ]; then
	chmod -R u+rwX,go+rX "$1"
	cp -R -- "$1/." "$to"
	(cd "$1" && find . -type f) | while IFS= read -r file; do printf '%s\n' "${to%/}/${file#./}"; done >>"$3"
else
	[ ! -d "$to" ] || to=${to%/}/${1##*/}
	chmod 755 "$1"
	cp -- "$1" "$to"
	printf '%s\n' "$to" >>"$3"
fi
`

// place copies an artifact to its path on a host, and returns those of the files that it has become.
func (c copier) place(ctx context.Context, a artifact) ([]string, error) {
	const list = "placed"
	staged := fmt.Sprintf("artifacts/%.4x/%s", sha256.Sum256([]byte(a.file)), a.name())
	if err := errors.Join(c.stage(ctx, a, staged), c.to.write(ctx, list, bytes.NewReader(nil))); err != nil {
		return nil, err
	}
	arguments := shell.Quote(path.Join(c.to.folder(), staged), a.path, path.Join(c.to.folder(), list))
	if err := c.to.execute(ctx, "the copy of "+a.file, "set -- "+arguments+"\n"+placeProgram); err != nil {
		return nil, err
	}
	placed, err := c.to.read(ctx, list)
	return strings.FieldsFunc(string(placed), func(r rune) bool { return r == '\n' }), err
}

// withCopies returns v with the path of a copy in the place of each result of get_artifact.
func (c copier) withCopies(ctx context.Context, work string, v any) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = c.withCopies(ctx, work, v[i])
		}
	case map[string]any:
		if file, isArtifact := v["//artifact"].(string); isArtifact {
			return c.provide(ctx, work, artifact{file: file, path: cloud.Object(v).Text("location")})
		}
		for key := range v {
			if v[key], err = c.withCopies(ctx, work, v[key]); err != nil {
				break
			}
		}
	}
	return v, err
}

func (c copier) provide(ctx context.Context, work string, a artifact) (string, error) {
	if a.path == "" || a.path == "LOCAL_FILE" {
		staged := path.Join(work, a.place())
		return staged, c.stage(ctx, a, staged)
	}
	placed, err := c.place(ctx, a)
	if len(placed) == 1 && path.Base(placed[0]) == a.name() {
		return placed[0], err
	}
	return a.path, err
}

// prepare copies a step's files to a working directory, and returns its inputs and its script.
func (c copier) prepare(ctx context.Context, s step, work string) (inputs map[string]any, script []byte, err error) {
	if script, err = s.primary.script(ctx, c.call); err != nil {
		return nil, nil, err
	}
	primary := path.Join(work, s.primary.place())
	for _, dependency := range s.dependencies {
		// Scripts look for it at its path, in the working directory, or beside themselves.
		names := []string{
			path.Join(work, dependency.place()), path.Join(work, dependency.name()),
			path.Join(path.Dir(primary), dependency.name()),
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			if err := c.stage(ctx, dependency, name); err != nil {
				return nil, nil, err
			}
		}
	}
	copied, err := c.withCopies(ctx, work, s.inputs)
	if err != nil {
		return nil, nil, err
	}
	err = errors.Join(c.to.write(ctx, primary, bytes.NewReader(script)),
		c.to.write(ctx, outputsFile, bytes.NewReader(nil)))
	return copied.(map[string]any), script, err
}
