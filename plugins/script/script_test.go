package script_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
	"github.com/cfy-go/cfy-go/plugins/script"
)

type fixture struct {
	*plugins.Call
	engine *plugintest.Engine
	files  fstest.MapFS
}

func newFixture(name, source string, inputs value.Map) fixture {
	engine := plugintest.NewEngine()
	files := fstest.MapFS{
		name:        {Data: []byte(source)},
		"conf/a.j2": {Data: []byte("{{ ctx.node.properties.port }}-{{ v }}\n")},
	}
	engine.FS = files
	self := plugintest.NewInstance("web", value.Map{"port": int64(80), "tags": []any{"a", map[string]any{"b": true}}})
	call := engine.Call("script_runner.tasks.run", self, inputs)
	call.Inputs["script_path"] = name
	return fixture{call, engine, files}
}

func (f fixture) run(ctx context.Context) (any, error) {
	return plugintest.Run(ctx, script.New(), f.Call)
}

func (f fixture) printed() string {
	var lines []string
	for _, line := range f.engine.Logs() {
		if text, ok := strings.CutPrefix(line, "INFO <out> "); ok {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

// kind names the way in which the executor treats err.
func kind(err error) string {
	if _, ok := errors.AsType[*plugins.FatalError](err); ok {
		return "fatal: " + err.Error()
	}
	if retry, ok := errors.AsType[*plugins.RetryError](err); ok {
		return fmt.Sprintf("retry after %v: %v", retry.After, err)
	}
	return fmt.Sprint(err)
}

func TestCtx(t *testing.T) {
	const rp = "ctx instance runtime-properties "
	for source, want := range map[string]string{
		"ctx node id; ctx instance id; ctx type":                          "webweb_abc123node-instance",
		"ctx node properties tags; ctx node properties tags -j":           `['a', {'b': True}]["a", {"b": true}]`,
		"ctx node properties 'tags[1].b'; ctx operation retry-number":     "True",
		rp + "db.port @5432; ctx -j instance runtime_properties":          `{"db": {"port": 5432}}`,
		rp + "k \"it's \\$x\n\"; " + rp + "k; echo .":                     "it's $x\n.",
		rp + "n -5; " + rp + "e ''; " + rp + "-- o --x; " + rp + "values": "['', '-5', '--x']",
		rp + "keys 1; " + rp + "keys; " + rp + "get no 2":                 "12",
		rp + "k v; " + rp + "pop k; " + rp +
			"k 2>&1; echo $?": "villegal path: k\n1",
		"ctx --nope 2>/dev/null; echo $?; ctx x @{ 2>/dev/null; echo $?":          "2\n1",
		"ctx node properties port 1 2>/dev/null || ctx node properties port":      "80",
		"for i in 1 2 3 4 5; do " + rp + "k$i @$i & done; wait; " + rp + "values": "[1, 2, 3, 4, 5]",

		`f=$(ctx download-resource conf/a.j2); cat "$f"; rm -r "${f%/*}"`: "{{ ctx.node.properties.port }}-{{ v }}",

		`cat "$(ctx download-resource-and-render conf/a.j2 'a b' '@{"template_variables": {"v": 2}}')"`: "80-2",
		`ctx -j download-resource conf/a.j2 '@{"target_path": "a\"b"}'`:                                 `"a\"b"`,

		"ctx download-resource ../x 2>&1 || :": "../x is outside the blueprint",
	} {
		f := newFixture("s.sh", source, value.Map{"process": map[string]any{"cwd": t.TempDir()}})
		if _, err := f.run(t.Context()); err != nil || f.printed() != want {
			t.Errorf("%s\nprints %q, %v; want %q", source, f.printed(), err, want)
		}
	}
}

func TestOutcomes(t *testing.T) {
	for source, want := range map[string]string{
		`ctx returns '@{"a": 1}' '@{}'`:    "{'a': 1} <nil>",
		`ctx returns '@{"a": 1}'`:          "{'a': 1} <nil>",
		"echo out; echo why >&2; exit 3":   "None s.sh exited with code 3: why",
		"ctx abort-operation no; exit 0":   "None fatal: no",
		"ctx retry-operation later @30":    "None retry after 30s: later",
		"ctx operation retry soon":         "None retry after 0s: soon",
		"ctx operation retry soon; exit 1": "None s.sh exited with code 1",
		"ctx returns 1; ctx returns 2":     "None fatal: ctx may only abort, retry or return once",

		"#!/no/such/shell\n": "None fatal: s.sh: its interpreter /no/such/shell is not installed",

		". ctx-sh; echo $(ctx node properties x); exit 0": "None s.sh exited with code 1: illegal path: x",
	} {
		result, err := newFixture("s.sh", source, nil).run(t.Context())
		if got := value.Text(result) + " " + kind(err); got != want {
			t.Errorf("%s\ngives %q; want %q", source, got, want)
		}
	}
}

func TestInputsAndFilesAsPeopleSaveThem(t *testing.T) {
	f := newFixture("my scripts/é 1.sh",
		"\ufeff#!/bin/sh -e\r\necho \"$a|$b|$c|$d|$e|$1|$2\"\r\nctx logger warn 'n=%s' 1 more\r\n", value.Map{
			"a": 1.0, "b": true, "c": nil, "d": []any{int64(1), "x"}, "e": "lost",
			"process": map[string]any{"env": map[string]any{"e": "won"}, "args": []any{"$HOME; x", int64(2)}},
		})
	_, err := f.run(t.Context())
	if want := `1.0|true|None|[1, "x"]|won|$HOME; x|2`; err != nil || f.printed() != want {
		t.Errorf("printed %q, %v; want %q", f.printed(), err, want)
	}
	if !slices.Contains(f.engine.Logs(), "WARN n=1 more") {
		t.Errorf("logs: %q", f.engine.Logs())
	}
}

func TestRelationship(t *testing.T) {
	f := newFixture("s.sh", `ctx source instance runtime-properties db "$(ctx target node id)"; ! ctx node id`, nil)
	f.Source, f.Target = f.Self, plugintest.NewInstance("db", nil)
	if _, err := f.run(t.Context()); err != nil || f.Source.Runtime["db"] != "db" {
		t.Errorf("got %v, %v", f.Source.Runtime, err)
	}
}

func TestScriptLocations(t *testing.T) {
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{"a.sh": {Data: []byte("ctx returns fetched")}}))
	defer server.Close()
	for location, want := range map[string]string{
		server.URL + "/a.sh": "fetched <nil>",
		server.URL + "/b.sh": "None fatal: script " + server.URL + "/b.sh: 404 Not Found",
		"./nothing.sh":       "None fatal: the blueprint has no file ./nothing.sh",
	} {
		f := newFixture("s.sh", "", nil)
		f.Inputs["script_path"] = location
		result, err := f.run(t.Context())
		if got := value.Text(result) + " " + kind(err); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestOutputIsBounded(t *testing.T) {
	f := newFixture("s.sh", "head -c 20000000 /dev/zero | tr '\\0' x; yes | head -n 100000; echo last >&2; exit 1", nil)
	_, err := f.run(t.Context())
	logs := f.engine.Logs()
	if len(logs) != 10_001 || len(strings.Join(logs, "")) > 200_000 || !strings.HasSuffix(err.Error(), ": last") {
		t.Errorf("%d lines, %v", len(logs), err)
	}
}

func await(t *testing.T, file string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(file); err == nil {
			return
		}
	}
	t.Errorf("%s never appeared", file)
}

func TestBackgroundProcessLivesOnAndMayPrint(t *testing.T) {
	dir := t.TempDir()
	f := newFixture("s.sh", "(until [ -e go ]; do sleep 0.01; done; yes | head -n 100000 && touch alive) & echo started",
		value.Map{"process": map[string]any{"cwd": dir}})
	if _, err := f.run(t.Context()); err != nil || f.printed() != "started" {
		t.Fatalf("printed %q, %v", f.printed(), err)
	}
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	await(t, filepath.Join(dir, "alive"))
}

func TestCancelEndsTheProcessGroup(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	f := newFixture("s.sh", "(trap 'touch termed; exit' TERM; touch ready; while :; do sleep 0.01; done) & wait",
		value.Map{"process": map[string]any{"cwd": dir}})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { await(t, filepath.Join(dir, "ready")); cancel() }()
	if _, err := f.run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	await(t, filepath.Join(dir, "termed"))
}

func BenchmarkEmptyScript(b *testing.B) {
	const source = "#!/bin/sh\n"
	b.Run("plugin", func(b *testing.B) {
		f := newFixture("s.sh", source, nil)
		for b.Loop() {
			if _, err := f.run(b.Context()); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("bare", func(b *testing.B) {
		file := filepath.Join(b.TempDir(), "s.sh")
		if err := os.WriteFile(file, []byte(source), 0o700); err != nil {
			b.Fatal(err)
		}
		for b.Loop() {
			if err := exec.Command(file).Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
