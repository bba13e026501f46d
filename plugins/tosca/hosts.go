package tosca

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"path"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

// host is a machine with a private folder for one run.
type host interface {
	// folder is the absolute path of that folder.
	folder() string
	// lasting returns a private folder that outlasts the run: the one at a known path, or else a new one.
	lasting(ctx context.Context, known string) (string, error)
	// write makes a file, and the folders that lead to it. A path that is not absolute begins in the run's folder.
	write(ctx context.Context, name string, content io.Reader) error
	// read returns a file of the folder.
	read(ctx context.Context, name string) ([]byte, error)
	// execute runs shell text, which must hold no secret, and logs what that prints. An exit code is a fatal error.
	execute(ctx context.Context, name, text string) error
	close()
}

// maxOutputs bounds the file in which a script leaves its outputs.
const maxOutputs = 8 << 20

// hostKey is the private property that tells how the instance's host was last reached.
const hostKey = "tosca.host"

func isReachable(access cloud.Object) bool { return access == nil || len(access.List("addresses")) > 0 }

// ownHost says how to reach the instance's host, also after an update that has left nothing more to run there.
func (j *job) ownHost() cloud.Object {
	access := j.properties.Object(hostProperty)
	if !isReachable(access) && j.private[hostKey] != nil {
		return j.private.Object(hostKey)
	}
	return access
}

// onHost gives use the host that access leads to. What is taken down is passed over if its server is gone. own tells
// that this is the instance's host.
func (j *job) onHost(ctx context.Context, what string, access cloud.Object, own bool, use func(host) error) error {
	if own && j.tearing && j.private[leftKey] != nil {
		j.call.Engine.Log(slog.LevelInfo, what+" is left out, as its host is going")
		return nil
	}
	h, err := openHost(ctx, j.call, access)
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
	if own && access != nil {
		j.private[hostKey] = map[string]any(access)
	}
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

func openHost(ctx context.Context, call *plugins.Call, access cloud.Object) (host, error) {
	address := cmp.Or(value.Strings(access["addresses"])...)
	if access == nil || address == "localhost" {
		return openManager(call)
	}
	if address == "" || access.Text("user") == "" {
		return nil, plugins.Fatalf("the host of %s needs an address, and the input ssh_user", call.Self.Node)
	}
	target := remote.Target{Host: address, Port: 22, User: access.Text("user"), Machine: access.Text("machine")}
	if name, port, err := net.SplitHostPort(address); err == nil {
		target.Host = name
		if target.Port, err = strconv.Atoi(port); err != nil {
			return nil, plugins.Fatalf("%q is not a host's address", address)
		}
	}
	key, err := remote.ReadKey(call.Confinement, access.Text("key"))
	if err != nil {
		return nil, plugins.Fatalf("the input ssh_private_key: %w", err)
	}
	target.Keys = []string{key}
	client, err := remote.Connect(ctx, call, target)
	if err != nil {
		return nil, err
	}
	g := &guest{call: call, client: client, target: target, sudo: access.Flag("sudo") && target.User != "root"}
	if err := g.makeFolder(ctx); err != nil {
		client.Close()
		return nil, err
	}
	return g, nil
}

func within(folder, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(folder, name)
}

// final makes a script's failure fatal: TOSCA has no retries, and its scripts are not written for them.
func final(err error) error {
	if _, exited := errors.AsType[*runner.ExitError](err); exited {
		return plugins.Fatal(err)
	}
	return err
}
