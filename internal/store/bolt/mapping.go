package bolt

import (
	"context"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"

	"github.com/cfy-go/cfy-go/internal/store"
)

const (
	// bulkFrom is the size from which a value is taken to be read once, and not again soon.
	bulkFrom = 64 << 10
	// shedEvery is how many bytes of such values may be resident.
	shedEvery = 16 << 20
	// Work on many small records would in time map all of a store. One of over shedFrom bytes keeps
	// only the pages that have been read in the last shedAfter.
	shedFrom  = 64 << 20
	shedAfter = 2 * time.Second
)

// file is an open store, whose pages are mapped as they are read.
type file struct {
	db *bbolt.DB
	// bulk counts the bytes of large values that have been touched since the pages were last shed.
	bulk atomic.Int64
	// aged is when, in Unix nanoseconds, they were last shed for their age.
	aged atomic.Int64
}

// View implements store.Backend.
func (f *file) View(_ context.Context, read func(store.Reader) error) error {
	return f.db.View(func(tx *bbolt.Tx) error {
		f.shedOld(tx)
		return read(reader{tx, f})
	})
}

func (f *file) shedOld(tx *bbolt.Tx) {
	if tx.Size() <= shedFrom {
		return
	}
	last, now := f.aged.Load(), time.Now().UnixNano()
	if time.Duration(now-last).Abs() > shedAfter && f.aged.CompareAndSwap(last, now) {
		f.shed(tx)
	}
}

// touch keeps a large archive from becoming resident as it passes through.
func (f *file) touch(tx *bbolt.Tx, value []byte) {
	if len(value) < bulkFrom || f.bulk.Add(int64(len(value))) < shedEvery {
		return
	}
	f.shed(tx)
}

// shed leaves the pages in the system's cache. They are mapped again when they are next read.
func (f *file) shed(tx *bbolt.Tx) {
	f.bulk.Store(0)
	// The map cannot move while tx is open. A failure costs only memory.
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, f.db.Info().Data, uintptr(tx.Size()), syscall.MADV_DONTNEED)
}
