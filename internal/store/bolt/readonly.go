package bolt

import (
	"context"

	"go.etcd.io/bbolt"

	"github.com/cfy-go/cfy-go/internal/store"
)

// ReadOnly is a store.Backend that needs no right to write, and no disk that can.
type ReadOnly struct{ file }

// OpenReadOnly opens a file that is there, and keeps writers from it until Close.
func OpenReadOnly(path string) (*ReadOnly, error) {
	if err := inspect(path, walkedAtOpen); err != nil {
		return nil, err
	}
	db, err := open(path, bbolt.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	return &ReadOnly{file{db: db}}, nil
}

// Update implements store.Backend.
func (*ReadOnly) Update(context.Context, func(store.Writer) error) error { return store.ErrReadOnly }

// Close implements store.Backend.
func (r *ReadOnly) Close() error { return r.db.Close() }
