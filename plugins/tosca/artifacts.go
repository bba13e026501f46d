package tosca

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// deployedKey is the private property that lists the files which have been copied to the host.
const deployedKey = "tosca.deployed"

// artifact is a URL, or a file or a folder of the blueprint.
type artifact struct {
	file, checksum, algorithm string
	// path is where it is deployed to, or "".
	path string
}

func readArtifact(o cloud.Object) artifact {
	return artifact{o.Text("file"), o.Text("checksum"), o.Text("algorithm"), o.Text("path")}
}

func (a artifact) isURL() bool { return strings.Contains(a.file, "://") }

// name is the artifact's own, with no folder.
func (a artifact) name() string { return path.Base(a.place()) }

// place is its path in a copy of the blueprint's files.
func (a artifact) place() string {
	if a.isURL() {
		location, _, _ := strings.Cut(a.file, "?")
		return path.Base(path.Clean("/" + location))
	}
	return strings.TrimPrefix(path.Clean("/"+a.file), "/")
}

func (a artifact) open(ctx context.Context, call *plugins.Call) (io.ReadCloser, error) {
	// The compiler refuses other URLs too, but an input or a script's output can pass for a result of get_artifact.
	if strings.HasPrefix(a.file, "http://") || strings.HasPrefix(a.file, "https://") {
		return runner.Open(ctx, call, a.file)
	} else if a.isURL() {
		return nil, plugins.Fatalf("%s cannot be fetched: only http and https URLs can", a.file)
	}
	file, err := call.Engine.Files().Open(path.Clean(a.file))
	if errors.Is(err, fs.ErrNotExist) {
		err = plugins.Fatalf("the blueprint has no file %s", a.file)
	}
	return file, err
}

var hashes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New,
	"sha384": sha512.New384, "sha512": sha512.New,
}

// copyTo gives take the content, and then fails if that had not the checksum.
func (a artifact) copyTo(ctx context.Context, call *plugins.Call, take func(io.Reader) error) error {
	content, err := a.open(ctx, call)
	if err != nil {
		return err
	}
	defer content.Close()
	if a.checksum == "" {
		return take(content)
	}
	sum := hashes[cmp.Or(a.algorithm, "sha256")]()
	if err := take(io.TeeReader(content, sum)); err != nil {
		return err
	}
	if actual := hex.EncodeToString(sum.Sum(nil)); !strings.EqualFold(actual, a.checksum) {
		return plugins.Fatalf("the checksum of %s is %s, and should be %s", a.file, actual, a.checksum)
	}
	return nil
}

// script returns the artifact as text that an interpreter accepts.
func (a artifact) script(ctx context.Context, call *plugins.Call) (text []byte, err error) {
	const longest = 64 << 20
	err = a.copyTo(ctx, call, func(content io.Reader) error {
		if text, err = io.ReadAll(io.LimitReader(content, longest+1)); len(text) > longest {
			return plugins.Fatalf("%s is larger than %d MiB", a.file, longest>>20)
		}
		return err
	})
	return runner.UnixText(text), err
}

// stage copies an artifact, with all that is in it, to a name in a host's folder.
func (j *job) stage(ctx context.Context, h host, a artifact, name string) error {
	put := func(a artifact, name string) error {
		return a.copyTo(ctx, j.call, func(content io.Reader) error { return h.write(ctx, name, content) })
	}
	root, files := path.Clean(a.file), j.call.Engine.Files()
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
func (j *job) place(ctx context.Context, h host, a artifact) ([]string, error) {
	const list = "placed"
	staged := fmt.Sprintf("artifacts/%.4x/%s", sha256.Sum256([]byte(a.file)), a.name())
	if err := errors.Join(j.stage(ctx, h, a, staged), h.write(ctx, list, bytes.NewReader(nil))); err != nil {
		return nil, err
	}
	arguments := shell.Quote(path.Join(h.folder(), staged), a.path, path.Join(h.folder(), list))
	if err := h.execute(ctx, "the copy of "+a.file, "set -- "+arguments+"\n"+placeProgram); err != nil {
		return nil, err
	}
	placed, err := h.read(ctx, list)
	return strings.FieldsFunc(string(placed), func(r rune) bool { return r == '\n' }), err
}

// deploy copies the node's artifacts to their deploy_path.
func (j *job) deploy(ctx context.Context) error {
	for i, given := range cloud.Object(j.call.Inputs).Objects(artifactsInput) {
		a := readArtifact(given)
		err := j.once(ctx, fmt.Sprint("artifact ", i), func() error {
			return j.onHost(ctx, "the copy of "+a.file, j.ownHost(), true, func(h host) error {
				placed, err := j.place(ctx, h, a)
				j.private[deployedKey] = append(j.private.List(deployedKey), value.List(placed)...)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// withdraw removes the files that deploy has copied.
func (j *job) withdraw(ctx context.Context) error {
	const what = "the removal of its artifacts"
	files := value.Strings(j.private[deployedKey])
	if len(files) == 0 {
		return nil
	}
	return j.onHost(ctx, what, j.ownHost(), true, func(h host) error {
		if err := h.write(ctx, "files", strings.NewReader(strings.Join(files, "\x00"))); err != nil {
			return err
		}
		return h.execute(ctx, what, "xargs -0 rm -f -- <"+shell.Quote(path.Join(h.folder(), "files")))
	})
}

// withCopies returns v with the path of a copy in the place of each result of get_artifact.
func (j *job) withCopies(ctx context.Context, h host, work string, v any) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = j.withCopies(ctx, h, work, v[i])
		}
	case map[string]any:
		if file, isArtifact := v["//artifact"].(string); isArtifact {
			return j.provide(ctx, h, work, artifact{file: file, path: cloud.Object(v).Text("location")})
		}
		for key := range v {
			if v[key], err = j.withCopies(ctx, h, work, v[key]); err != nil {
				break
			}
		}
	}
	return v, err
}

func (j *job) provide(ctx context.Context, h host, work string, a artifact) (string, error) {
	if a.path == "" || a.path == "LOCAL_FILE" {
		staged := path.Join(work, a.place())
		return staged, j.stage(ctx, h, a, staged)
	}
	placed, err := j.place(ctx, h, a)
	if len(placed) == 1 && path.Base(placed[0]) == a.name() {
		return placed[0], err
	}
	return a.path, err
}
