package component

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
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
)

func (s *step) execute(ctx context.Context) error {
	args := s.config.StartArgs
	name, _ := s.Inputs["workflow_id"].(string)
	w := Workflow{cmp.Or(name, "install"), args.Parameters, args.AllowCustomParameters, args.Force}
	if w.Name != "uninstall" {
		if err := s.run(ctx, w); err != nil {
			return err
		}
		return s.refresh(ctx)
	}
	own, err := s.ownsChild(ctx)
	if err != nil || (!own && s.Self.Private[installedHere] == nil) {
		return err
	}
	if err := s.run(ctx, w); err != nil && !errors.Is(err, fs.ErrNotExist) {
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
	if err := s.run(ctx, Workflow{Name: name, Parameters: parameters, AllowCustomParameters: true}); err != nil {
		return err
	}
	return s.refresh(ctx)
}

// run has the child run w once, however often it is called, and waits for it.
func (s *step) run(ctx context.Context, w Workflow) error {
	execution, _ := s.Memo[memoExecution].(string)
	if execution == "" {
		var err error
		if execution, err = s.start(ctx, w); err != nil || execution == "" {
			return err
		}
		s.Memo[memoExecution] = execution
	}
	progress, err := s.relay(ctx, execution)
	switch {
	case err != nil:
		return err
	case !progress.Ended:
		return plugins.Wait(s.timeout(), "%s of deployment %s", w.Name, s.child())
	case progress.Failure != "":
		clear(s.Memo) // so that resuming this operation runs the workflow again
		return plugins.Fatalf("%s of deployment %q failed: %s", w.Name, s.child(), progress.Failure)
	}
	return nil
}

// start returns "" if the child already is as w would leave it.
func (s *step) start(ctx context.Context, w Workflow) (string, error) {
	d, err := s.manager.Deployment(ctx, s.child())
	if err != nil {
		return "", err
	}
	if before, asked := s.Memo[memoBefore]; asked && d.Latest != before && d.LatestWorkflow == w.Name {
		return d.Latest, nil // it was started just before a crash
	}
	if d.Busy {
		if _, err := s.manager.Watch(ctx, d.Latest, 0); err != nil {
			return "", err
		}
		return "", plugins.Wait(max(s.timeout(), defaultTimeout), "deployment %s to end its %s", s.child(), d.LatestWorkflow)
	}
	if (w.Name == "install" && d.Installed) || (w.Name == "uninstall" && d.Absent) {
		return "", nil
	}
	if s.Memo[memoBefore] = d.Latest; w.Name == "install" && s.config.Deployment.External {
		s.Self.Private[installedHere] = true
	}
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return "", err
	}
	return s.manager.Start(ctx, s.child(), w)
}

// relay copies the child's new events into the parent's log.
func (s *step) relay(ctx context.Context, execution string) (Progress, error) {
	for {
		offset, _ := s.Memo[memoOffset].(int64)
		progress, err := s.manager.Watch(ctx, execution, int(offset))
		if logs := s.config.Deployment.Logs; err != nil || (logs != nil && !*logs) {
			return progress, err
		}
		for _, line := range progress.Lines {
			s.Engine.Log(slog.LevelInfo, line)
		}
		if s.Memo[memoOffset] = offset + int64(len(progress.Lines)); !progress.More {
			return progress, nil
		}
	}
}

func (s *step) timeout() time.Duration {
	if limit, err := time.ParseDuration(value.Text(s.Inputs["timeout"]) + "s"); err == nil && limit > 0 {
		return limit
	}
	return defaultTimeout
}
