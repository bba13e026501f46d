package fabric_test

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/sshtest"
)

func needPython(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("this machine has no python3")
	}
}

func TestPythonScript(t *testing.T) {
	t.Parallel()
	needPython(t)
	for _, process := range []map[string]any{nil, {"command_prefix": "sudo python3"}} {
		f := scripted(t, "s.py", `#!/usr/bin/env python
import os
from cloudify import ctx
from cloudify.state import ctx_parameters as inputs
ctx.instance.runtime_properties['seen'] = [os.environ['n'], inputs['n'], 'fabric_env' in inputs,
    ctx.get_resource('r'), 'a\\\n']`,
			value.Map{"n": int64(1), "process": process})
		f.files["r"] = &fstest.MapFile{Data: []byte("é")}
		f.mustPrint(t)
		if got := value.Text(f.Self.Runtime["seen"]); got != `['1', 1, False, 'é', 'a\\\n']` {
			t.Errorf("with %v: %s", process, got)
		}
	}
}

func task(t *testing.T, source string, properties map[string]any) fixture {
	t.Helper()
	needPython(t)
	f := newFixture(t, "run_task", value.Map{"tasks_file": "tasks.py", "task_name": "work", "task_properties": properties})
	f.files["tasks.py"] = &fstest.MapFile{Data: []byte(source)}
	return f
}

func TestFabric1Task(t *testing.T) {
	t.Parallel()
	other, here := sshtest.Start(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(here, "it's"), []byte("sent"), 0o600); err != nil {
		t.Fatal(err)
	}
	f := task(t, `
from fabric.api import *
from fabric.contrib.files import append, exists
from cloudify import ctx
def work(here, other, password):
    run('mkdir "a b"')
    with cd('a b'), shell_env(X='$x'):
        put(here + '/*', '.', mode=0o700)
        append('log', ['one', 'one'])
        got = [run('echo $X; cat it* log'), sudo('echo $SUDO_USER'), exists('log'), exists('none')]
        get("it's", here + '/back')
    with settings(host_string=other, password=password, key_filename=None, warn_only=True):
        failed = run('echo $HOME; exit 3')
    return got + [open(here + '/back').read(), failed, failed.return_code, ctx.node.id]`,
		map[string]any{"here": here, "other": other.Address(), "password": other.Password})
	want := `['$x\nsentone', 'tester', True, False, 'sent', '` + other.Home + `', 3, 'app']`
	if got := value.Text(f.mustPrint(t, "$x")); got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestAPutThatIsCutOffLeavesNoFile(t *testing.T) {
	t.Parallel()
	here := t.TempDir()
	// Nobody reads the pipe, so the put stalls with its file uploaded.
	f := task(t, `
import io, tempfile
from fabric.api import *
def work(here):
    tempfile.tempdir = here
    run('mkfifo stalled')
    put(io.BytesIO(b'marker-of-put'), 'stalled')`, map[string]any{"here": here})
	copies := func() (found []string) {
		for _, root := range []string{f.server.Home, here} {
			_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() {
					if content, _ := os.ReadFile(name); string(content) == "marker-of-put" {
						found = append(found, name)
					}
				}
				return nil
			})
		}
		return found
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := f.once(ctx)
		ended <- err
	}()
	var uploaded []string
	for deadline := time.Now().Add(time.Minute); len(uploaded) == 0 && time.Now().Before(deadline); uploaded = copies() {
		time.Sleep(5 * time.Millisecond)
	}
	cancel()
	if err := <-ended; err == nil || len(uploaded) != 1 || !strings.HasPrefix(uploaded[0], f.server.Home) {
		t.Errorf("the put gave %v, with its file in %q", err, uploaded)
	}
	if left := copies(); len(left) > 0 {
		t.Errorf("left behind: %q", left)
	}
}

func TestFabric2Task(t *testing.T) {
	t.Parallel()
	f := task(t, `
from fabric2 import task
@task
def work(c, word):
    assert not c.run('false', warn=True)
    assert c.run('echo $W', env={'W': word}).stdout == 'hi\n'
    c.sudo('echo why >&2; exit 4')`, map[string]any{"word": "hi"})
	if _, err := f.once(t.Context()); err == nil || !strings.HasSuffix(err.Error(), "exited with code 4: why") {
		t.Errorf("got %v", err)
	}
	f.Inputs["task_name"] = "rest"
	_, err := f.once(t.Context())
	mustBe[*plugins.FatalError](t, err, "there is no function rest")
}

func TestModuleTask(t *testing.T) {
	t.Parallel()
	needPython(t)
	f := newFixture(t, "run_module_task", value.Map{
		"task_mapping": "fabric.api.run", "task_properties": map[string]any{"command": "echo hi"},
	})
	if result := f.mustPrint(t, "hi"); result != "hi" {
		t.Errorf("got %v", result)
	}
}
