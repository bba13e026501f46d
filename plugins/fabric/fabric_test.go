package fabric_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/fabric/sshtest"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
)

type fixture struct {
	*plugins.Call
	server *sshtest.Server
	engine *plugintest.Engine
	files  fstest.MapFS
	env    map[string]any
}

func newFixture(t *testing.T, function string, inputs value.Map) fixture {
	t.Helper()
	f := fixture{server: sshtest.Start(t), engine: plugintest.NewEngine(), files: fstest.MapFS{}}
	f.engine.FS = f.files
	f.Call = f.engine.Call("fabric_plugin.tasks."+function,
		plugintest.NewInstance("app", value.Map{"port": int64(80)}), inputs)
	f.env = map[string]any{"host_string": f.server.Address(), "user": f.server.User, "key_filename": f.server.KeyFile}
	f.Inputs["fabric_env"] = f.env
	return f
}

func commands(t *testing.T, lines ...any) fixture {
	t.Helper()
	return newFixture(t, "run_commands", value.Map{"commands": lines})
}

func scripted(t *testing.T, name, source string, inputs value.Map) fixture {
	t.Helper()
	f := newFixture(t, "run_script", inputs)
	f.Inputs["script_path"] = name
	f.files[name] = &fstest.MapFile{Data: []byte(source)}
	return f
}

// once makes one invocation, which may end in a wait.
func (f fixture) once(ctx context.Context) (any, error) {
	return fabric.New().Operations[f.Function](ctx, f.Call)
}

func (f fixture) mustPrint(t *testing.T, want ...string) any {
	t.Helper()
	result, err := f.once(t.Context())
	if err != nil {
		t.Fatalf("%v\n%s", err, strings.Join(f.engine.Logs(), "\n"))
	}
	for _, line := range want {
		if !slices.Contains(f.engine.Logs(), "INFO <out> "+line) {
			t.Errorf("%q is not among %q", line, f.engine.Logs())
		}
	}
	return result
}

func (f fixture) await(t *testing.T, name string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(f.server.Home, name)); err == nil {
			return
		}
	}
	t.Errorf("%s never appeared", name)
}

func mustBe[T error](t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[T](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %T %v; want %T with %q", err, err, *new(T), text)
	}
}

