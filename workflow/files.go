package workflow

import (
	"archive/zip"
	"bytes"
	"context"
	"io/fs"
	"path"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/store"
)

// BlueprintFiles opens a stored blueprint's archive.
func BlueprintFiles(v *store.View, key store.BlueprintKey) (fs.FS, error) {
	archive, err := v.Archive(key)
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
}

// resources is a deployment's files, by their paths from its main file. A path
// that begins with a namespace leads into the blueprint imported under it. An
// archive is read only when one of its files is opened.
type resources struct {
	store *store.Store
	plan  *plan.Plan
	own   store.BlueprintKey

	mu     sync.Mutex // guards opened
	opened map[store.BlueprintKey]fs.FS
}

func (r *resources) Open(name string) (fs.File, error) {
	key := r.own
	holder, file := r.plan.Resource(name)
	if holder != "" {
		key.ID = holder
	}
	files, err := r.filesOf(key)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return files.Open(file)
}

func (r *resources) filesOf(key store.BlueprintKey) (fs.FS, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if files := r.opened[key]; files != nil {
		return files, nil
	}
	files, err := store.Read(context.Background(), r.store, func(v *store.View) (fs.FS, error) {
		blueprint, err := v.Blueprint(key)
		if err != nil {
			return nil, err
		}
		files, err := BlueprintFiles(v, key)
		if err != nil {
			return nil, err
		}
		return fs.Sub(files, path.Dir(blueprint.Main))
	})
	if err == nil {
		r.opened[key] = files
	}
	return files, err
}
