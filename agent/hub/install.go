package hub

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/cfy-go/cfy-go/agent/internal/service"
	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
)

// install puts an agent on a host that the manager can enter.
func (pr provisioner) install(ctx context.Context, call *plugins.Call, s settings) error {
	if call.Memo[installedMemo] == true {
		return nil
	}
	if _, err := pr.check(ctx, hostOf(call), s); err != nil {
		return err
	}
	if err := s.checkPlace(call.Confinement); err != nil {
		return err
	}
	install := pr.installOverSSH
	if s.method == byHub {
		install = pr.installHere
	}
	printed, err := install(ctx, call, s)
	if err != nil {
		return err
	}
	_, err = pr.registry.change(ctx, hostOf(call).id(), false, func(r *record) error {
		r.Folder = printed[strings.LastIndexByte(printed, '\n')+1:]
		return nil
	})
	call.Memo[installedMemo] = err == nil
	return err
}

func (pr provisioner) installHere(ctx context.Context, call *plugins.Call, s settings) (string, error) {
	binary, err := findBinary(pr.config.Dir, runtime.GOOS, runtime.GOARCH)
	if err != nil {
		return "", plugins.Fatal(err)
	}
	r, err := pr.enrol(ctx, call, call.Self, s)
	if err != nil {
		return "", err
	}
	r.Setup.User = ""
	r.Setup.Service = cmp.Or(r.Setup.Service, wire.Detach)
	r.Setup.BaseDir = cmp.Or(r.Setup.BaseDir, pr.config.Dir)
	cmd := exec.CommandContext(ctx, binary, "install")
	cmd.Args[0], cmd.Stdin = "cfy-agent", bytes.NewReader(pr.endpoints.instructions(ctx, r))
	printed, err := cmd.CombinedOutput()
	if err != nil {
		return "", plugins.Fatalf("installing the agent on this machine: %s",
			cmp.Or(string(bytes.TrimSpace(printed)), err.Error()))
	}
	return string(bytes.TrimSpace(printed)), nil
}

// shell is a login on a host.
type shell struct {
	*remote.Client
	system, cpu   string
	root, systemd bool
}

func logIn(ctx context.Context, call *plugins.Call, s settings) (*shell, error) {
	target, err := s.login(call.Confinement)
	if err != nil {
		return nil, plugins.Fatalf("agent_config: %w", err)
	}
	client, err := remote.Connect(ctx, call, target)
	if err != nil {
		return nil, err
	}
	sh := &shell{Client: client}
	printed, err := sh.run(ctx, `[ -d /run/systemd/system ]; echo cfy-host $? $(id -u) $(uname -sm)`, false)
	var lacksSystemd, user int
	_, facts, _ := strings.Cut(printed, "cfy-host")
	if err == nil {
		_, err = fmt.Sscan(strings.ToLower(facts), &lacksSystemd, &user, &sh.system, &sh.cpu)
	}
	if err != nil {
		client.Close()
		return nil, fmt.Errorf("looking at the host: %w", err)
	}
	sh.root, sh.systemd = user == 0, lacksSystemd == 0
	return sh, nil
}

// run gives a fatal error, with the command's last words, for an exit code.
func (sh *shell) run(ctx context.Context, command string, asRoot bool) (string, error) {
	var out, complaint tail
	code, err := sh.Run(ctx, remote.Command{Text: command, Sudo: asRoot && !sh.root, Stdout: &out, Stderr: &complaint})
	if err == nil && code != 0 {
		err = plugins.Fatalf("%s (exit code %d)", complaint.String(), code)
	}
	return out.String(), err
}

type tail struct{ kept []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(len(t.kept)-maxGateBody, 0):]
	return len(p), nil
}

func (t *tail) String() string { return string(bytes.TrimSpace(t.kept)) }

func (sh *shell) needsRoot(setup wire.Setup) bool {
	return setup.Service == wire.Systemd || setup.Service == "" && sh.systemd
}

// installOverSSH uploads the agent, so the host needs no curl.
func (pr provisioner) installOverSSH(ctx context.Context, call *plugins.Call, s settings) (printed string, err error) {
	sh, err := logIn(ctx, call, s)
	if err != nil {
		return "", err
	}
	defer sh.Close()
	name, err := findBinary(pr.config.Dir, sh.system, sh.cpu)
	if err != nil {
		return "", plugins.Fatal(err)
	}
	binary, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer binary.Close()
	r, err := pr.enrol(ctx, call, call.Self, s)
	if err != nil {
		return "", err
	}
	asRoot := sh.needsRoot(r.Setup)
	if !asRoot {
		r.Setup.User = "" // it is the one who has logged in
	}
	if _, err := sh.run(ctx, "true", asRoot); err != nil {
		return "", fmt.Errorf("user %s needs sudo to install the agent as a service: %w; "+
			"with agent_config.process_management {name: detach} it needs none", r.Setup.User, err)
	}
	dir := ".cfy-agent-" + rand.Text() // in the home folder, as /tmp may forbid programs
	defer func() { _, _ = sh.run(ctx, "rm -rf "+dir, false) }()
	if _, err = sh.run(ctx, "mkdir -m 700 "+dir, false); err == nil {
		err = sh.Write(ctx, dir+"/setup", 0o600, bytes.NewReader(pr.endpoints.instructions(ctx, r)))
	}
	if err == nil {
		err = sh.Write(ctx, dir+"/cfy-agent", 0o700, binary)
	}
	if err == nil {
		printed, err = sh.run(ctx, fmt.Sprintf("%s/cfy-agent install <%[1]s/setup", dir), asRoot)
	}
	if err != nil {
		return "", fmt.Errorf("installing the agent on %s: %w", s.ip, err)
	}
	return printed, nil
}

// remove revokes the agent even if its host is gone.
func (pr provisioner) remove(ctx context.Context, call *plugins.Call) error {
	r, err := pr.registry.load(ctx, hostOf(call).id())
	if err != nil {
		return err
	}
	if r != nil && r.Secret != "" {
		if err := pr.retire(ctx, call, r); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			call.Engine.Log(slog.LevelWarn,
				fmt.Sprintf("the agent is revoked, but could not be removed from %s: %v", r.Instance, err))
		}
	}
	delete(call.Self.Runtime, "cloudify_agent")
	delete(call.Self.Runtime, "agent_status")
	delete(call.Self.Private, formerKey)
	if r == nil {
		return nil
	}
	return pr.revoke(ctx, r.Host)
}

func (pr provisioner) retire(ctx context.Context, call *plugins.Call, r *record) error {
	if r.Method == byHub && r.Folder != "" {
		if err := call.Confinement.Refuse("remove a local agent"); err != nil {
			return err
		}
		if err := service.Folder(r.Folder).Remove(); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	_, p, err := pr.reach(ctx, r.Host)
	if err == nil {
		_, err = pr.messenger.insist(ctx, p, wire.Request{Command: wire.Retire}, min(briefPatience, pr.config.SilenceLimit))
	}
	if err == nil || r.Method != bySSH || r.Folder == "" {
		return err
	}
	sh, err := logIn(ctx, call, readSettings(call.Self, call.Inputs))
	if wait, unreachable := errors.AsType[*plugins.WaitError](err); unreachable {
		return fmt.Errorf("it is silent, and so is %s", wait.For)
	} else if err != nil {
		return err
	}
	defer sh.Close()
	_, err = sh.run(ctx, remote.Quote(service.Folder(r.Folder).Binary(), "remove", r.Folder), sh.needsRoot(r.Setup))
	return err
}
