package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

// ReplacedFile is the store that the first restore took the place of. Later ones add .2, .3 and so on.
const ReplacedFile = StoreFile + ".replaced"

// Replacement tells what a restore has made of the store that it replaced.
type Replacement struct {
	// Kept is the file that holds that store now, or "" if there was none.
	Kept   string       `json:"replaced_store,omitempty"`
	Upheld store.Upheld `json:"still_revoked"`
	// Unread is why it could not be asked what it had revoked, or "".
	Unread string `json:"replaced_store_unread,omitempty"`
	// KeyFile opens the restored store.
	KeyFile string `json:"key_file"`
}

// setAside gives a store's file a further name, which no other has.
func (d Dir) setAside(path string) (kept string, err error) {
	for n := 1; ; n++ {
		kept = d.Path(ReplacedFile)
		if n > 1 {
			kept += fmt.Sprint(".", n)
		}
		if err := os.Link(path, kept); !errors.Is(err, fs.ErrExist) {
			return kept, errors.Join(err, syncFolder(string(d)))
		}
	}
}

// replacedStores lists the files that setAside has made, the latest first.
func (d Dir) replacedStores() (paths []string) {
	entries, _ := os.ReadDir(string(d)) // a folder that cannot be listed offers none
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ReplacedFile) {
			paths = append(paths, d.Path(entry.Name()))
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(b, a)) })
	return paths
}

// keyFiles lists those that may open a replaced store: the one given, the folder's, and their backups.
func (t *Draft) keyFiles() (files []string) {
	files = []string{t.KeyFile, t.dir.Path(KeyFile)}
	for _, file := range files {
		present, _, _ := strings.Cut(filepath.Base(file), formerKeyMark)
		entries, _ := os.ReadDir(filepath.Dir(file)) // a folder that cannot be listed offers none
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), present) && entry.Type().IsRegular() {
				files = append(files, filepath.Join(filepath.Dir(file), entry.Name()))
			}
		}
	}
	return files
}

func (t *Draft) openReplaced(ctx context.Context, path string) (s *store.Store, keyFile string, err error) {
	var first error
	for _, keyFile := range t.keyFiles() {
		if s, err = readFile(ctx, path, keyFile); err == nil || errors.Is(err, bolt.ErrLocked) {
			return s, keyFile, err
		}
		first = cmp.Or(first, err)
	}
	return nil, "", first
}

// errOtherStore is for a file that cannot tell what has been revoked in the draft's store.
var errOtherStore = errors.New("it is another store")

// uphold revokes in the draft what the store in a file has revoked. If that is another
// store or is damaged, it asks the latest that was replaced before and can tell.
func (t *Draft) uphold(ctx context.Context, path string, reconcile store.Reconcilers) error {
	paths := append([]string{path}, t.dir.replacedStores()...)
	for _, path := range paths {
		if err := t.upholdFrom(ctx, path, reconcile); !errors.Is(err, errOtherStore) {
			return err
		}
	}
	return nil
}

// upholdFrom does not stop the restore for a store that is damaged, or whose key is
// lost, as that may be its very reason.
func (t *Draft) upholdFrom(ctx context.Context, path string, reconcile store.Reconcilers) error {
	replaced, keyFile, err := t.openReplaced(ctx, path)
	if errors.Is(err, bolt.ErrLocked) {
		return err
	} else if err != nil {
		t.Unread = cmp.Or(t.Unread, err.Error())
		return errOtherStore
	}
	defer replaced.Close()
	if replaced.ID() != t.ID() {
		return errOtherStore
	}
	var upheld store.Upheld
	var unread error
	err = replaced.View(ctx, func(v *store.View) error {
		return t.Update(ctx, func(tx *store.Tx) error {
			upheld, unread = tx.Uphold(v, reconcile)
			return unread
		})
	})
	if unread != nil {
		t.Unread = cmp.Or(t.Unread, unread.Error())
		return errOtherStore
	}
	upheld.Key = upheld.Key && keyFile != t.KeyFile && !strings.Contains(filepath.Base(keyFile), formerKeyMark)
	if upheld.Key && err == nil {
		err = t.reseal(ctx, keyFile)
	}
	t.Upheld = store.Upheld{
		Users: t.Upheld.Users + upheld.Users, Tokens: t.Upheld.Tokens + upheld.Tokens, Key: t.Upheld.Key || upheld.Key,
		Agents: t.Upheld.Agents + upheld.Agents, SignalURLs: t.Upheld.SignalURLs + upheld.SignalURLs,
		Tenants: t.Upheld.Tenants + upheld.Tenants, Secrets: t.Upheld.Secrets + upheld.Secrets,
		Abandoned: t.Upheld.Abandoned + upheld.Abandoned, UserGroups: t.Upheld.UserGroups + upheld.UserGroups,
	}
	return err
}

// reseal puts the draft under the key in another file, and leaves no page that the old key opens.
func (t *Draft) reseal(ctx context.Context, keyFile string) error {
	newer, badNewer := readKeys(keyFile)
	older, badOlder := readKeys(t.KeyFile)
	if err := errors.Join(badNewer, badOlder); err != nil {
		return err
	}
	both, err := store.Open(ctx, t.backend, newer[0], slices.Concat(newer[1:], older)...)
	if err != nil {
		return err
	}
	if _, err := both.Reseal(ctx); err != nil {
		return err
	}
	path, err := t.dir.build(ctx, both.Records(ctx))
	if err != nil {
		return err
	}
	err = errors.Join(t.Close(), os.Remove(t.path))
	t.Store, t.path, t.KeyFile = nil, path, keyFile
	return errors.Join(err, t.open(ctx))
}
