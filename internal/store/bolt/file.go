package bolt

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime/debug"
	"syscall"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/cfy-go/cfy-go/internal/store"
)

// walkedAtOpen is how many keys of each table Open looks at, so that a start
// takes no longer as the store grows.
const walkedAtOpen = 20_000

func damaged(path string, cause any) error {
	return fmt.Errorf("%s: %w (%v): restore a snapshot", path, store.ErrDamaged, cause)
}

// guard turns bbolt's panics, and its faults in a file's map, into errors.
func guard(path string, read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(path, cause)
		}
	}()
	return read()
}

func open(path string, options bbolt.Options) (db *bbolt.DB, err error) {
	var file *os.File
	options.Timeout, options.FreelistType = lockWait, bbolt.FreelistMapType
	options.OpenFile = func(name string, flags int, mode os.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flags, mode)
		return file, err
	}
	err = guard(path, func() (err error) {
		db, err = bbolt.Open(path, 0o600, &options)
		return err
	})
	_, ofSystem := errors.AsType[syscall.Errno](err)
	switch {
	case errors.Is(err, store.ErrDamaged): // the panic left the file mapped, and so locked
		return nil, errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_UN), file.Close())
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("open %s: %w", path, ErrLocked)
	case ofSystem:
		return nil, fmt.Errorf("open the store: %w", err)
	case err != nil:
		return nil, damaged(path, err)
	case !isAt(file, path):
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, ErrLocked), db.Close())
	}
	return db, nil
}

// isAt is false if the file was replaced while its lock was waited for.
func isAt(file *os.File, path string) bool {
	held, badFile := file.Stat()
	named, badPath := os.Stat(path)
	return badFile == nil && badPath == nil && os.SameFile(held, named)
}

// Lock keeps others from opening a file, which may be damaged, until it is closed.
func Lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) ||
		err == nil && !isAt(file, path) {
		err = ErrLocked
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return file, nil
}

// Check walks every page of a file that no one has open. It writes nothing.
func Check(path string) error { return inspect(path, math.MaxInt) }

func inspect(path string, keysPerTable int) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return nil
	} else if err != nil {
		return err
	}
	db, err := open(path, bbolt.Options{ReadOnly: true, PreLoadFreelist: true})
	if err != nil {
		return err
	}
	return errors.Join(guard(path, func() error {
		return db.View(func(tx *bbolt.Tx) error { return walk(tx, keysPerTable) })
	}), db.Close())
}

func walk(tx *bbolt.Tx, keysPerTable int) error {
	path := tx.DB().Path()
	if info, err := os.Stat(path); err != nil {
		return err
	} else if info.Size() < tx.Size() {
		return damaged(path, fmt.Sprintf("it has %d of its %d bytes", info.Size(), tx.Size()))
	}
	walked := &file{db: tx.DB()}
	return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
		cursor, left := bucket.Cursor(), keysPerTable
		for key, data := cursor.First(); key != nil && left > 0; key, data = cursor.Next() {
			walked.touch(tx, data)
			left--
		}
		cursor.Last()
		return nil
	})
}
