package cfygo

import (
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"cfy-go": func() { Main(notePlugin()) }, "cfy-agent": func() { Main() }, "nats-server": natsServer,
	})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script", startFakes) }

type command = func(ts *testscript.TestScript, negated bool, args []string)

// runScripts runs a folder of scripts, or one. It gives each its own home and data folder, $DATA, and the
// example blueprints as $BLUEPRINTS.
func runScripts(t *testing.T, dir string, setup func(*testing.T, *testscript.Env)) {
	blueprints, err := filepath.Abs("../../blueprints")
	if err != nil {
		t.Fatal(err)
	}
	goCaches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	if filepath.Ext(dir) == ".txtar" {
		dir, files = "", []string{dir}
	}
	testscript.Run(t, testscript.Params{
		Dir: dir, Files: files, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Setenv("DATA", filepath.Join(home, ".local", "share", "cfy-go"))
			env.Setenv("BLUEPRINTS", blueprints)
			builds, modules, _ := strings.Cut(strings.TrimSpace(string(goCaches)), "\n")
			env.Setenv("GOCACHE", builds)
			env.Setenv("GOMODCACHE", modules)
			env.Setenv("CGO_ENABLED", "0")
			env.Values["servers"] = &clusterServers{t: t, processes: map[string]*exec.Cmd{}}
			setup(t, env)
			return os.Mkdir(home, 0o700)
		},
		Condition: func(name string) (bool, error) {
			if name == "server-images" && !strings.HasPrefix(t.Name(), "TestCloud") {
				return true, nil // the fake makes them
			}
			variable, known := map[string]string{
				"showcase": "CFY_GO_TEST_SHOWCASE", "cluster": "KUBECONFIG", "server-images": "CFY_GO_TEST_SERVER_IMAGES",
			}[name]
			if !known {
				return false, errors.New("unknown condition")
			}
			return os.Getenv(variable) != "", nil
		},
		Cmds: map[string]command{
			"api":                  api,
			"holdings":             holdings,
			"object":               object,
			"inventory":            inventory,
			"heat":                 heatStack,
			"delete-orphans-by-id": deleteOrphansByID,
			"uninstall-at-end":     uninstallAtEnd,
			"postgres":             postgresServer,
			"brokers":              brokers,
			"manager":              clusterManager,
			"installs":             installs,
			"tally":                tally,
			"cloudify":             cloudify,
			"await":                await,
			"capture":              capture,
			"exits":                exits,
			"request":              request,
			"poll":                 poll,
			"sweep-api":            sweepAPI,
			"sweep-snapshot":       sweepSnapshot,
			"kill-at-random":       killAtRandom,
			"with-kills":           withKills,
			"while-visiting":       whileVisiting,
			"stack-facts":          stackFacts,
			"install-with-kills":   installWithKills,
			"concurrent-writers":   concurrentWriters,

			"cloud":       fakeCloud,
			"moto":        moto,
			"old-heat":    oldHeat,
			"sshd":        sshd,
			"owned":       owned,
			"server":      server,
			"cluster":     cluster,
			"serve-files": serveFiles,
			"make-wagon":  makeWagon,
		},
	})
}

// await REGEXP COMMAND... repeats a command until its output matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		cmd := exec.Command("sh", append([]string{"-c", `exec "$@"`, "sh"}, args[1:]...)...)
		cmd.Dir = ts.MkAbs(".")
		for _, name := range []string{"PATH", "HOME", "CFY_GO_URL", "CFY_GO_TOKEN"} {
			cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
		}
		if out, _ := cmd.Output(); pattern.Match(out) {
			_, err := ts.Stdout().Write(out)
			ts.Check(err)
			return
		}
	}
	ts.Fatalf("no output matched %q", args[0])
}

// poll REGEXP URL reads a URL until the reply matches, and prints that.
func poll(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		reply, err := (&http.Client{Timeout: time.Minute}).Get(args[1])
		ts.Check(err)
		body, err := io.ReadAll(reply.Body)
		ts.Check(errors.Join(err, reply.Body.Close()))
		if pattern.Match(body) {
			_, err = ts.Stdout().Write(body)
			ts.Check(err)
			return
		}
	}
	ts.Fatalf("no reply matched %q", args[0])
}

// capture NAME REGEXP [FILE] sets a variable to the first group of a match in FILE or stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(append(args, "stdout")[2])
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(text)
	if match == nil {
		ts.Fatalf("no match for %q", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// exits CODE COMMAND... runs a command that must fail with this code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit code %s, got %v", args[0], err)
	}
}

// request STATUS METHOD URL [BODY] sends $TOKEN along, and prints the reply.
func request(ts *testscript.TestScript, _ bool, args []string) {
	r, err := http.NewRequest(args[1], args[2], strings.NewReader(append(args, "")[3]))
	ts.Check(err)
	r.Header.Set("Authentication-Token", ts.Getenv("TOKEN"))
	r.Header.Set("Content-Type", "application/json")
	reply, err := (&http.Client{Timeout: time.Minute}).Do(r)
	ts.Check(err)
	defer reply.Body.Close()
	_, err = io.Copy(ts.Stdout(), reply.Body)
	ts.Check(err)
	if strconv.Itoa(reply.StatusCode) != args[0] {
		ts.Fatalf("want status %s, got %s", args[0], reply.Status)
	}
}
