// Package bolt keeps the store in one bbolt file.
package bolt

import (
	"context"
	"errors"
	"time"

	"go.etcd.io/bbolt"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/internal/group"
)

// ErrLocked tells that another process has the file open.
var ErrLocked = errors.New("another process is using the store")

const (
	lockWait = 100 * time.Millisecond
	// Remapping stalls readers, so the map begins larger than most stores.
	// Address space that is not touched costs no memory.
	initialMapSize = 256 << 20
)

// Backend implements store.Backend.
type Backend struct {
	file
	writer *group.Writer
}

// Open opens the file, or creates it, and holds its lock until Close. A file
// that is found damaged is left untouched.
func Open(path string) (*Backend, error) {
	if err := inspect(path, walkedAtOpen); err != nil {
		return nil, err
	}
	db, err := open(path, bbolt.Options{InitialMmapSize: initialMapSize})
	if err != nil {
		return nil, err
	}
	b := &Backend{file: file{db: db}}
	b.writer = group.Start(b.commit)
	return b, nil
}

// Update implements store.Backend. An error always means "not written".
func (b *Backend) Update(ctx context.Context, change func(store.Writer) error) error {
	return b.writer.Update(ctx, change)
}

// Close implements store.Backend.
func (b *Backend) Close() error {
	b.writer.Stop()
	return b.db.Close()
}

// errNothingWritten rolls back a group that has no need to touch the disk.
var errNothingWritten = errors.New("nothing written")

func (b *Backend) commit(transactions []*group.Transaction) error {
	err := b.db.Update(func(tx *bbolt.Tx) error {
		outcome := errNothingWritten
		for _, next := range transactions {
			w := &writer{reader: reader{tx, &b.file}}
			next.Refusal = next.Change(w)
			if next.Refusal != nil || len(w.writes) == 0 {
				continue
			}
			outcome = w.flush()
			if outcome != nil {
				break
			}
		}
		return outcome
	})
	if errors.Is(err, errNothingWritten) {
		return nil
	}
	return err
}
