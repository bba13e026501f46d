package workdir

import (
	"bytes"
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

const tenant, deployment = store.DefaultTenant, "shop"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *store.Store {
	s, err := store.Open(t.Context(), new(storetest.Memory), make([]byte, store.KeySize))
	must(t, err)
	must(t, s.Update(t.Context(), func(tx *store.Tx) error {
		tx.Deployments().Put(&store.Deployment{DeploymentKey: store.DeploymentKey{Tenant: tenant, ID: deployment}})
		return nil
	}))
	return s
}

// manager is one with a disk of its own.
type manager struct {
	*testing.T
	keeper *Keeper
	path   string
}

func newManager(t *testing.T, s *store.Store) manager {
	return manager{t, New(s), filepath.Join(t.TempDir(), deployment)}
}

func (m manager) restore() manager {
	_, err := m.keeper.Restore(m.Context(), tenant, deployment, m.path)
	must(m.T, err)
	return m
}

func (m manager) save() error { return m.keeper.Save(m.Context(), tenant, deployment, m.path) }

func (m manager) write(name string, content []byte, mode fs.FileMode) {
	must(m.T, os.MkdirAll(filepath.Dir(filepath.Join(m.path, name)), 0o755))
	must(m.T, os.WriteFile(filepath.Join(m.path, name), content, mode))
}

func (m manager) list() map[string]string {
	found := map[string]string{}
	must(m.T, fs.WalkDir(os.DirFS(m.path), ".", func(name string, entry fs.DirEntry, err error) error {
		info, _ := entry.Info()
		content, _ := os.ReadFile(filepath.Join(m.path, name))
		target, _ := os.Readlink(filepath.Join(m.path, name))
		found[name] = info.Mode().String() + strings.TrimPrefix(target, m.path) + string(content)
		return err
	}))
	return found
}

func TestAFolderFollowsItsDeployment(t *testing.T) {
	s := newStore(t)
	first := newManager(t, s).restore()
	large := make([]byte, 5<<20+1)
	rand.Read(large)
	first.write("bin/tofu", large, 0o755)
	first.write("état", []byte("one"), 0o600)
	first.write("empty", nil, 0o644)
	first.write("plan/old", []byte("gone soon"), 0o644)
	must(t, os.Symlink(filepath.Join(first.path, "bin/tofu"), filepath.Join(first.path, "terraform")))
	must(t, first.save())

	first.write("état", []byte("two"), 0o600)
	must(t, os.RemoveAll(filepath.Join(first.path, "plan")))
	first.write("plan", []byte("a file now"), 0o644)
	must(t, first.save())

	second := newManager(t, s).restore()
	if !maps.Equal(first.list(), second.list()) {
		t.Errorf("the second manager has %.40q", second.list())
	}
}

func TestOnlyTheLatestCopyIsSaved(t *testing.T) {
	s := newStore(t)
	first := newManager(t, s).restore()
	second := newManager(t, s).restore()
	second.write("state", []byte("new"), 0o600)
	must(t, second.save())

	first.write("state", []byte("stale"), 0o600)
	if err := first.save(); err == nil {
		t.Error("a copy that had been taken over was saved")
	}
	must(t, first.keeper.Drop(t.Context(), tenant, deployment, first.path))
	if state, _ := os.ReadFile(filepath.Join(first.restore().path, "state")); !bytes.Equal(state, []byte("new")) {
		t.Errorf("the state is %q", state)
	}
}

func TestWhatWasWrittenWhileNoManagerRanIsKept(t *testing.T) {
	s := newStore(t)
	killed := newManager(t, s).restore()
	killed.write("state", []byte("late"), 0o600)
	want := killed.list()

	must(t, New(s).Drop(t.Context(), tenant, deployment, killed.path))
	if _, err := os.Stat(killed.path); err == nil {
		t.Error("the copy is still there")
	}
	if got := newManager(t, s).restore().list(); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatKeepsItsSizeAndTimeIsSaved(t *testing.T) {
	s := newStore(t)
	first := newManager(t, s).restore()
	for _, version := range []string{"1.0", "1.1"} {
		first.write("unpacked", []byte(version), 0o600)
		must(t, os.Chtimes(filepath.Join(first.path, "unpacked"), time.Time{}, time.Unix(1, 0)))
		must(t, first.save())
	}
	if got := newManager(t, s).restore().list(); !maps.Equal(got, first.list()) {
		t.Errorf("got %q", got)
	}
}
