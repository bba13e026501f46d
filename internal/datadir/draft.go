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
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/internal/store/postgres"
)

// Draft is a whole store that has been checked, and is not in use yet.
type Draft struct {
	*store.Store
	Replacement
	dir     Dir
	path    string
	backend store.Backend
	// release lets the folder be cleared of drafts again.
	release func()
}

// build writes records to a new file in the folder, which the caller holds, and then removes it from.
func (d Dir) build(ctx context.Context, records store.Records) (path string, err error) {
	file, err := os.CreateTemp(string(d), StoreFile+DraftSuffix)
	if err != nil {
		return "", err
	}
	if err = file.Close(); err == nil {
		err = bolt.Build(file.Name(), func(visit func(store.Record) error) error {
			return records(func(r store.Record) error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return visit(r)
			})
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
		return nil, fmt.Errorf("the key file %s is missing: copy the one that the snapshot was taken under there, "+
			"or name it with --key-file", keyFile)
	}
	if err := d.prepare(); err != nil {
		return nil, err
	}
	draft := &Draft{Replacement: Replacement{KeyFile: keyFile}, dir: d, release: hold(string(d))}
	var err error
	if draft.path, err = d.build(ctx, records); err == nil {
		err = draft.open(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, draft.Discard())
	}
	return draft, nil
}

func (t *Draft) open(ctx context.Context) error {
	backend, err := bolt.Open(t.path)
	if err != nil {
		return err
	}
	if empty, err := store.IsEmpty(ctx, backend); empty || err != nil {
		return errors.Join(cmp.Or(err, fmt.Errorf("%w: it has no format version", store.ErrDamaged)), backend.Close())
	}
	t.backend = backend
	if t.Store, err = t.dir.unlock(ctx, backend, t.KeyFile); err != nil {
		return err
	}
	return t.Verify(ctx)
}

// Discard closes the draft, and removes it unless it was installed.
func (t *Draft) Discard() (err error) {
	defer t.release()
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

func (t *Draft) noteRestore(ctx context.Context) error {
	return t.Update(ctx, func(tx *store.Tx) error {
		tx.NoteRestore(time.Now())
		return nil
	})
}

// Install makes the draft the folder's store, in one step, and takes the folder
// out of its cluster. Without overwrite it refuses a folder that has either.
func (t *Draft) Install(ctx context.Context, overwrite bool, reconcile store.Reconcilers) error {
	d, path := t.dir, t.dir.Path(StoreFile)
	if err := t.noteRestore(ctx); err != nil {
		return err
	}
	if d.Member() != "" && !overwrite {
		return fmt.Errorf("%s is the folder of a cluster's manager, and no --store was given: %w", d, store.ErrOccupied)
	}
	seen, err := os.Stat(path)
	occupied := err == nil && seen.Size() > 0
	if occupied && !overwrite {
		return fmt.Errorf("%s: %w", d, store.ErrOccupied)
	} else if occupied {
		if err := t.uphold(ctx, path, reconcile); err != nil {
			return err
		}
	}
	old, err := bolt.Lock(path)
	if err != nil {
		return err
	}
	defer old.Close()
	switch info, err := old.Stat(); {
	case err != nil:
		return err
	case info.Size() == 0:
	case !occupied || !info.ModTime().Equal(seen.ModTime()):
		return fmt.Errorf("%s: %w", path, bolt.ErrLocked)
	default:
		if t.Kept, err = d.setAside(path); err != nil {
			return err
		}
	}
	if err := d.publish(t.path); err != nil {
		return err
	}
	return removeIfThere(d.Path(memberFile))
}

// InstallInCluster makes the draft the store at a PostgreSQL URL, in one transaction, and the
// folder that of its manager of this name. A store that was there is kept in the folder.
func (t *Draft) InstallInCluster(
	ctx context.Context, url, name string, overwrite bool, reconcile store.Reconcilers,
) error {
	d := t.dir
	if err := t.noteRestore(ctx); err != nil {
		return err
	}
	if size, err := d.StoreSize(); err == nil && size > 0 { // the manager leaves this one behind
		if err := t.uphold(ctx, d.Path(StoreFile), reconcile); err != nil {
			return err
		}
	}
	keep := func(replaced store.Records) error {
		if !overwrite {
			return store.ErrOccupied
		}
		path, err := d.build(ctx, replaced)
		if err != nil {
			return fmt.Errorf("keep a copy of the store that is there: %w", err)
		}
		t.Kept, err = d.setAside(path)
		if err := errors.Join(err, d.handOver(path), os.Remove(path)); err != nil {
			return err
		}
		return t.uphold(ctx, t.Kept, reconcile)
	}
	// They are asked for only after keep, which may have sealed the draft anew.
	records := func(visit func(store.Record) error) error { return t.Records(ctx)(visit) }
	if err := postgres.Replace(ctx, url, records, keep); err != nil {
		return err
	}
	if err := WriteFile(d.Path(memberFile), []byte(name+"\n")); err != nil {
		return err
	}
	return d.handOver(d.Path(memberFile))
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
