package tosca

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// host is a machine with a private folder for one run.
type host interface {
	// folder is the absolute path of that folder.
	folder() string
	// write makes a file in the folder, and the folders that lead to it.
	write(ctx context.Context, name string, content io.Reader) error
	// read returns a file of the folder.
	read(ctx context.Context, name string) ([]byte, error)
	// execute runs shell text, which must hold no secret, and logs what that prints. An exit code is a fatal error.
	execute(ctx context.Context, name, text string) error
	close()
}

// maxOutputs bounds the file in which a script leaves its outputs.
const maxOutputs = 8 << 20

// onHost gives use the host that access leads to. What is taken down is passed over if its server is gone. own tells
// that this is the instance's host.
func (j *job) onHost(ctx context.Context, what string, access cloud.Object, own bool, use func(host) error) error {
	if own && j.tearing && j.private[leftKey] != nil {
		j.call.Engine.Log(slog.LevelInfo, what+" is left out, as its host is going")
		return nil
	}
	h, err := j.open(ctx, access)
	if j.tearing && j.isLost(err) {
		if access["sudo"] == nil { // an existing host, on which the software would stay
			return plugins.Fatalf("%s cannot be run: %s", what, err.Error())
		}
		j.warn("%s is left out, as its server cannot be reached: %v", what, err)
		if own {
			j.private[leftKey] = true
		}
		return nil
	} else if err != nil {
		return err
	}
	defer h.close()
	return use(h)
}

// isLost tells that a host has not answered for as long as something that goes may wait.
func (j *job) isLost(err error) bool {
	const silentSince = "silent since"
	if _, waits := errors.AsType[*plugins.WaitError](err); !waits {
		delete(j.call.Memo, silentSince)
		return errors.Is(err, remote.ErrOtherMachine)
	}
	patience := time.Minute
	if j.call.Workflow == "heal" || j.private[createdKey] == nil {
		patience = 5 * time.Second
	}
	since, noted := j.call.Memo[silentSince].(int64)
	if !noted {
		j.call.Memo[silentSince] = time.Now().Unix()
	}
	return noted && time.Since(time.Unix(since, 0)) > patience
}

