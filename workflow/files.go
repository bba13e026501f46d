package workflow

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/planner"
)

// archives opens a blueprint's archive when one of its files is first opened.
type archives struct {
	store *store.Store

	mu     sync.Mutex // guards opened
	opened map[store.BlueprintKey]fs.FS

	digests sync.Map // from a fileKey to its text
}

// resources is a plan's files, by their paths from its main file. A path that
// begins with a namespace leads into the blueprint imported under it.
type resources struct {
	*archives
	plan *plan.Plan
	own  store.BlueprintKey
}

func (d *Deployment) filesUnder(p *plan.Plan, blueprint string) fs.FS {
	return resources{d.archives, p, store.BlueprintKey{Tenant: d.record.Tenant, ID: blueprint}}
}

func (r resources) Open(name string) (fs.File, error) {
	key := r.own
	parent, file := r.plan.Resource(name)
	if parent != "" {
		key.ID = parent
	}
	opened, err := r.open(key, file)
	if errors.Is(err, store.ErrArchiveGone) { // a repeated install has mended its scripts
		r.mu.Lock()
		delete(r.opened, key)
		r.mu.Unlock()
		return r.open(key, file)
	}
	return opened, err
}

func (r *archives) filesOf(key store.BlueprintKey) (fs.FS, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if files := r.opened[key]; files != nil {
		return files, nil
	}
	var blueprint *store.Blueprint
	stored, err := store.Read(context.Background(), r.store, func(v *store.View) (_ store.Archive, err error) {
		if blueprint, err = v.Blueprints().Get(key); err != nil {
			return store.Archive{}, err
		}
		return v.Blueprints().Archive(key)
	})
	if err != nil {
		return nil, err
	}
	content := r.store.OpenArchive(stored)
	whole, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, err
	}
	r.opened[key] = fromFolder{whole, path.Dir(blueprint.Main)}
	return r.opened[key], nil
}

// fromFolder opens an archive's files by their paths from a folder, which may lead up within the archive.
type fromFolder struct {
	whole  fs.FS
	folder string
}

func (f fromFolder) Open(name string) (fs.File, error) {
	if name != path.Clean(name) || path.IsAbs(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	file, err := f.whole.Open(path.Join(f.folder, name))
	if failure, isPath := errors.AsType[*fs.PathError](err); isPath {
		failure.Path = name
	}
	return file, err
}

func (r *archives) open(key store.BlueprintKey, name string) (fs.File, error) {
	files, err := r.filesOf(key)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return files.Open(name)
}

type fileKey struct{ blueprint, name string }

// fileDigest tells the versions of a file apart, or of a folder's list of names.
func (d *Deployment) fileDigest(p *plan.Plan, blueprint, name string) string {
	key := fileKey{blueprint, path.Clean(name)}
	if known, found := d.archives.digests.Load(key); found {
		return known.(string)
	}
	sum, digest := sha256.New(), planner.NoFile
	if writeContent(sum, d.filesUnder(p, blueprint), key.name) == nil {
		digest = hex.EncodeToString(sum.Sum(nil)[:12])
	}
	d.archives.digests.Store(key, digest)
	return digest
}

func writeContent(to io.Writer, files fs.FS, name string) error {
	if entries, err := fs.ReadDir(files, name); err == nil {
		for _, entry := range entries {
			fmt.Fprintln(to, entry.Name())
		}
		return nil
	}
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(to, file)
	return err
}
