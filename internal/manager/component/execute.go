package component

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"math"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const defaultTimeout = 30 * time.Minute

// installedHere is the private note that the instance installed an external child.
const installedHere = "component.installed"

// The keys of an operation's memo.
const (
	memoExecution = "execution"
	// memoBefore is the child's latest execution just before ours was asked for.
	memoBefore = "before"
	memoOffset = "offset"
	// memoWorkflow is the one that was chosen by how the child stood at first.
	memoWorkflow = "workflow"
)

func (s *step) execute(ctx context.Context) error {
	args := s.config.StartArgs
	name, _ := s.Inputs["workflow_id"].(string)
	w := Workflow{cmp.Or(name, "install"), args.Parameters, args.AllowCustomParameters, args.Force}
	if w.Name != "uninstall" {
		if err := s.runner().run(ctx, w); err != nil {
			return err
		}
		return s.refresh(ctx)
	}
	own, err := s.ownsChild(ctx)
	if err != nil || (!own && s.Self.Private[installedHere] == nil) {
		return err
	}
	if err := s.runner().run(ctx, w); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	delete(s.Self.Private, installedHere)
	return nil
}

func (s *step) executeShared(ctx context.Context) error {
	name, _ := s.Inputs["workflow_id"].(string)
	if name == "" {
		return nil
	}
	parameters, _ := s.Inputs["parameters"].(map[string]any)
	if err := s.runner().run(ctx, Workflow{Name: name, Parameters: parameters, AllowCustomParameters: true}); err != nil {
		return err
	}
	return s.refresh(ctx)
}

// runner has the child run workflows, and waits for them.
type runner struct {
	*plugins.Call
	manager Manager
	child   string
	// external tells that the instance did not make the child, and quiet that its events are not relayed.
	external, quiet bool
}

func (s *step) runner() runner {
	d := s.config.Deployment
	return runner{s.Call, s.manager, s.child(), d.External, d.Logs != nil && !*d.Logs}
}

// run has the child run w once, however often it is called, and waits for it.
func (s runner) run(ctx context.Context, w Workflow) error {
	return s.await(ctx, w.Name, func(d Deployment) (string, error) {
		if (w.Name == "install" && d.Installed) || (w.Name == "uninstall" && d.Absent) {
			return "", nil
		}
		if w.Name == "install" && s.external {
			s.Self.Private[installedHere] = true
		}
		if err := s.announce(ctx, d); err != nil {
			return "", err
		}
		return s.manager.Start(ctx, s.child, w)
	})
}

// starter calls announce and starts an execution of the idle child, or returns "" if none is needed.
type starter func(Deployment) (execution string, err error)

// announce records that an execution is about to be asked for, so that it is found after a crash.
func (s runner) announce(ctx context.Context, d Deployment) error {
	s.Memo[memoBefore] = d.Latest
	return s.Engine.Checkpoint(ctx)
}

func (s runner) await(ctx context.Context, workflow string, start starter) error {
	execution, _ := s.Memo[memoExecution].(string)
	if execution == "" {
		var err error
		if execution, err = s.startOnce(ctx, workflow, start); err != nil || execution == "" {
			return err
		}
		s.Memo[memoExecution] = execution
	}
	progress, err := s.relay(ctx, execution)
	switch {
	case err != nil:
		return err
	case !progress.Ended:
		return plugins.Wait(s.timeout(), "%s of deployment %s", workflow, s.child)
	case progress.Failure != "":
		clear(s.Memo) // so that resuming this operation runs the workflow again
		return plugins.Fatalf("%s of deployment %q failed: %s", workflow, s.child, progress.Failure)
	}
	return nil
}

func (s runner) startOnce(ctx context.Context, workflow string, start starter) (string, error) {
	d, err := s.manager.Deployment(ctx, s.child)
	if err != nil {
		return "", err
	}
	if before, asked := s.Memo[memoBefore]; asked && d.Latest != before && d.LatestWorkflow == workflow {
		return d.Latest, nil // it was started just before a crash
	}
	if d.Busy {
		if _, err := s.manager.Watch(ctx, d.Latest, 0); err != nil {
			return "", err
		}
		return "", plugins.Wait(max(s.timeout(), defaultTimeout), "deployment %s to end its %s", s.child, d.LatestWorkflow)
	}
	return start(d)
}

// relay copies the child's new events into the parent's log.
func (s runner) relay(ctx context.Context, execution string) (Progress, error) {
	for {
		offset, _ := s.Memo[memoOffset].(int64)
		progress, err := s.manager.Watch(ctx, execution, int(offset))
		if err != nil || s.quiet {
			return progress, err
		}
		for _, line := range progress.Lines {
			s.Engine.Log(slog.LevelInfo, line)
		}
		s.Memo[memoOffset] = offset + int64(len(progress.Lines))
		if !progress.More {
			return progress, nil
		}
	}
}

func (s runner) timeout() time.Duration {
	if limit, err := time.ParseDuration(value.Text(s.Inputs["timeout"]) + "s"); err == nil && limit > 0 {
		return limit
	}
	if s.Inputs["workflow_id"] == nil { // an update, a heal or a check, which no input of the type bounds
		return math.MaxInt64
	}
	return defaultTimeout
}
