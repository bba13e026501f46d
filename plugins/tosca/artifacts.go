package tosca

import (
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

// deploy copies the node's artifacts to their deploy_path.
func (j *job) deploy(ctx context.Context) error {
	for i, given := range cloud.Object(j.call.Inputs).Objects(artifactsInput) {
		a := readArtifact(given)
		err := j.once(ctx, fmt.Sprint("artifact ", i), func() error {
			return j.onHost(ctx, "the copy of "+a.file, j.ownHost(), true, func(h host) error {
				placed, err := copier{j.call, h}.place(ctx, a)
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
