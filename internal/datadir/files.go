package datadir

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// WriteFile replaces a file that only its owner may read. After a crash the
// file is whole or as it was, and once WriteFile returns it is durable.
func WriteFile(path string, data []byte) error { return place(path, content(data), os.Rename) }

// CreateFile is WriteFile for a file that must not be there yet.
func CreateFile(path string, fill func(io.Writer) error) error { return place(path, fill, claim) }

// writeLike is WriteFile with another file's owner and mode, so that whoever
// could read that one can read this one.
func writeLike(model, path string, data []byte) error {
	info, err := os.Stat(model)
	if err != nil {
		return err
	}
	return place(path, content(data), func(draft, path string) error {
		owner := info.Sys().(*syscall.Stat_t)
		matters := int(owner.Uid) != os.Geteuid() || info.Mode()&0o070 != 0
		if err := os.Chown(draft, int(owner.Uid), int(owner.Gid)); err != nil && matters {
			return err
		}
		if err := os.Chmod(draft, info.Mode()); err != nil {
			return err
		}
		return os.Rename(draft, path)
	})
}

func content(data []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	}
}

// claim falls back on a rename where there are no links, as on many backup volumes.
func claim(draft, path string) error {
	err := os.Link(draft, path)
	if _, absent := os.Lstat(path); err != nil && absent != nil {
		return os.Rename(draft, path)
	}
	return err
}

func place(path string, fill func(io.Writer) error, publish func(draft, path string) error) error {
	clearDrafts(filepath.Dir(path), filepath.Base(path))
	defer hold(filepath.Dir(path))()
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+DraftSuffix)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(fill(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := publish(draft.Name(), path); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(path))
}

func syncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