func TestScript(t *testing.T) {
	t.Parallel()
	f := scripted(t, "my scripts/é.sh", "\ufeff#!/bin/sh -e\r\n"+`echo "$flag $text $1 $SUDO_USER ${PWD##*/}"
ctx instance runtime-properties token "a\\b 'c'
%s"
ctx instance runtime-properties token | wc -l | tr -d ' '
cksum <"$(ctx download-resource blob)" | cut -d' ' -f2
ctx returns "$(ctx node properties port)"`, value.Map{
		"flag": true, "text": "$HOME 'x'", "use_sudo": true, "process": map[string]any{"args": []any{"a b"}},
	})
	f.files["blob"] = &fstest.MapFile{Data: make([]byte, 3<<20)}
	f.env["sudo_password"] = f.server.Password
	if result := f.mustPrint(t, "True $HOME 'x' a b tester work", "1", "3145728"); result != "80" {
		t.Errorf("result %v", result)
	}
	if got := f.Self.Runtime["token"]; got != "a\\b 'c'\n%s" {
		t.Errorf("token %q", got)
	}
	sent := strings.Join(f.server.Commands(), "\n")
	if strings.Contains(sent, f.server.Password) || strings.Contains(sent, "'x'") {
		t.Errorf("a secret or an input is on a command line: %s", sent)
	}
	hidden := f.engine.Concealed()
	if !slices.Contains(hidden, f.server.Key) || !slices.Contains(hidden, f.server.Password) {
		t.Error("the credentials are not concealed")
	}
	if left, _ := filepath.Glob(f.server.Home + "/cloudify-ctx-*/run-*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestCommands(t *testing.T) {
	t.Parallel()
	f := commands(t, "echo $A; echo old >&2", "printf no-newline", "echo why >&2; exit 7", "touch never")
	f.env["shell_env"] = map[string]any{"A": "a b"}
	f.Inputs["non_recoverable_error_exit_codes"] = []any{int64(7)}
	_, err := f.once(t.Context())
	mustBe[*plugins.FatalError](t, err, "exited with code 7: why")
	if _, err := os.Stat(f.server.Home + "/never"); err == nil {
		t.Error("a command ran after the failure")
	}
	f.env["warn_only"] = true
	f.mustPrint(t, "a b", "no-newline")
	f.await(t, "never")
}

func TestCredentials(t *testing.T) {
	t.Parallel()
	rsaKey, _ := rsa.GenerateKey(rand.Reader, 2048)
	ecKey, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	sec1, _ := x509.MarshalECPrivateKey(ecKey)
	pkcs8, _ := x509.MarshalPKCS8PrivateKey(rsaKey)
	locked, _ := ssh.MarshalPrivateKeyWithPassphrase(ecKey, "", []byte("phrase"))
	text := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	f := commands(t, "echo in")
	for _, key := range []any{rsaKey, ecKey} {
		signer, _ := ssh.NewSignerFromKey(key)
		f.server.Authorize(signer.PublicKey())
	}
	gateway := sshtest.Start(t)
	for _, credentials := range []map[string]any{
		{"key": "\ufeff" + strings.ReplaceAll(text("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(rsaKey)), "\n", "\r\n")},
		{"key": text("PRIVATE KEY", pkcs8)},
		{"connect_kwargs": map[string]any{"pkey": text("EC PRIVATE KEY", sec1)}},
		{"connect_kwargs": map[string]any{"pkey": string(pem.EncodeToMemory(locked)), "passphrase": "phrase"}},
		{"password": f.server.Password},
		{"key": f.server.Key, "gateway": map[string]any{"host": gateway.Address(), "password": gateway.Password}},
	} {
		clear(f.env)
		maps.Copy(f.env, credentials)
		f.env["host"], f.env["port"] = f.server.User+"@"+f.server.Host, int64(f.server.Port)
		f.mustPrint(t, "in")
	}
	if len(f.Self.Private) != 2 {
		t.Errorf("pinned %v; want the host and the gateway", f.Self.Private)
	}
}

func TestLoginFailures(t *testing.T) {
	t.Parallel()
	f := commands(t, "true")
	f.mustPrint(t)

	f.env["user"] = "stranger"
	_, err := f.once(t.Context())
	mustBe[*plugins.WaitError](t, err, "to accept the key")
	for key := range f.Memo {
		f.Memo[key] = time.Now().Add(-time.Hour).Unix()
	}
	_, err = f.once(t.Context())
	mustBe[*plugins.FatalError](t, err, "refused the key for user stranger")

	f.server.ReplaceHostKey()
	_, err = f.once(t.Context())
	mustBe[*plugins.FatalError](t, err, "at first contact")

	booting, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer booting.Close()
	f.env["host_string"], f.env["timeout"] = booting.Addr().String(), 0.01
	_, err = f.once(t.Context())
	mustBe[*plugins.WaitError](t, err, "SSH on 127.0.0.1")

	delete(f.env, "key_filename")
	_, err = f.once(t.Context())
	mustBe[*plugins.FatalError](t, err, "neither a key nor a password")
}

const untilEnded = `cd; (trap 'touch ended; exit' TERM; touch ready; while :; do sleep 0.01; done) & wait`

func TestALinkThatDies(t *testing.T) {
	t.Parallel()
	for _, cut := range []func(*sshtest.Server){(*sshtest.Server).Drop, (*sshtest.Server).Freeze} {
		f := scripted(t, "s.sh", untilEnded, nil)
		f.env["keepalive"] = 0.5
		go func() { f.await(t, "ready"); cut(f.server) }()
		if _, err := f.once(t.Context()); !errors.Is(err, remote.ErrOutcomeUnknown) {
			t.Errorf("got %v", err)
		}
		f.await(t, "ended")
	}
}

func TestCancelReachesOtherProcessGroups(t *testing.T) {
	t.Parallel()
	f := scripted(t, "s.sh",
		`cd; timeout 600 sh -c "trap 'touch ended; exit' TERM; touch ready; sleep 600 & wait"; :`, nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { f.await(t, "ready"); cancel() }()
	if _, err := f.once(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.await(t, "ended")
}

func TestFoldersOfDeadRunsAreCleared(t *testing.T) {
	t.Parallel()
	base := t.TempDir()
	inputs := value.Map{"process": map[string]any{"base_dir": base}}
	plant := `cd ..; true & wait; mkdir "run-$(uname -n)-$!.dead" "run-$(uname -n)-` + strconv.Itoa(os.Getpid()) +
		`.live" "run-elsewhere-$!.shared"; echo planted`
	scripted(t, "s.sh", plant, value.CloneMap(inputs)).mustPrint(t, "planted")
	scripted(t, "s.sh", `echo $(ls .. | grep -o 'dead$\|live$\|shared$' | sort)`, inputs).mustPrint(t, "live shared")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	f := scripted(t, "s.sh", untilEnded, nil)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { f.await(t, "ready"); cancel() }()
	if _, err := f.once(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.await(t, "ended")
}

func TestBackgroundProcessLivesOnAndMayPrint(t *testing.T) {
	t.Parallel()
	f := scripted(t, "s.sh",
		"cd; (until [ -e go ]; do sleep 0.01; done; yes | head -n 500000 && touch alive) & echo started", nil)
	f.mustPrint(t, "started")
	if err := os.WriteFile(f.server.Home+"/go", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	f.await(t, "alive")
}
