package tosca

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
	"github.com/cfy-go/cfy-go/plugins/internal/shell"
)

// guest is a machine that is reached by SSH.
type guest struct {
	call   *plugins.Call
	client *remote.Client
	target remote.Target
	sudo   bool
	// keeper removes the folder when its input ends, as it also does if the link dies.
	keeper *remote.Process
	dir    string
	// made holds the folders that are known to be there.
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
			g.dir, g.made = dir, map[string]bool{dir: true}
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

// lasting is in the user's home, and named after the instance's generation.
func (g *guest) lasting(ctx context.Context, _ string) (string, error) {
	const program = `set -- "$HOME"/.cfy-go/%s; umask 077; mkdir -p "$1" && printf '\n%%s' "$1"`
	said, err := g.ask(ctx, fmt.Sprintf(program, shell.Quote(g.call.Self.Mark)))
	return string(said[bytes.LastIndexByte(said, '\n')+1:]), err
}

func (g *guest) write(ctx context.Context, name string, content io.Reader) error {
	name = within(g.dir, name)
	if folder := path.Dir(name); !g.made[folder] {
		if _, err := g.ask(ctx, "mkdir -p "+shell.Quote(folder)); err != nil {
			return err
		}
		g.made[folder] = true
	}
	return g.client.Write(ctx, name, 0o700, content)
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
