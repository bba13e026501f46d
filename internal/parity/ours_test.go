//go:build cloud

package parity

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/cmd/cfygo"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"cfy-go": func() { cfygo.Main() }}) }

const deadline = "--deadline=15m"

// deployment is a stack of cfy-go, with a folder of its own.
type deployment struct {
	name, folder string
	exists       bool
}

// run returns the JSON that a command prints.
func (d *deployment) run(args ...string) ([]byte, error) {
	command := exec.Command("cfy-go", append(args, "--data-dir", filepath.Join(d.folder, "data"), "--json")...)
	var events strings.Builder
	command.Stderr = &events
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("cfy-go %s: %w\n%s", args[0], err, events.String())
	}
	return out, err
}

func (d *deployment) apply(t *testing.T, to design) error {
	source := t.TempDir()
	check(t, os.CopyFS(source, os.DirFS("testdata")))
	check(t, os.WriteFile(filepath.Join(source, "stack.yaml"), []byte(to.template(t)), 0o600))
	inputs, err := json.Marshal(parameters())
	check(t, err)
	d.exists = true
	_, err = d.run("apply", filepath.Join(source, "stack.yaml"), "-d", d.name, "-i", string(inputs), deadline)
	return err
}

func (d *deployment) update(t *testing.T, to design) {
	err := d.apply(t, to)
	if to.Fails {
		if err == nil || !strings.Contains(err.Error(), "[last_") {
			t.Fatalf("the update was to fail at its last resource: %v", err)
		}
		_, err = d.run("deployments", "rollback", d.name, deadline)
	}
	check(t, err)
}

// outputs asks again while a busy cloud leaves them stale.
func (d *deployment) outputs(t *testing.T) map[string]any {
	for attempts := 10; ; attempts-- {
		out, err := d.run("deployments", "outputs", d.name)
		check(t, err)
		var shown client.Outputs
		check(t, json.Unmarshal(out, &shown))
		if shown.Warning == "" {
			return shown.Outputs
		} else if len(shown.Stale) == 0 || attempts == 0 {
			t.Fatal(shown.Warning)
		}
	}
}

// checkOrphans finds what has our mark and no owner, such as a successor that a rollback left.
func (d *deployment) checkOrphans(t *testing.T) {
	if out, err := d.run("orphans"); err != nil || strings.TrimSpace(string(out)) != "[]" {
		t.Errorf("orphans: %s %v", out, err)
	}
}

func (d *deployment) delete(t *testing.T) {
	if d.exists {
		d.exists = false
		if _, err := d.run("uninstall", d.name, deadline); err != nil {
			t.Error(err)
		}
		d.checkOrphans(t)
	}
}
