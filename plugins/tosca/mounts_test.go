package tosca

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// pretendedTools stand for those that need a disk. HOLDS is blkid's exit code, and MOUNTED the device at the location.
const pretendedTools = `find() { echo "$HOME/link"; }
blkid() { return "$HOLDS"; }
df() { printf 'Filesystem Size\n%s 1\n' "$HOME/${MOUNTED:-root}"; }
mount() { echo mount; }
`

func TestAVolumeIsMountedOnceAndFormattedOnlyIfEmpty(t *testing.T) {
	for name, c := range map[string]struct{ holds, mounted, want string }{
		"empty":                      {"2", "", "format\nmount\n"},
		"with data":                  {"0", "", "mount\n"},
		"mounted already":            {"0", "volume", ""},
		"another disk is in its way": {"0", "ephemeral", "mount\n"},
		"unreadable":                 {"4", "", ""},
	} {
		home := t.TempDir()
		program := strings.NewReplacer("/etc/fstab", `"$HOME/fstab"`, "mkfs.ext4", "echo format; :").Replace(mountProgram)
		program = withMount(program, cloud.Object{"volume": "id", "location": filepath.Join(home, "my data")})
		command := exec.CommandContext(t.Context(), "sh", "-c",
			"cd; touch volume ephemeral root fstab; ln -s volume link\n"+pretendedTools+program)
		command.Env = append(os.Environ(), "HOME="+home, "HOLDS="+c.holds, "MOUNTED="+c.mounted)
		if did, err := command.Output(); string(did) != c.want || (err != nil) != (name == "unreadable") {
			t.Errorf("%s: got %q and %v, want %q", name, did, err, c.want)
		}
	}
}

func TestNoVolumeHidesAnother(t *testing.T) {
	c := &choice{runtime: cloud.Object{}}
	c.Properties = cloud.Object{"mounts": []any{
		map[string]any{"volume": "inner", "location": "/srv/db"}, map[string]any{"volume": "outer", "location": "/srv/"},
	}}
	if err := chooseUserData(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	if _, later, _ := strings.Cut(c.runtime.Text("user_data"), "'outer'"); !strings.Contains(later, "'inner'") {
		t.Error("/srv/db is not mounted after /srv")
	}
}
