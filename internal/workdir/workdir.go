// Package workdir keeps deployments' working folders in the store. A manager works on a copy on its own
// disk, and saves what changes there. So a folder follows its deployment to another manager, and is in snapshots.
package workdir

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/internal/store"
)

// Limits on one folder.
const (
	MaxSize  = 4 << 30
	MaxFiles = 200_000
)

// cloudifyRoot is where Cloudify has the folders. Paths into it are found in the runtime properties that it wrote.
const cloudifyRoot = "/opt/manager/resources/deployments"

// Keeper implements python.Workdirs.
type Keeper struct {
	store *store.Store
	// copies holds a *localCopy for each path.
	copies sync.Map
}

// New returns the keeper of a store's folders.
func New(s *store.Store) *Keeper { return &Keeper{store: s} }

// localCopy is a folder on this manager's disk.
type localCopy struct {
	store *store.Store
	key   store.DeploymentKey
	path  string

	mu sync.Mutex // guards the folder as a whole, and the fields below
	// id is "" until the copy has been found to be the store's store.Workdir.Copy.
	id string
	// saved is what the store has, by path.
	saved map[string]entry
}

func (k *Keeper) lock(tenant, deployment, path string) *localCopy {
	key := store.DeploymentKey{Tenant: tenant, ID: deployment}
	known, _ := k.copies.LoadOrStore(path, &localCopy{store: k.store, key: key, path: path})
	c := known.(*localCopy)
	c.mu.Lock()
	return c
}

// idFile is beside the copy, where no plugin clears it away. No deployment's id begins with a dot.
func (c *localCopy) idFile() string {
	return filepath.Join(filepath.Dir(c.path), "."+filepath.Base(c.path))
}

// Restore keeps a copy that is the latest, as an operation that outlived its manager may have changed it.
func (k *Keeper) Restore(ctx context.Context, tenant, deployment, path string) (former []string, err error) {
	c := k.lock(tenant, deployment, path)
	defer c.mu.Unlock()
	record, latest, err := c.recognize(ctx)
	if err != nil {
		return nil, err
	}
	former = slices.Concat([]string{filepath.Join(cloudifyRoot, tenant, deployment)}, record.Paths)
	former = slices.DeleteFunc(former, func(other string) bool { return other == path })
	if !latest {
		err = c.replace(ctx, former)
	}
	return former, err
}

// recognize tells whether the copy is the latest.
func (c *localCopy) recognize(ctx context.Context) (record *store.Workdir, latest bool, err error) {
	id, _ := os.ReadFile(c.idFile()) // a copy with none is nobody's
	_, missing := os.Stat(c.path)
	err = c.store.View(ctx, func(v *store.View) (err error) {
		if record, err = v.Workdirs().Get(c.key); err != nil {
			return err
		}
		latest = missing == nil && record.Copy != "" && record.Copy == string(id)
		if !latest || c.id == record.Copy {
			return nil
		}
		files, err := v.Workdirs().Files(c.key)
		if err == nil {
			c.remember(record.Copy, files)
		}
		return err
	})
	return record, latest, err
}

func (c *localCopy) remember(id string, files []store.WorkFile) {
	c.id, c.saved = id, make(map[string]entry, len(files))
	for _, file := range files {
		c.saved[file.Path] = entry{WorkFile: file}
	}
}

// replace makes a new copy. It is claimed first, so that no other can be saved while it is being read.
func (c *localCopy) replace(ctx context.Context, former []string) error {
	if err := c.remove(); err != nil {
		return err
	}
	id := rand.Text()
	var files []store.WorkFile
	err := c.store.Update(ctx, func(tx *store.Tx) error {
		_, noDeployment := tx.Deployments().Get(c.key)
		record, err := tx.Workdirs().Get(c.key)
		if err := errors.Join(noDeployment, err); err != nil {
			return err
		}
		record.Copy = id
		if !slices.Contains(record.Paths, c.path) {
			record.Paths = append(record.Paths, c.path)
		}
		tx.Workdirs().Put(c.key, record)
		files, err = tx.Workdirs().Files(c.key)
		return err
	})
	if err != nil {
		return err
	}
	if err := c.write(ctx, files, former); err != nil {
		return err
	}
	c.remember(id, files)
	return os.WriteFile(c.idFile(), []byte(id), 0o600)
}

// Save stores what has changed in a copy that Restore has made or kept.
func (k *Keeper) Save(ctx context.Context, tenant, deployment, path string) error {
	c := k.lock(tenant, deployment, path)
	defer c.mu.Unlock()
	return c.save(ctx)
}

// Drop removes a copy, which it first saves if it is the latest.
func (k *Keeper) Drop(ctx context.Context, tenant, deployment, path string) error {
	c := k.lock(tenant, deployment, path)
	defer c.mu.Unlock()
	_, latest, err := c.recognize(ctx)
	if latest && err == nil {
		err = c.save(ctx)
	}
	if err != nil {
		return err
	}
	k.copies.Delete(path)
	return c.remove()
}

// remove takes the id first, so that what a crash leaves is never taken for a copy.
func (c *localCopy) remove() error {
	c.id, c.saved = "", nil
	if err := os.Remove(c.idFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Tools leave folders that are read-only, as Go's module cache is.
	_ = filepath.WalkDir(c.path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(c.path)
}
