package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
	"github.com/cfy-go/cfy-go/internal/store/postgres"
)

// ReadStore opens the folder's store, or with a URL a cluster's, and writes nothing anywhere.
func (d Dir) ReadStore(ctx context.Context, url, keyFile string) (*store.Store, error) {
	keyFile = cmp.Or(keyFile, d.Path(KeyFile))
	if url != "" {
		backend, err := postgres.OpenReadOnly(ctx, url)
		if err != nil {
			return nil, err
		}
		return unlockReadOnly(ctx, backend, keyFile)
	}
	if _, err := d.StoreSize(); err != nil {
		return nil, err
	}
	if err := d.checkNotEmptied(); err != nil {
		return nil, err
	}
	return readFile(ctx, d.Path(StoreFile), keyFile)
}

func readFile(ctx context.Context, path, keyFile string) (*store.Store, error) {
	backend, err := bolt.OpenReadOnly(path)
	if err != nil {
		return nil, err
	}
	return unlockReadOnly(ctx, backend, keyFile)
}

// unlockReadOnly closes backend if it fails.
func unlockReadOnly(ctx context.Context, backend store.Backend, keyFile string) (s *store.Store, err error) {
	keys, err := readKeys(keyFile)
	if err == nil {
		s, err = store.OpenReadOnly(ctx, backend, keys[0], keys[1:]...)
	}
	if errors.Is(err, store.ErrWrongKey) {
		err = fmt.Errorf("%s: %w", keyFile, err)
	}
	if err != nil {
		return nil, errors.Join(err, backend.Close())
	}
	return s, nil
}

func readKeys(keyFile string) ([][]byte, error) {
	text, err := os.ReadFile(keyFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingKey(keyFile)
	} else if err != nil {
		return nil, err
	}
	return parseKeys(keyFile, text)
}

func missingKey(keyFile string) error {
	return fmt.Errorf("the key file %s is missing, and the store cannot be read without it: "+
		"put it back, or name it with --key-file", keyFile)
}

// ReadChecked is ReadStore, once each page and each record has been read.
func (d Dir) ReadChecked(ctx context.Context, url, keyFile string) (*store.Store, error) {
	s, err := d.ReadStore(ctx, url, keyFile)
	if err != nil {
		return nil, err
	}
	if url == "" {
		err = bolt.Check(d.Path(StoreFile))
	}
	if err == nil {
		err = s.Verify(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}
