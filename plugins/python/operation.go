package python

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

// outcomeKey holds, in a call's memo, how the function has ended. As the memo outlasts
// an attempt, plugins.Detached holds the ID of the call whose function has begun.
const outcomeKey = "python.outcome"

// operation is one call of a Python function.
type operation struct {
	*Runtime
	call *plugins.Call
	api  plugins.API
	deployment
	process *process
	// moves leads from the paths that the working folder has had to the one that it has.
	moves moves
	// repeats tells that the function has begun before, in a process that has died.
	repeats bool
	// warned tells that the log says why the outcome is not yet taken.
	warned bool
}

// Run runs a call in a process of its own, or follows the one that already runs it. When ctx
// ends the process is ended too, unless the cause is plugins.ErrShutdown.
func (r *Runtime) Run(ctx context.Context, call *plugins.Call) (any, error) {
	api, reaches := call.Engine.(plugins.API)
	if !reaches {
		return nil, plugins.Fatalf("%s is a Python plugin's, and there is no manager for it to call", call.Function)
	}
	op := &operation{Runtime: r, call: call, api: api, deployment: deployment{call.Tenant, call.Deployment}}
	if recorded, ended := call.Memo[outcomeKey].(string); ended && op.begun() {
		_ = os.RemoveAll(r.processFolder(call.ID)) // or else it is tidied away later
		return readOutcome([]byte(recorded)).unpack(call)
	}
	r.wakeJanitor()
	r.taken.Store(r.processFolder(call.ID), true)
	defer r.taken.Delete(r.processFolder(call.ID))
	defer func() { r.used.Store(op.deployment, time.Now()) }()
	if err := op.takeUp(ctx); err != nil {
		return nil, op.failBeforeStart(ctx, err)
	}
	exchanges, leave, err := r.socket.follow(op.process.Token)
	if err != nil {
		return nil, op.failBeforeStart(ctx, err)
	}
	defer leave()
	if op.process.pid() == 0 {
		op.repeats = op.begun()
		if op.repeats { // a tool of the dead process's must not work beside its repeat
			runfolder.EndSessions(op.process.session())
		}
		if err := op.start(ctx); err != nil {
			return nil, op.failBeforeStart(ctx, errors.Join(err, op.process.remove()))
		}
	}
	return op.follow(ctx, exchanges)
}

func (op *operation) begun() bool { return op.call.Memo[plugins.Detached] == op.call.ID }

// failBeforeStart keeps a retry from running again what may have run already.
func (op *operation) failBeforeStart(ctx context.Context, err error) error {
	if isFatal(err) || !op.begun() || ctx.Err() != nil {
		return err
	}
	return plugins.Wait(time.Hour, "the process of %s: %v", op.call.Function, err)
}

func isFatal(err error) bool {
	_, is := errors.AsType[*plugins.FatalError](err)
	return is
}

func (op *operation) asker(ctx context.Context) func(plugins.Request) (plugins.Response, error) {
	return func(request plugins.Request) (plugins.Response, error) { return op.api.Request(ctx, request) }
}

// takeUp readies the deployment's folders, and the process's, which keeps those from being tidied away.
func (op *operation) takeUp(ctx context.Context) (err error) {
	op.tidying.RLock()
	defer op.tidying.RUnlock()
	// The temporary folder comes first, as it is by that that the copy is found and dropped.
	if err := os.MkdirAll(op.temp(op.deployment), 0o700); err != nil {
		return err
	}
	workdir := op.workdir(op.deployment)
	if op.config.Workdirs != nil {
		former, err := op.config.Workdirs.Restore(ctx, op.Tenant, op.ID, workdir)
		if err != nil {
			return fmt.Errorf("the deployment's working folder: %w", err)
		}
		op.moves = movesTo(workdir, former)
	}
	if err := os.MkdirAll(workdir, 0o700); err != nil {
		return err
	}
	op.process, err = prepareProcess(op.processFolder(op.call.ID), op.call.Execution, op.deployment)
	return err
}

// resources is laid out as the folder of Cloudify's file server is, which the SDK expects.
func (r *Runtime) resources() string { return filepath.Join(r.config.Dir, "resources") }

func (r *Runtime) workdir(d deployment) string {
	return filepath.Join(r.resources(), "deployments", d.Tenant, d.ID)
}

func (r *Runtime) temp(d deployment) string {
	return filepath.Join(r.config.Dir, "temp", d.Tenant, d.ID)
}

func (op *operation) start(ctx context.Context) error {
	described, err := fetch(op.asker(ctx), CodeRoute, nil)
	if err != nil {
		return err
	}
	var code Code
	if err := json.Unmarshal(described, &code); err != nil {
		return err
	}
	environment, err := op.environments.ensure(ctx, op, code)
	if err != nil {
		return err
	}
	return op.interpreters.fork(ctx, interpreterKey{environment, op.call.Confinement.Confined()}, order{
		Folder: op.process.folder, Function: op.call.Function, Socket: op.socket.link,
		Resources: op.resources(), Temp: op.temp(op.deployment),
		Workflow: op.isWorkflow(), Bundle: bundleOf(op.call.Plugin),
	})
}

func (op *operation) saveWorkdir(ctx context.Context) error {
	if op.config.Workdirs == nil {
		return nil
	}
	if err := op.config.Workdirs.Save(ctx, op.Tenant, op.ID, op.workdir(op.deployment)); err != nil {
		return fmt.Errorf("the deployment's working folder cannot be saved: %w", err)
	}
	return nil
}
