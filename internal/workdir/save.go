package workdir

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	// A batch is one transaction, and executions wait for the same writer.
	batchBytes = 4 << 20
	batchFiles = 1000
	// clockTick is for how long a file may change again and keep its time.
	clockTick = 50 * time.Millisecond
)

// entry is a stored file, with how it looked on disk.
type entry struct {
	store.WorkFile
	// stamp is zero if the content must be compared.
	stamp stamp
}

// stamp has the time of a file's last change, and not the one that tar or cp may have given it.
type stamp struct{ size, changed int64 }

// batch is what one transaction stores.
type batch struct {
	removed []string
	changed []entry
	bytes   int
}

func (c *localCopy) save(ctx context.Context) error {
	found, err := c.scan()
	if err != nil {
		return err
	}
	// A crash between two batches must leave no file under what has become a link or a file.
	var b batch
	for path, old := range c.saved {
		if info := found[path]; info == nil || info.Mode().Type() != old.Mode.Type() {
			b.removed = append(b.removed, path)
		}
	}
	for path, info := range found {
		e, changed, err := c.compare(ctx, path, info)
		switch {
		case isPassing(err): // another operation is changing it, and will save it when it ends
			continue
		case errors.Is(err, fs.ErrPermission):
			return plugins.Fatal(err)
		case err != nil:
			return err
		case !changed:
			c.saved[path] = e
			continue
		}
		b.changed, b.bytes = append(b.changed, e), b.bytes+len(e.Content.Inline)
		if b.bytes >= batchBytes || len(b.changed) >= batchFiles {
			if err := c.commit(ctx, b); err != nil {
				return err
			}
			b = batch{}
		}
	}
	return c.commit(ctx, b)
}

func isPassing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF)
}

// scan lists the copy. It leaves out sockets and the like, which mean nothing to another process.
func (c *localCopy) scan() (map[string]fs.FileInfo, error) {
	found, size := map[string]fs.FileInfo{}, int64(0)
	err := filepath.WalkDir(c.path, func(path string, file fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = file.Info()
		}
		switch {
		case path == c.path: // a copy that has gone is not an empty one
			return err
		case isPassing(err):
			return nil
		case err != nil:
			return err
		case info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return nil
		case !utf8.ValidString(path):
			return fmt.Errorf("the name %q is not UTF-8", path)
		}
		found[path[len(c.path)+1:]], size = info, size+info.Size()
		if len(found) > MaxFiles || size > MaxSize {
			return fmt.Errorf("%s holds more than %d files or %d GiB", c.path, MaxFiles, MaxSize>>30)
		}
		return nil
	})
	return found, plugins.Fatal(err)
}

// compare returns a file as it is, with its content staged if that has changed.
func (c *localCopy) compare(ctx context.Context, path string, info fs.FileInfo) (e entry, changed bool, err error) {
	old, known := c.saved[path]
	e = entry{store.WorkFile{Path: path, Mode: info.Mode()}, stamp{info.Size(), changedAt(info).UnixNano()}}
	if known && old.stamp == e.stamp && old.Mode == e.Mode {
		return old, false, nil
	}
	if time.Since(changedAt(info)).Abs() < clockTick {
		e.stamp = stamp{}
	}
	same := func() bool { return known && old.Mode == e.Mode && old.Link == e.Link && old.SHA256 == e.SHA256 }
	switch {
	case info.IsDir():
		return e, !same(), nil
	case !info.Mode().IsRegular():
		e.Link, err = os.Readlink(filepath.Join(c.path, path))
		return e, !same(), err
	}
	file, err := os.Open(filepath.Join(c.path, path))
	if err != nil {
		return e, false, err
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	e.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
	if err != nil || same() {
		return e, false, err
	}
	// The copy counts for more than the store, so a power cut must not leave it with less.
	if err := file.Sync(); err != nil {
		return e, false, err
	}
	e.Content, err = c.store.StageArchive(ctx, io.NewSectionReader(file, 0, size))
	return e, true, err
}

// commit leaves what was staged to the store's own sweep if it fails.
func (c *localCopy) commit(ctx context.Context, b batch) error {
	if len(b.removed)+len(b.changed) == 0 {
		return nil
	}
	err := c.store.Update(ctx, func(tx *store.Tx) error {
		if record, err := tx.Workdirs().Get(c.key); err != nil {
			return err
		} else if c.id == "" || record.Copy != c.id {
			return plugins.Fatalf("another manager has taken it over")
		}
		for _, path := range b.removed {
			tx.Workdirs().DeleteFile(c.key, path)
		}
		for _, e := range b.changed {
			tx.Workdirs().PutFile(c.key, e.WorkFile)
		}
		return nil
	})
	if errors.Is(err, store.ErrLongName) {
		return plugins.Fatal(err)
	} else if err != nil {
		return err
	}
	for _, path := range b.removed {
		delete(c.saved, path)
	}
	for _, e := range b.changed {
		e.Content = store.Archive{}
		c.saved[e.Path] = e
	}
	return nil
}
