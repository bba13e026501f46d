package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/internal/workflow/store/bolt"
	"github.com/cfy-go/cfy-go/internal/workflow/store/postgres"
)

// ReplacedFile is the store that the last restore took the place of.
const ReplacedFile = StoreFile + ".replaced"

// Draft is a whole store that has been checked, and is not in use yet.
type Draft struct {
	*store.Store
	dir  Dir
	path string
}

// build writes records to a new file in the folder, which the caller removes.
func (d Dir) build(ctx context.Context, records store.Records) (path string, err error) {
	file, err := os.CreateTemp(string(d), StoreFile+".draft*")
	if err != nil {
		return "", err
	}
	if err = file.Close(); err == nil {
		err = bolt.Build(file.Name(), func(visit func(store.Record) error) error {
			return records(func(r store.Record) error { return cmp.Or(ctx.Err(), visit(r)) })
		})
	}
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// NewDraft makes a store of records beside the folder's own, and opens each of
// them with the key. The caller discards it.
func (d Dir) NewDraft(ctx context.Context, records store.Records, keyFile string) (*Draft, error) {
	if _, err := os.Stat(keyFile); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the key file %s is missing: copy the one that the snapshot was taken under there, or name it with --key-file", keyFile)
	}
	if err := d.prepare(); err != nil {
		return nil, err
	}
	path, err := d.build(ctx, records)
	if err != nil {
		return nil, err
	}
	draft := &Draft{dir: d, path: path}
	if err := draft.open(ctx, keyFile); err != nil {
		return nil, errors.Join(err, draft.Discard())
	}
	return draft, nil
}

func (t *Draft) open(ctx context.Context, keyFile string) error {
	backend, err := bolt.Open(t.path)
	if err != nil {
		return err
	}
	if empty, err := store.IsEmpty(ctx, backend); empty || err != nil {
		return errors.Join(cmp.Or(err, fmt.Errorf("%w: it has no format version", store.ErrDamaged)), backend.Close())
	}
	if t.Store, err = t.dir.unlock(ctx, backend, keyFile); err != nil {
		return err
	}
	return t.Verify(ctx)
}

// Discard closes the draft, and removes it unless it was installed.
func (t *Draft) Discard() (err error) {
	if t.Store != nil {
		err = t.Close()
	}
	return errors.Join(err, removeIfThere(t.path))
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Install makes the draft the folder's store, in one step, and takes the folder
// out of its cluster. Without overwrite it refuses a folder that has either.
func (t *Draft) Install(overwrite bool) error {
	d := t.dir
	if d.Member() != "" && !overwrite {
		return fmt.Errorf("%s is the folder of a cluster's manager, and no --store was given: %w", d, store.ErrOccupied)
	}
	old, err := bolt.Lock(d.Path(StoreFile))
	if err != nil {
		return err
	}
	defer old.Close()
	switch info, err := old.Stat(); {
	case err != nil:
		return err
	case info.Size() > 0 && !overwrite:
		return fmt.Errorf("%s: %w", d, store.ErrOccupied)
	case info.Size() > 0:
		if err := cmp.Or(removeIfThere(d.Path(ReplacedFile)), os.Link(d.Path(StoreFile), d.Path(ReplacedFile))); err != nil {
			return err
		}
	}
	if err := d.publish(t.path); err != nil {
		return err
	}
	return removeIfThere(d.Path(memberFile))
}

// InstallInCluster makes the draft the store at a PostgreSQL URL, in one
// transaction, and the folder that of its manager of this name.
func (t *Draft) InstallInCluster(ctx context.Context, url, name string, overwrite bool) error {
	if err := postgres.Replace(ctx, url, t.Records(ctx), overwrite); err != nil {
		return err
	}
	if err := WriteFile(t.dir.Path(memberFile), []byte(name+"\n")); err != nil {
		return err
	}
	return t.dir.handOver(t.dir.Path(memberFile))
}

// publish puts a file in the place of the store, whose lock the caller holds.
func (d Dir) publish(path string) error {
	if err := d.handOver(path); err != nil {
		return err
	}
	if err := os.Rename(path, d.Path(StoreFile)); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// handOver gives the folder's owner a file that root made, or the daemon could not read it.
func (d Dir) handOver(path string) error {
	folder, err := os.Stat(string(d))
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := folder.Sys().(*syscall.Stat_t)
	if owner.Uid == 0 {
		return nil
	}
	return os.Lchown(path, int(owner.Uid), int(owner.Gid))
}
