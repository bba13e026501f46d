package script_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
)

// withPythons leaves only the named interpreters, and what the tests' scripts
// call, on the PATH.
func withPythons(t *testing.T, names ...string) {
	t.Helper()
	bin := t.TempDir()
	for _, name := range append(names, "cat", "echo", "mkfifo", "uname") {
		found, err := exec.LookPath(name)
		if strings.HasPrefix(name, "python") {
			var printed []byte
			printed, err = exec.Command(name, "-c", "import sys; print(sys.executable)").Output()
			found = strings.TrimSpace(string(printed))
		}
		if err != nil {
			t.Skipf("this machine has no %s", name)
		}
		if err := os.Symlink(found, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin)
}

func eachPython(t *testing.T, test func(*testing.T)) {
	for _, name := range []string{"python3", "python2"} {
		t.Run(name, func(t *testing.T) { withPythons(t, name); test(t) })
	}
}

const imports = `# coding: utf-8
from cloudify import ctx
from cloudify.state import ctx_parameters as inputs
from cloudify.exceptions import *
`

func (f fixture) mustGive(t *testing.T, want string) {
	t.Helper()
	result, err := f.run(t.Context())
	if got := value.Text(result) + " " + kind(err); got != want {
		t.Errorf("%s\ngives %q; want %q\n%s", f.files["s.py"].Data, got, want, strings.Join(f.engine.Logs(), "\n"))
	}
}

func TestPythonOutcomes(t *testing.T) {
	eachPython(t, func(t *testing.T) {
		for source, want := range map[string]string{
			`ctx.returns([inputs.n + 1, inputs['n'], ctx.node.properties['port'], 1.0, u'é'])`: "[3, 2, 80, 1.0, 'é'] <nil>",
			`ctx.returns(ctx.get_resource_and_render('conf/a.j2', {'v': 2}).split('-'))`:       "['80', '2'] <nil>",
			`import os; ctx.returns(os.listdir(ctx.download_directory('conf', inputs.to)))`:    "['a.j2'] <nil>",
			`ctx.returns(ctx('node properties port'))`:                                         "80 <nil>",
			`raise NonRecoverableError('é')`:                                                   "None fatal: é",
			`raise RecoverableError('busy')`:                                                   "None busy",
			`raise OperationRetry('later', retry_after=3)`:                                     "None retry after 3s: later",
			`ctx.operation.retry('soon')`:                                                      "None retry after 0s: soon",
			`ctx.abort_operation('no'); ctx.returns(1)`:                                        "None fatal: no",
			`{}['k']`:                                      "None KeyError: 'k' (s.py, line 5)",
			`import sys; sys.exit(3)`:                      "None s.py exited with code 3",
			`ctx.get_resource('nothing')`:                  "None fatal: the blueprint has no file nothing",
			`ctx.node.properties['port'] = 1`:              "None fatal: node properties are read-only: change a copy of them",
			`ctx.instance.runtime_properties['s'] = set()`: "None fatal: runtime property s: a set is not a JSON value",
			`from cloudify.workflows import ctx; ctx.nodes`: "None fatal: cloudify.workflows is not supported: " +
				"it is for a workflow, and this is an operation",
			"from cloudify import manager\ns = manager.get_rest_client().secrets\ns.create('k', 'v')\n" +
				"ctx.returns(s.get('k').value)": "v <nil>",
		} {
			newFixture("s.py", imports+source, value.Map{"n": int64(2), "to": t.TempDir()}).mustGive(t, want)
		}
	})
}

func TestPythonRuntimeProperties(t *testing.T) {
	eachPython(t, func(t *testing.T) {
		f := newFixture("s.py", imports+`
mine = ctx.instance.runtime_properties
mine['list'].append(ctx.instance.relationships[0].target.instance.runtime_properties['ip'])
del mine['old']
ctx.logger.warn('%d of %s', 1, 'two')
raise ValueError`, nil)
		db := plugintest.NewInstance("db", nil)
		db.Runtime["ip"] = "10.0.0.1"
		f.engine.Link(f.Self, db)
		f.Self.Runtime = value.Map{"list": []any{1.0}, "old": true}
		if _, err := f.run(t.Context()); err == nil || value.Text(f.Self.Runtime) != "{'list': [1.0, '10.0.0.1']}" {
			t.Errorf("got %v, %v", f.Self.Runtime, err)
		}
		if !slices.Contains(f.engine.Logs(), "WARN 1 of two") {
			t.Errorf("logs: %q", f.engine.Logs())
		}
	})
}

func TestBundledPlugin(t *testing.T) {
	eachPython(t, func(t *testing.T) {
		f := newFixture("s.py", "", value.Map{"n": int64(7)})
		f.files["plugins/mine/pkg/__init__.py"] = &fstest.MapFile{}
		f.files["plugins/mine/pkg/old.py"] = &fstest.MapFile{Data: []byte("def half(n):\n\tprint n\n\treturn n / 2\n")}
		f.files["plugins/mine/pkg/tasks.py"] = &fstest.MapFile{Data: []byte(`
from cloudify.decorators import operation
from pkg.old import half
@operation(resumable=True)
def create(ctx, n, **_):
    return [ctx.node.id, half(n)]`)}
		f.Plugin, f.Function = plan.Plugin{Name: "mine", Source: "mine"}, "pkg.tasks.create"
		f.mustGive(t, "['web', 3] <nil>")
		f.Function = "pkg.tasks.missing"
		f.mustGive(t, "None fatal: there is no function missing")
	})
}

func TestPython2Code(t *testing.T) {
	eachPython(t, func(t *testing.T) {
		f := newFixture("s.py", imports+`import sys, urllib2, subprocess
from StringIO import StringIO
out = StringIO()
print >>out, "a, b", 0755, 10L,  # it's a comment
print >>out, `+"`1`"+`
if 1 <> 2: print ("x") * 2; print
try:
	raise ValueError, "why"
except (KeyError, ValueError), e:
        why = e.message
d = {1: 2}
word = subprocess.check_output(['echo', 'hi'])
ctx.returns([out.getvalue(), why, d.keys()[0], d.has_key(1), 7 / 2,
    isinstance(word, basestring), ''.join([word]), urllib2.URLError.__name__])`, nil)
		f.mustGive(t, `['a, b 493 10 1\n', 'why', 1, True, 3, True, 'hi\n', 'URLError'] <nil>`)
		if f.printed() != "xx\n" {
			t.Errorf("printed %q", f.printed())
		}
	})
}

func TestOutputOfSubprocessesIsBytesAndText(t *testing.T) {
	eachPython(t, func(t *testing.T) {
		newFixture("s.py", imports+`import json, re, subprocess
out, _ = subprocess.Popen(['cat'], stdin=subprocess.PIPE, stdout=subprocess.PIPE).communicate('a b\n')
line = subprocess.Popen(['echo', '1'], stdout=subprocess.PIPE).stdout.readline()
ctx.returns([out.split('\n'), 'a' in out, out.strip() == 'a b', '<{0}>'.format(out.split()[0]),
    'x' + line, re.findall('b', out),
    isinstance(out, bytes), out.decode(), b'a' in out, json.loads(line.decode()), int(line), line])`, nil).
			mustGive(t, `[['a b', ''], True, True, '<a>', 'x1\n', ['b'], True, 'a b\n', True, 1, 1, '1\n'] <nil>`)
	})
}

func TestChoiceOfInterpreter(t *testing.T) {
	withPythons(t, "python3", "python2")
	const version = "import platform; ctx.returns(platform.python_version()[0])"
	for source, want := range map[string]string{
		"":                                  "3",
		"print 'old'":                       "2",
		"{}.iteritems()":                    "2",
		"try: unicode\nexcept NameError: 0": "3",
	} {
		newFixture("s.py", imports+source+"\n"+version, nil).mustGive(t, want+" <nil>")
	}
}

func TestNoInterpreter(t *testing.T) {
	withPythons(t)
	_, err := newFixture("s.py", "pass", nil).run(t.Context())
	if !strings.HasPrefix(kind(err), "fatal: s.py needs Python, but") {
		t.Errorf("got %v", err)
	}
}
