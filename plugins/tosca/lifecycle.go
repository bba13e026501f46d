package tosca

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// The private properties that tell how far an instance has come.
const (
	createdKey = "tosca.created"
	// startedKey holds the flavor that the host had then, or "".
	startedKey = "tosca.started"
	// leftKey is set once nothing more is to be run on the host, which is going or gone.
	leftKey = "tosca.left"
)

// job is one invocation of an operation of a node or a relationship.
type job struct {
	call *plugins.Call
	// These are Self's.
	properties, private cloud.Object
	// tearing is set while something is taken down, for which a host that is gone is not waited for.
	tearing bool
}

func newJob(call *plugins.Call) *job {
	return &job{call: call, properties: cloud.Object(call.Self.Properties), private: cloud.Object(call.Self.Private)}
}

func (j *job) warn(format string, args ...any) {
	j.call.Engine.Log(slog.LevelWarn, fmt.Sprintf(format, args...))
}

// once does a part of the operation, unless an earlier invocation has got past it.
func (j *job) once(ctx context.Context, part string, do func() error) error {
	if j.call.Memo[part] != nil {
		return nil
	}
	if err := do(); err != nil {
		return err
	}
	j.call.Memo[part] = true
	return j.call.Engine.Checkpoint(ctx)
}

func (j *job) publish() {
	j.call.Self.Runtime["tosca_id"], j.call.Self.Runtime["state"] = string(j.call.Self.ID), "created"
	maps.Copy(j.call.Self.Runtime, j.properties.Object(attributesProperty))
}

func (j *job) create(ctx context.Context) error {
	self := j.call.Self
	if j.call.Operation == cloud.CreateOperation && j.call.Memo["boot"] == nil {
		j.forget() // a heal may have given up on the delete
	}
	j.publish()
	if self.Runtime[plan.ResourceID] == nil {
		// Each installation has another id, by which what lives in it can tell that it has to follow.
		self.Runtime[plan.ResourceID] = fmt.Sprintf("%.8x", sha256.Sum256([]byte(self.Mark+j.call.Execution)))
	}
	if err := j.once(ctx, "boot", func() error { return j.awaitBoot(ctx) }); err != nil {
		return err
	}
	if err := j.mount(ctx, j.properties.Objects(mountsProperty)); err != nil {
		return err
	}
	if err := j.deploy(ctx); err != nil {
		return err
	}
	if err := j.run(ctx); err != nil {
		return err
	}
	j.private[createdKey] = true
	return nil
}

// awaitBoot lets cloud-init finish on a new server, as it holds the package manager's locks.
func (j *job) awaitBoot(ctx context.Context) error {
	const what = "the wait for cloud-init"
	if !j.ownHost().Flag("sudo") || !j.call.Self.Types.Is("tosca.nodes.Compute") {
		return nil
	}
	return j.onHost(ctx, what, j.ownHost(), true, func(h host) error {
		return h.execute(ctx, what, "timeout 600 cloud-init status --wait >/dev/null 2>&1; true")
	})
}

func (j *job) update(ctx context.Context) error {
	delete(j.private, leftKey)
	j.publish()
	if !isReachable(j.properties.Object(hostProperty)) {
		return nil // what is mounted stays so
	}
	return j.mount(ctx, j.properties.Objects(mountsProperty))
}

func (j *job) start(ctx context.Context) error {
	if err := j.run(ctx); err != nil {
		return err
	}
	j.private[startedKey], j.call.Self.Runtime["state"] = j.properties.Text(flavorProperty), "started"
	return nil
}

// stop may fail for what has not started, or whose host has been restarted with another flavor.
func (j *job) stop(ctx context.Context) error {
	flavor, started := j.private[startedKey].(string)
	return j.takeOutOfService(ctx, !started || flavor != j.properties.Text(flavorProperty))
}

func (j *job) takeOutOfService(ctx context.Context, lenient bool) error {
	if j.private[leftKey] != nil {
		return nil
	}
	j.tearing = true
	if err := j.undoLinks(ctx, lenient); err != nil {
		return err
	}
	if err := j.once(ctx, "stop", func() error { return j.excuse(j.run(ctx), lenient) }); err != nil {
		return err
	}
	delete(j.private, startedKey)
	j.call.Self.Runtime["state"] = "configured"
	return nil
}

// halt runs no delete, which might wipe a volume that goes on to the next server. Nothing that fails here may keep
// the successor from coming: the reason for that may be that this host is broken.
func (j *job) halt(ctx context.Context) error {
	if err := j.takeOutOfService(ctx, true); err != nil {
		return err
	}
	if err := j.excuse(j.mount(ctx, nil), true); err != nil {
		return err
	}
	j.private[leftKey] = true
	return nil
}

func (j *job) delete(ctx context.Context) error {
	j.tearing = true
	lenient := j.private[createdKey] == nil
	for _, part := range []struct {
		name string
		do   func() error
	}{
		{"links", func() error { return j.undoLinks(ctx, true) }},
		{"delete", func() error { return j.run(ctx) }},
		{"artifacts", func() error { return j.withdraw(ctx) }},
		{"folders", func() error { return j.removeWorkFolders(ctx) }},
		{"mounts", func() error { return j.mount(ctx, nil) }},
	} {
		if err := j.once(ctx, part.name, func() error { return j.excuse(part.do(), lenient) }); err != nil {
			return err
		}
	}
	j.forget()
	return nil
}

func (j *job) forget() {
	clear(j.call.Self.Runtime)
	maps.DeleteFunc(j.private, func(key string, _ any) bool { return strings.HasPrefix(key, "tosca.") })
}

// excuse turns a failure that no retry would mend into a warning, if it is to be lenient.
func (j *job) excuse(err error, lenient bool) error {
	if _, fatal := errors.AsType[*plugins.FatalError](err); fatal && lenient {
		j.warn("going on, although %v", err)
		return nil
	}
	return err
}
