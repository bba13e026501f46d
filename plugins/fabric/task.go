package fabric

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// maxCapture bounds each stream of a command whose output a task gets as text.
const maxCapture = 16 << 20

func runTask(ctx context.Context, j *job) (any, error) {
	file, name := runner.Text(j.call.Inputs["tasks_file"]), runner.Text(j.call.Inputs["task_name"])
	if file == "" || name == "" {
		return nil, plugins.Fatalf("run_task needs the inputs tasks_file and task_name")
	}
	content, err := runner.Fetch(ctx, j.call, file)
	if err != nil {
		return nil, err
	}
	return j.runPython(ctx, &runner.Script{Name: file, File: path.Base(file), Content: content, Function: "task:" + name})
}

func runModuleTask(ctx context.Context, j *job) (any, error) {
	mapping := runner.Text(j.call.Inputs["task_mapping"])
	if !strings.Contains(mapping, ".") {
		return nil, plugins.Fatalf("task_mapping must be module.function, not %q", mapping)
	}
	return j.runPython(ctx, &runner.Script{Name: mapping, File: "none", Function: "module_task:" + mapping})
}

// runPython runs a task on this machine, and its commands on the host. It
// connects first, as Python code cannot be made to wait.
func (j *job) runPython(ctx context.Context, script *runner.Script) (any, error) {
	if err := j.call.Confinement.Refuse("run Python tasks, which run on the manager"); err != nil {
		return nil, err
	}
	if err := j.connect(ctx); err != nil {
		return nil, err
	}
	t := &task{job: j, elsewhere: map[string]*remote.Client{}, relays: map[*remote.Client]*relay{}}
	defer func() {
		for _, relay := range t.relays {
			relay.end()
		}
		for _, client := range t.elsewhere {
			client.Close()
		}
	}()
	script.Python = true
	j.session.Methods = map[string]runner.Method{
		"ssh.run": t.on(t.runCommand), "ssh.put": t.on(t.put), "ssh.get": t.on(t.get),
		"ssh.settings": t.describe,
	}
	return j.session.RunHere(ctx, script)
}

type task struct {
	*job
	// elsewhere holds the connections that the task asked for by changing its settings.
	elsewhere map[string]*remote.Client
	// relays keep the folders that uploads pass through.
	relays map[*remote.Client]*relay
}

// describe returns what a task knows as Fabric's env.
func (t *task) describe(context.Context, value.Map) (any, error) {
	given, err := runner.Mapping(t.call.Inputs, "fabric_env")
	env := value.CloneMap(given)
	env["host"], env["port"], env["user"] = t.target.Host, int64(t.target.Port), t.target.User
	env["host_string"], env["warn_only"] = cmp.Or(runner.Text(given["host_string"]), t.target.Host), t.warnOnly
	return env, err
}

func (t *task) on(do func(context.Context, *remote.Client, value.Map) (any, error)) runner.Method {
	return func(ctx context.Context, args value.Map) (any, error) {
		env, changed := args["env"].(map[string]any)
		if !changed {
			return do(ctx, t.client, args)
		}
		key := value.SpacedJSON(env)
		if t.elsewhere[key] == nil {
			target, err := readTarget(t.call.Confinement, env, remote.Target{Host: t.target.Host})
			if err != nil {
				return nil, plugins.Fatal(err)
			}
			client, err := remote.Connect(ctx, t.call, target)
			if err != nil {
				return nil, err
			}
			t.elsewhere[key] = client
		}
		return do(ctx, t.elsewhere[key], args)
	}
}

func (t *task) runCommand(ctx context.Context, client *remote.Client, args value.Map) (any, error) {
	// The session's own streams belong to the Python process.
	output := t.session.Output.Fork()
	output.Stdout.Quiet = args["hide_stdout"] == true || t.hides("stdout", "out", "output", "both", "commands")
	output.Stderr.Quiet = args["hide_stderr"] == true || t.hides("stderr", "err", "output", "both")
	defer output.Flush()
	if shown := runner.Text(args["shown"]); shown != "" && !t.hides("running", "commands") {
		t.call.Engine.Log(slog.LevelInfo, "Running command: "+shown)
	}
	var stdout, stderr capture
	code, err := t.execute(ctx, client, remote.Command{
		Text:     runner.Text(args["command"]),
		Sudo:     args["sudo"] == true,
		SudoUser: runner.Text(args["user"]),
		Terminal: t.terminal,
		Stdout:   io.MultiWriter(&stdout, output.Stdout),
		Stderr:   io.MultiWriter(&stderr, output.Stderr),
	})
	return value.Map{"code": int64(code), "stdout": stdout.text.String(), "stderr": stderr.text.String()}, err
}

type capture struct{ text bytes.Buffer }

func (c *capture) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), maxCapture-c.text.Len())])
	return len(p), nil
}

// put uploads a file to a run's folder, from which the task moves it. The host removes that
// folder by itself, so nothing stays if the task or the link is cut off.
func (t *task) put(ctx context.Context, client *remote.Client, args value.Map) (any, error) {
	file, err := os.Open(runner.Text(args["local"]))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if t.relays[client] == nil {
		relay, err := startRelay(ctx, client, "", nil)
		if err != nil {
			return nil, err
		}
		t.relays[client] = relay
	}
	return t.relays[client].stage(ctx, file)
}

func (t *task) get(ctx context.Context, client *remote.Client, args value.Map) (any, error) {
	file, err := os.Create(runner.Text(args["local"]))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var stderr capture
	name := runner.Text(args["remote"])
	saved := &firstError{to: file}
	code, err := client.Run(ctx, remote.Command{
		Text: "cat -- " + shell.Quote(name), Sudo: args["sudo"] == true, Stdout: saved, Stderr: &stderr,
	})
	switch {
	case err != nil:
		return nil, err
	case code != 0:
		return nil, fmt.Errorf("downloading %s: %s", name, bytes.TrimSpace(stderr.text.Bytes()))
	case saved.err != nil:
		return nil, saved.err
	}
	return nil, file.Close()
}

// firstError remembers a failed write, which a command's output cannot report.
type firstError struct {
	to  io.Writer
	err error
}

func (f *firstError) Write(p []byte) (int, error) {
	if f.err == nil {
		_, f.err = f.to.Write(p)
	}
	return len(p), nil
}
