package store

import (
	"context"
	"errors"
	"fmt"
)

// ErrReadOnly is what a Backend that was opened for reading gives for an Update.
var ErrReadOnly = errors.New("the store was opened for reading alone")

// OpenReadOnly is Open with no write, for a check, a snapshot or a look at its credentials. A store
// of an older format stays so.
func OpenReadOnly(ctx context.Context, backend Backend, key []byte, older ...[]byte) (*Store, error) {
	aead, err := newKeyring(key, older)
	if err != nil {
		return nil, err
	}
	s := &Store{backend: backend, cipher: aead}
	err = s.View(ctx, func(v *View) error {
		version, err := v.reader.Get(metaTable, versionKey)
		if err != nil {
			return err
		} else if version == nil {
			return fmt.Errorf("%w: it has no format version", ErrDamaged)
		}
		return s.readIdentity(v, string(version))
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}
