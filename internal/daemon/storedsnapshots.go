package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cfy-go/cfy-go/internal/api/cloudify"
	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/lazy"
	"github.com/cfy-go/cfy-go/internal/snapshot"
	"github.com/cfy-go/cfy-go/internal/store"
)

const snapshotSuffix = ".snapshot"

var validSnapshot = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,199}$`)

// snapshotFolder is in the data folder. In the store, each snapshot would hold all the earlier ones.
type snapshotFolder struct {
	config Config
	store  *store.Store
	// restores is nil unless a daemon serves the folder, and takes what that is to restore.
	restores chan restoreOrder
}

func (s *snapshotFolder) path(id string) (string, error) {
	if !validSnapshot().MatchString(id) {
		return "", fault.New(fault.Invalid,
			"%.210q cannot name a snapshot: use up to 200 letters a to z, digits and _, and after the first also - and .", id)
	}
	return filepath.Join(s.config.Dir.Path(datadir.SnapshotFolder), id+snapshotSuffix), nil
}

func (s *snapshotFolder) put(id string, fill func(io.Writer) error) error {
	path, err := s.path(id)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if _, err = os.Lstat(path); err == nil {
		err = fs.ErrExist
	} else {
		err = datadir.CreateFile(path, fill)
	}
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.Conflict, "snapshot %q exists already", id)
	}
	return err
}

func (s *snapshotFolder) Take(ctx context.Context, id string) error {
	return s.put(id, func(to io.Writer) error {
		return snapshot.Write(to, s.config.header(), s.store.VerifiedRecords(ctx))
	})
}

func (s *snapshotFolder) Add(id string, from io.Reader) error {
	return s.put(id, func(to io.Writer) error {
		_, err := snapshot.Copy(to, from)
		if _, ofDisk := errors.AsType[*fs.PathError](err); err != nil && !ofDisk {
			return fault.New(fault.Invalid, "read the upload: %v", err)
		}
		return err
	})
}

func (s *snapshotFolder) Open(id string) (*os.File, error) {
	path, err := s.path(id)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("snapshot %q %w in this manager's folder", id, store.ErrNotFound)
	}
	return file, err
}

func (s *snapshotFolder) Get(id string) (cloudify.StoredSnapshot, error) {
	file, err := s.Open(id)
	if err != nil {
		return cloudify.StoredSnapshot{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return cloudify.StoredSnapshot{}, err
	}
	header, _, damage := snapshot.Read(file)
	return cloudify.StoredSnapshot{ID: id, Size: info.Size(), CreatedAt: header.CreatedAt, Damage: damage}, nil
}

func (s *snapshotFolder) List() (all []cloudify.StoredSnapshot, _ error) {
	entries, err := os.ReadDir(s.config.Dir.Path(datadir.SnapshotFolder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		id, isSnapshot := strings.CutSuffix(entry.Name(), snapshotSuffix)
		if !isSnapshot {
			continue
		}
		if stored, err := s.Get(id); err == nil {
			all = append(all, stored)
		} else if !fault.IsRefusal(err) { // it may have been deleted meanwhile
			return nil, err
		}
	}
	return all, nil
}

func (s *snapshotFolder) Delete(id string) error {
	file, err := s.Open(id)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
