// Package bolt keeps the store in one bbolt file. A single writer commits all
// the transactions that are waiting at once, so that the cost of syncing the
// disk is shared and a lone transaction waits for nothing.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/cfy-go/cfy-go/workflow/store"
)

// ErrLocked tells that another process has the file open.
var ErrLocked = errors.New("another process is using the store")

const (
	lockWait     = 100 * time.Millisecond
	maxGroupSize = 1024
	// Remapping stalls readers, so the map begins larger than most stores.
	// Address space that is not touched costs no memory.
	initialMapSize = 256 << 20
)

// Backend implements store.Backend.
type Backend struct {
	db       *bbolt.DB
	requests chan request
	closing  chan struct{}
	writer   sync.WaitGroup
}

type request struct {
	change func(store.Writer) error
	done   chan error
}

// Open opens the file, or creates it, and holds its lock until Close.
func Open(path string) (*Backend, error) {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{
		Timeout: lockWait, FreelistType: bbolt.FreelistMapType, InitialMmapSize: initialMapSize,
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		err = ErrLocked
	}
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	b := &Backend{db: db, requests: make(chan request), closing: make(chan struct{})}
	b.writer.Go(b.write)
	return b, nil
}

// View implements store.Backend.
func (b *Backend) View(_ context.Context, read func(store.Reader) error) error {
	return b.db.View(func(tx *bbolt.Tx) error { return read(reader{tx}) })
}

// Update implements store.Backend. Once the writer has taken the transaction
// it is awaited whatever ctx says, so an error always means "not written".
func (b *Backend) Update(ctx context.Context, change func(store.Writer) error) error {
	r := request{change: change, done: make(chan error, 1)}
	select {
	case b.requests <- r:
		return <-r.done
	case <-b.closing:
		return bolterrors.ErrDatabaseNotOpen
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close implements store.Backend.
func (b *Backend) Close() error {
	close(b.closing)
	b.writer.Wait()
	return b.db.Close()
}

func (b *Backend) write() {
	for {
		select {
		case first := <-b.requests:
			b.commit(b.gather(first))
		case <-b.closing:
			return
		}
	}
}

func (b *Backend) gather(first request) []request {
	group := []request{first}
	for len(group) < maxGroupSize {
		select {
		case r := <-b.requests:
			group = append(group, r)
		default:
			return group
		}
	}
	return group
}

// errNothingWritten rolls back a group that has no need to touch the disk.
var errNothingWritten = errors.New("nothing written")

func (b *Backend) commit(group []request) {
	refusals := make([]error, len(group))
	err := b.db.Update(func(tx *bbolt.Tx) error {
		outcome := errNothingWritten
		for i, r := range group {
			w := &writer{reader: reader{tx}}
			if refusals[i] = r.change(w); refusals[i] != nil || len(w.writes) == 0 {
				continue
			}
			if outcome = w.flush(); outcome != nil {
				break
			}
		}
		return outcome
	})
	if errors.Is(err, errNothingWritten) {
		err = nil
	}
	for i, r := range group {
		if err != nil {
			refusals[i] = fmt.Errorf("write to the store: %w", err)
		}
		r.done <- refusals[i]
	}
}
