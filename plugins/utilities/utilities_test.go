package utilities_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
	"github.com/cfy-go/cfy-go/plugins/utilities"
)

const (
	createKey = "cloudify_ssh_key.operations.create"
	deleteKey = "cloudify_ssh_key.operations.delete"
)

// run returns "" for success, else the error and whether it is final.
func run(t *testing.T, engine *plugintest.Engine, function string, self *plugins.Instance, inputs value.Map) string {
	_, err := plugintest.Run(t.Context(), utilities.New(), engine.Call(function, self, inputs))
	if _, fatal := errors.AsType[*plugins.FatalError](err); fatal {
		return "fatal: " + err.Error()
	} else if err != nil {
		return "retry: " + err.Error()
	}
	return ""
}

func keyNode(config map[string]any) *plugins.Instance {
	config["key_name"], config["bits"] = "k", int64(1024)
	return plugintest.NewInstance("key", value.Map{"use_secret_store": true, "resource_config": config})
}

func TestKeySurvivesACrashAtEachCheckpoint(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for crashAt := 1; crashAt <= 4; crashAt++ {
		engine, left := plugintest.NewEngine(), crashAt
		engine.OnCheckpoint = func() error {
			left--
			if left == 0 {
				return io.ErrClosedPipe
			}
			return nil
		}
		self := keyNode(map[string]any{"private_key_path": "~/my keys/k", "public_key_path": "~/my keys/k.pub"})
		run(t, engine, createKey, self, nil)
		if failure := run(t, engine, createKey, self, nil); failure != "" {
			t.Fatal(failure)
		}
		file, _ := os.ReadFile(home + "/my keys/k")
		signer, err := ssh.ParsePrivateKey(file)
		if err != nil || string(file) != engine.Store["k_private"] || !slices.Contains(engine.Concealed(), string(file)) {
			t.Fatalf("the file and the secret differ, or are not concealed: %v", err)
		}
		public := string(ssh.MarshalAuthorizedKey(signer.PublicKey()))
		if public != engine.Store["k_public"]+"\n" || self.Runtime["public_key_export"] != engine.Store["k_public"] {
			t.Error("the halves do not match")
		}
		failure := run(t, engine, deleteKey, self, nil)
		if files, _ := filepath.Glob(home + "/*/*"); failure != "" || len(files)+len(engine.Store)+len(self.Runtime) > 0 {
			t.Errorf("left %v %v %v: %s", files, engine.Store, self.Runtime, failure)
		}
	}
}

func TestKeyLeavesWhatIsNotItsOwn(t *testing.T) {
	home, engine := t.TempDir(), plugintest.NewEngine()
	t.Setenv("HOME", home)
	mine := home + "/.ssh/id_rsa.pub"
	if err := errors.Join(os.Mkdir(home+"/.ssh", 0o700), os.WriteFile(mine, []byte("mine"), 0o600)); err != nil {
		t.Fatal(err)
	}
	engine.Store["k_private"], engine.Store["k_public"] = "private", "public"
	for want, config := range map[string]map[string]any{
		"a key file is never overwritten": {"private_key_path": mine},
		"k_private exists already":        {},
		"":                                {"use_secrets_if_exist": true, "public_key_path": "~/.ssh/id_rsa.pub"},
	} {
		self := keyNode(config)
		got := run(t, engine, createKey, self, nil)
		if !strings.Contains(got, want) || want == "" && self.Runtime["public_key_export"] != "public" {
			t.Errorf("got %q; want %q", got, want)
		}
		run(t, engine, deleteKey, self, nil)
		if file, _ := os.ReadFile(mine); string(file) != "mine" || len(engine.Store) != 2 {
			t.Fatalf("with %v the file is %q and the secrets are %v", config, file, engine.Store)
		}
	}
}

