package datadir

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/cfy-go/cfy-go/internal/store"
)

func tryRotation(t *testing.T, d Dir, keyFile string) error {
	_, err := d.RotateKey(t.Context(), keyFile, func() (*store.Store, error) { return d.OpenStore(t.Context(), keyFile) })
	return err
}

func rotate(t *testing.T, d Dir, keyFile string) { must(t, tryRotation(t, d, keyFile)) }

func TestARotationThatMissesARecordKeepsTheOldKeyInUse(t *testing.T) {
	d := filled(t)
	keys, err := readKeys(d.Path(KeyFile))
	must(t, err)
	aead, err := chacha20poly1305.NewX(keys[0])
	must(t, err)
	nonce := make([]byte, aead.NonceSize())
	edit(t, d, func(w store.Writer) { w.Put("unknown", "k", aead.Seal(nonce, nonce, nil, []byte("unknown\x00k"))) })
	for range 2 {
		err := tryRotation(t, d, "")
		if err == nil || errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), "has gained the new key") {
			t.Fatalf("got %v", err)
		}
		s, err := d.ReadChecked(t.Context(), "", "")
		must(t, err)
		must(t, s.Close())
	}

	edit(t, d, func(w store.Writer) { w.Delete("unknown", "k") })
	rotate(t, d, "")
	if keys, err = readKeys(d.Path(KeyFile)); len(keys) != 1 {
		t.Errorf("the file has %d keys (%v)", len(keys), err)
	}
}

func TestADamagedStoreKeepsItsKey(t *testing.T) {
	d := filled(t)
	edit(t, d, func(w store.Writer) { w.Put("deployments", "t\x00d7", make([]byte, 99)) })
	before, _ := os.ReadFile(d.Path(KeyFile))
	if err := tryRotation(t, d, ""); !errors.Is(err, store.ErrDamaged) || !strings.Contains(err.Error(), "not changed") {
		t.Errorf("got %v", err)
	}
	if after, err := os.ReadFile(d.Path(KeyFile)); err != nil || !bytes.Equal(before, after) {
		t.Errorf("the key file has changed (%v)", err)
	}
}

func TestARotationOfTheWrongStoreLosesNoKey(t *testing.T) {
	d := filled(t)
	rotate(t, Dir(t.TempDir()), d.Path(KeyFile))
	former, _ := filepath.Glob(d.Path(KeyFile + ".until-*"))
	if len(former) != 1 {
		t.Fatalf("the former keys are %q", former)
	}
	s, err := d.ReadChecked(t.Context(), "", former[0])
	must(t, err)
	must(t, s.Close())
}

func TestARotatedKeyStaysWhereAndWhoseItWas(t *testing.T) {
	d, vault := filled(t), filepath.Join(t.TempDir(), "key")
	must(t, errors.Join(os.Rename(d.Path(KeyFile), vault), os.Symlink(vault, d.Path(KeyFile)), os.Chmod(vault, 0o640)))
	owner := os.Geteuid()
	if owner == 0 && os.Chown(vault, 4321, 4321) == nil {
		owner = 4321
	}
	rotate(t, d, "")
	s, err := d.ReadChecked(t.Context(), "", vault)
	must(t, err)
	must(t, s.Close())
	if info, err := os.Stat(vault); err != nil || info.Mode().Perm() != 0o640 ||
		int(info.Sys().(*syscall.Stat_t).Uid) != owner {
		t.Errorf("the key file is now %+v (%v)", info, err)
	}
}
