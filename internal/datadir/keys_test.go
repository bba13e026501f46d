package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/cfy-go/cfy-go/internal/store"
)

func rotate(t *testing.T, d Dir, keyFile string) {
	_, err := d.RotateKey(t.Context(), keyFile, func() (*store.Store, error) { return d.OpenStore(t.Context(), keyFile) })
	must(t, err)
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
