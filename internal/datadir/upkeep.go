package datadir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cfy-go/cfy-go/internal/store"
)

// ErrNoStore is wrapped by the error for a folder in which no manager has run.
var ErrNoStore = errors.New("holds no store")

// StoreSize returns the length of the store's file, and fails if there is none.
func (d Dir) StoreSize() (int64, error) {
	if err := d.checkNotMember(); err != nil {
		return 0, err
	}
	info, err := os.Stat(d.Path(StoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s %w", d, ErrNoStore)
	} else if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// checkNotEmptied tells a file that has lost its content from one that is being
// made: the key is written only after the store's first pages.
func (d Dir) checkNotEmptied() error {
	_, noKey := os.Stat(d.Path(KeyFile))
	if info, err := os.Stat(d.Path(StoreFile)); noKey == nil && err == nil && info.Size() == 0 {
		return fmt.Errorf("%s: %w (it is empty): restore a snapshot", d.Path(StoreFile), store.ErrDamaged)
	}
	return nil
}

// Compact writes the store anew, without its free pages. Whenever it is cut off,
// the folder has the old file or the new one.
func (d Dir) Compact(ctx context.Context, keyFile string) error {
	s, err := d.ReadChecked(ctx, "", keyFile)
	if err != nil {
		return err
	}
	if err := s.Close(); err != nil {
		return err
	}
	if s, err = d.OpenStore(ctx, keyFile); err != nil {
		return err
	}
	defer hold(string(d))()
	path, err := d.build(ctx, s.Records(ctx))
	if err == nil {
		err = errors.Join(d.publish(path), removeIfThere(path))
	}
	return errors.Join(err, s.Close())
}