func TestWriterAndReader(t *testing.T) {
	engine := plugintest.NewEngine()
	engine.Store["old__lab"] = "theirs"
	writer := plugintest.NewInstance("w", value.Map{
		"variant": "lab", "entries": map[string]any{"db": map[string]any{"password": "pw"}, "old": int64(1)},
	})
	got := run(t, engine, "cloudify_secrets.tasks.create", writer, nil)
	if !strings.HasPrefix(got, "fatal: the secret old__lab exists") || len(engine.Store) != 1 {
		t.Errorf("got %q and %v", got, engine.Store)
	}
	reader := plugintest.NewInstance("r", value.Map{"variant": "lab", "keys": []any{"db"}})
	failure := run(t, engine, "cloudify_secrets.tasks.create", writer, value.Map{"update_if_exists": true}) +
		run(t, engine, "cloudify_secrets.tasks.read", reader, nil) +
		run(t, engine, "cloudify_secrets.tasks.delete", writer, nil)
	got = value.Text(reader.Runtime["data"])
	if failure != "" || got != "{'db': {'key': 'db__lab', 'value': {'password': 'pw'}}}" ||
		!slices.Contains(engine.Concealed(), "pw") {
		t.Errorf("read %s: %s", got, failure)
	}
	if fmt.Sprint(engine.Store) != "map[old__lab:1]" {
		t.Errorf("left %v", engine.Store)
	}
}

func TestRequests(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/list":
			w.Header().Set("X-Token", "t")
			fmt.Fprint(w, `{"state": "busy", "items": [{"id": 1}, {"id": 2}]}`)
		case "/xml":
			w.Header().Set("Content-Type", "text/xml")
			fmt.Fprint(w, `<a n="1"><b>x</b><b>y</b></a>`)
		case "/large":
			fmt.Fprintf(w, `{"text": "%s"}`, strings.Repeat("x", 23<<20))
		case "/parts":
			fmt.Fprint(w, "[", strings.Repeat("0,", 3_000_000), "0]")
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			fmt.Fprint(w, r.Method, " ", r.URL.RawQuery, " ", string(body))
		default:
			http.Error(w, "nothing", http.StatusNotFound)
		}
	}))
	defer server.Close()
	_, port, _ := strings.Cut(server.Listener.Addr().String(), ":")
	for calls, want := range map[string]string{
		`{path: /list, response_translation: {items: [{id: [a, b]}]},
		  header_translation: {x-token: [t]}}`: "{'a': {'b': 1}, 't': 't'}",
		`{path: /list,
		  response_translation: [[[items, [id]], [all, [n]]], [[state], [s]]]}`: "{'all': [{'n': 1}, {'n': 2}], 's': 'busy'}",
		`{path: /xml, translation_format: v3,
		  response_translation: {n: [a, "@n"], b: [a, b, -1]}}`: "{'b': 'y', 'n': '1'}",
		`{path: /list, response_translation: {state: [s]}},
		 {path: /echo, method: post, params: {q: "a&{{s}}"},
		  payload: ["{{word}}", "{% if s %}7{% endif %}"],
		  response_format: text}`: `{'s': 'busy', 'text': 'POST q=a%26busy ["x\\", \\"y", 7]'}`,
		`{path: /list, response_expectation: [state, done]}`: `retry: .* does not match`,

		`{path: /list, nonrecoverable_response: [[state, "b."]]}`: `fatal: .* matches nonrecoverable_response`,

		`{path: /large, translation_format: v3, response_translation: {a: [], b: [], c: []}}`: "fatal: .* limit of 64 MiB",

		`{path: /parts}`: "fatal: .* tags and commas",
		`{path: /none}`:  "fatal: .* 404 Not Found: nothing",
		`{path: /none, recoverable_codes: [404]}`:                      "retry: .* 404",
		`{path: /none, successful_codes: [404], response_format: raw}`: "{}",
	} {
		engine := plugintest.NewEngine()
		engine.FS = fstest.MapFS{"t.yaml": {Data: []byte("rest_calls: [" + strings.ReplaceAll(calls, "\t", " ") + "]")}}
		self := plugintest.NewInstance("api", value.Map{"hosts": []any{"127.0.0.1"}, "port": port})
		got := run(t, engine, "cloudify_rest.tasks.execute", self, value.Map{
			"template_file": "t.yaml", "params": map[string]any{"word": `x", "y`},
		})
		if got == "" {
			got = value.Text(self.Runtime["result_properties"])
		}
		if start, rest, _ := strings.Cut(want, " .* "); !strings.HasPrefix(got, start) || !strings.Contains(got, rest) {
			t.Errorf("%s\ngives %s; want %s", calls, got, want)
		}
	}
}
