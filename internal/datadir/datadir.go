// Package datadir is the folder in which a manager keeps its store, its key and
// what a command needs to find its daemon.
package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

// The files of a Dir.
const (
	StoreFile = "store.db"
	KeyFile   = "secret.key"
	TokenFile = "admin.token"
	CAFile    = "ca.crt"
	// SnapshotFolder has the snapshots that the manager keeps.
	SnapshotFolder = "snapshots"
)

// Dir is the path of a data folder.
type Dir string

// Default returns the user's data folder.
func Default() (Dir, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return Dir(filepath.Join(base, "cfy-go")), nil
	}
	home, err := os.UserHomeDir()
	return Dir(filepath.Join(home, ".local", "share", "cfy-go")), err
}

// Path returns the path of a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// OpenStore opens the folder's store, and makes the folder, the store and the
// key on first use. keyFile is "" for the key in the folder.
func (d Dir) OpenStore(ctx context.Context, keyFile string) (*store.Store, error) {
	if err := d.checkNotMember(); err != nil {
		return nil, err
	}
	if err := d.checkNotEmptied(); err != nil {
		return nil, err
	}
	if err := d.prepare(); err != nil {
		return nil, err
	}
	backend, err := bolt.Open(d.Path(StoreFile))
	if err != nil {
		return nil, err
	}
	return d.unlock(ctx, backend, keyFile)
}

func (d Dir) prepare() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	clearDrafts(string(d), "")
	clearDrafts(d.Path(SnapshotFolder), "")
	if err := os.WriteFile(d.Path(archive.PrivateMark), nil, 0o600); err != nil {
		return err
	}
	return d.handOver(d.Path(archive.PrivateMark))
}

// unlock closes backend if it fails.
func (d Dir) unlock(ctx context.Context, backend store.Backend, keyFile string) (*store.Store, error) {
	s, err := open(ctx, backend, cmp.Or(keyFile, d.Path(KeyFile)))
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return s, nil
}

func open(ctx context.Context, backend store.Backend, keyFile string) (*store.Store, error) {
	text, err := os.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = newKey(ctx, backend, keyFile)
	}
	if err != nil {
		return nil, err
	}
	keys, err := parseKeys(keyFile, text)
	if err != nil {
		return nil, err
	}
	s, err := store.Open(ctx, backend, keys[0], keys[1:]...)
	if errors.Is(err, store.ErrWrongKey) {
		err = fmt.Errorf("%s: %w", keyFile, err)
	}
	return s, err
}

func newKey(ctx context.Context, backend store.Backend, keyFile string) ([]byte, error) {
	if empty, err := store.IsEmpty(ctx, backend); err != nil {
		return nil, err
	} else if empty {
		// Of managers that start together, the first makes the file.
		if err := CreateFile(keyFile, content(randomKey())); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	text, err := os.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		err = missingKey(keyFile)
	}
	return text, err
}