func (j *job) open(ctx context.Context, access cloud.Object) (host, error) {
	address := cmp.Or(value.Strings(access["addresses"])...)
	if access == nil || address == "localhost" {
		return openManager(j.call)
	}
	if address == "" || access.Text("user") == "" {
		return nil, plugins.Fatalf("the host of %s needs an address, and the input ssh_user", j.call.Self.Node)
	}
	target := remote.Target{Host: address, Port: 22, User: access.Text("user"), Machine: access.Text("machine")}
	if name, port, err := net.SplitHostPort(address); err == nil {
		target.Host = name
		if target.Port, err = strconv.Atoi(port); err != nil {
			return nil, plugins.Fatalf("%q is not a host's address", address)
		}
	}
	key, err := remote.ReadKey(j.call.Confinement, access.Text("key"))
	if err != nil {
		return nil, plugins.Fatalf("the input ssh_private_key: %w", err)
	}
	target.Keys = []string{key}
	client, err := remote.Connect(ctx, j.call, target)
	if err != nil {
		return nil, err
	}
	g := &guest{call: j.call, client: client, target: target, sudo: access.Flag("sudo") && target.User != "root"}
	if err := g.makeFolder(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return g, nil
}

// final makes a script's failure fatal: TOSCA has no retries, and its scripts are not written for them.
func final(err error) error {
	if _, exited := errors.AsType[*runner.ExitError](err); exited {
		return plugins.Fatal(err)
	}
	return err
}

// manager is this machine.
type manager struct {
	call *plugins.Call
	run  *runfolder.Folder
}

const runHere = "run scripts on the manager's machine"

func openManager(call *plugins.Call) (host, error) {
	if err := call.Confinement.Refuse(runHere); err != nil {
		return nil, err
	}
	run, err := runfolder.New(runner.Base())
	return manager{call, run}, err
}

func (m manager) folder() string { return m.run.Path }

func (m manager) close() { m.run.Remove() }

func (m manager) write(_ context.Context, name string, content io.Reader) error {
	name = path.Join(m.folder(), name)
	if err := os.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

func (m manager) read(_ context.Context, name string) ([]byte, error) {
	file, err := os.Open(path.Join(m.folder(), name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxOutputs+1))
}

func (m manager) execute(ctx context.Context, name, text string) error {
	_, err := runner.NewSession(m.call).RunHere(ctx, &runner.Script{Name: name, File: "launch", Content: []byte(text)})
	return final(err)
}

// guest is a machine that is reached by SSH.
type guest struct {
	call   *plugins.Call
	client *remote.Client
	target remote.Target
	sudo   bool
	// keeper removes the folder when its input ends, as it also does if the link dies.
	keeper *remote.Process
	dir    string
	// made holds the folders within dir.
	made map[string]bool
}

// keeperProgram takes what goes before a command that is to run as the scripts do.
const keeperProgram = `run=$(mktemp -d "${TMPDIR:-/tmp}/cfy-run-XXXXXXXX") || exit
trap 'cd /; %s rm -rf "$run"' EXIT
trap exit HUP PIPE TERM
printf '\ncfy-ready %%s\n' "$run"
read -r _
`

func (g *guest) makeFolder(ctx context.Context) (err error) {
	prefix := ""
	if g.sudo {
		prefix = "sudo -n"
	}
	if g.keeper, err = g.client.Start(fmt.Sprintf(keeperProgram, prefix)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, g.keeper.Close)()
	const longestGreeting = 1 << 20
	last := ""
	for lines := bufio.NewScanner(io.LimitReader(g.keeper.Stdout, longestGreeting)); lines.Scan(); {
		last = cmp.Or(strings.TrimSpace(lines.Text()), last)
		if dir, ready := strings.CutPrefix(last, "cfy-ready "); ready {
			g.dir, g.made = dir, map[string]bool{".": true}
			return nil
		}
	}
	complaint, _ := io.ReadAll(io.LimitReader(g.keeper.Stderr, 2000))
	return fmt.Errorf("preparing a folder on %s: %s", g.target, cmp.Or(strings.TrimSpace(string(complaint)), last))
}

func (g *guest) folder() string { return g.dir }

func (g *guest) close() {
	g.keeper.Stdin.Close()
	_, _ = io.Copy(io.Discard, g.keeper.Stdout) // which ends when the folder has gone
	g.client.Close()
}

func (g *guest) write(ctx context.Context, name string, content io.Reader) error {
	if folder := path.Dir(name); !g.made[folder] {
		if _, err := g.ask(ctx, "mkdir -p "+shell.Quote(path.Join(g.dir, folder))); err != nil {
			return err
		}
		g.made[folder] = true
	}
	return g.client.Write(ctx, path.Join(g.dir, name), 0o700, content)
}

func (g *guest) read(ctx context.Context, name string) ([]byte, error) {
	return g.ask(ctx, fmt.Sprintf("head -c %d %s", maxOutputs+1, shell.Quote(path.Join(g.dir, name))))
}

// ask returns what a command of our own prints.
func (g *guest) ask(ctx context.Context, text string) ([]byte, error) {
	stdout, stderr := &bounded{room: maxOutputs + 1}, &bounded{room: 2000}
	code, err := g.client.Run(ctx, remote.Command{Text: text, Stdout: stdout, Stderr: stderr})
	if err == nil && code != 0 {
		err = fmt.Errorf("on %s: %s", g.target, bytes.TrimSpace(stderr.kept))
	}
	return stdout.kept, err
}

// bounded keeps the beginning of what is written to it.
type bounded struct {
	kept []byte
	room int
}

func (b *bounded) Write(p []byte) (int, error) {
	b.kept = append(b.kept, p[:min(len(p), b.room-len(b.kept))]...)
	return len(p), nil
}

func (g *guest) execute(ctx context.Context, name, text string) error {
	session := runner.NewSession(g.call)
	code, err := g.client.Run(ctx, remote.Command{
		Text: text, Sudo: g.sudo, Stdout: session.Output.Stdout, Stderr: session.Output.Stderr,
	})
	if err != nil {
		session.Output.Flush()
		return fmt.Errorf("%s: %w", name, err)
	}
	_, err = session.Outcome(name, code)
	return final(err)
}
