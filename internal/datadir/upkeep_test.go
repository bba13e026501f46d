package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/bolt"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func edit(t *testing.T, d Dir, change func(store.Writer)) {
	backend, err := bolt.Open(d.Path(StoreFile))
	must(t, err)
	must(t, errors.Join(backend.Update(t.Context(), func(w store.Writer) error {
		change(w)
		return nil
	}), backend.Close()))
}

// filled returns a folder with a store of many pages.
func filled(t *testing.T) Dir {
	d := Dir(t.TempDir())
	s, err := d.OpenStore(t.Context(), "")
	must(t, err)
	must(t, errors.Join(s.Update(t.Context(), func(tx *store.Tx) error {
		for i := range 200 {
			tx.Deployments().Put(&store.Deployment{DeploymentKey: store.DeploymentKey{Tenant: "t", ID: fmt.Sprint("d", i)}})
		}
		return nil
	}), s.Close(), d.Compact(t.Context(), "")))
	return d
}

func TestAStoreThatCannotBeUsedIsRefusedAndLeftUntouched(t *testing.T) {
	page := os.Getpagesize()
	rewrite := func(change func([]byte) []byte) func(Dir) {
		return func(d Dir) {
			data, err := os.ReadFile(d.Path(StoreFile))
			must(t, errors.Join(err, os.WriteFile(d.Path(StoreFile), change(data), 0o600)))
		}
	}
	for name, c := range map[string]struct {
		spoil func(Dir)
		want  string
	}{
		"emptied":      {rewrite(func([]byte) []byte { return nil }), "damaged"},
		"another file": {rewrite(func([]byte) []byte { return []byte("text") }), "damaged"},
		"cut short":    {rewrite(func(data []byte) []byte { return data[:5*page] }), "damaged"},
		"no head":      {rewrite(func(data []byte) []byte { clear(data[:2*page]); return data }), "damaged"},
		"no body":      {rewrite(func(data []byte) []byte { clear(data[2*page:]); return data }), "damaged"},
		"a lost page": {rewrite(func(data []byte) []byte {
			clear(data[bytes.Index(data, []byte("t\x00d150"))/page*page:][:page])
			return data
		}), "damaged"},
		"no version": {func(d Dir) { edit(t, d, func(w store.Writer) { w.Delete("meta", "format") }) }, "damaged"},
		"newer": {func(d Dir) {
			edit(t, d, func(w store.Writer) { w.Put("meta", "format", []byte("99")) })
		}, "use a newer release"},
		"no key": {func(d Dir) { must(t, os.Remove(d.Path(KeyFile))) }, "secret.key is missing"},
	} {
		d := filled(t)
		c.spoil(d)
		before, _ := os.ReadFile(d.Path(StoreFile))
		for range 2 { // the first refusal must give up the lock
			if _, err := d.OpenStore(t.Context(), ""); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: got %v, not %q", name, err, c.want)
			}
		}
		if after, _ := os.ReadFile(d.Path(StoreFile)); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

func TestACheckFindsAChangedRecordAndAWrongIndex(t *testing.T) {
	for want, spoil := range map[string]func(store.Writer){
		`"t/d7" of deployments`: func(w store.Writer) { w.Put("deployments", "t\x00d7", make([]byte, 99)) },
		"index":                 func(w store.Writer) { w.Put("index", "list/stray", []byte("1")) },
	} {
		d := filled(t)
		edit(t, d, spoil)
		if err := d.Compact(t.Context(), ""); !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, not %s", err, want)
		}
	}
}

func TestCompactionGivesBackWhatWasDeleted(t *testing.T) {
	d := filled(t)
	edit(t, d, func(w store.Writer) { w.Put("events", "large", make([]byte, 8<<20)) })
	edit(t, d, func(w store.Writer) { w.Delete("events", "large") })
	must(t, d.Compact(t.Context(), ""))
	if size, err := d.StoreSize(); err != nil || size > 2<<20 {
		t.Errorf("the file has %d bytes (%v)", size, err)
	}
	s, err := d.ReadChecked(t.Context(), "", "")
	must(t, err)
	defer s.Close()
	if all, err := store.Read(t.Context(), s, func(v *store.View) ([]store.DeploymentKey, error) {
		return v.Deployments().Keys()
	}); len(all) != 200 {
		t.Errorf("%d deployments are left (%v)", len(all), err)
	}
}

func TestWhatRootRestoresBelongsToTheFoldersOwner(t *testing.T) {
	const owner = 4321
	from, to := filled(t), Dir(t.TempDir())
	if os.Geteuid() != 0 || os.Chown(string(to), owner, owner) != nil {
		t.Skip("only root can make a folder for another user")
	}
	s, err := from.OpenStore(t.Context(), "")
	must(t, err)
	draft, err := to.NewDraft(t.Context(), s.Records(t.Context()), from.Path(KeyFile))
	must(t, errors.Join(err, s.Close()))
	must(t, errors.Join(draft.Install(t.Context(), false, store.Reconcilers{}), draft.Discard()))
	entries, err := os.ReadDir(string(to))
	must(t, err)
	for _, entry := range entries {
		if info, err := entry.Info(); err != nil || info.Sys().(*syscall.Stat_t).Uid != owner {
			t.Errorf("%s is not the owner's (%v)", entry.Name(), err)
		}
	}
}
