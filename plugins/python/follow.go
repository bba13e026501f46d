package python

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runfolder"
)

const (
	// lookInterval is how often a process that asks nothing is checked for life.
	lookInterval = 250 * time.Millisecond
	// saveInterval bounds what the loss of this machine takes from the working folder of a long operation.
	saveInterval = 15 * time.Second
	// endGrace is how long a process that is told to end may take to save its runtime properties.
	endGrace = 5 * time.Second
)

// follow answers a process until it has ended. All requests are answered here, one by one, as they touch the call.
func (op *operation) follow(ctx context.Context, exchanges <-chan exchange) (any, error) {
	looks, saves := time.NewTicker(lookInterval), time.NewTicker(saveInterval)
	defer looks.Stop()
	defer saves.Stop()
	pid := op.process.pid()
	for {
		select {
		case x := <-exchanges:
			if x.URI != outcomeRoute {
				x.answer <- op.relay(ctx, x.Request)
			} else if o, err := op.conclude(ctx, x.Body); err != nil {
				x.answer <- plugins.Response{Status: AwayStatus}
			} else {
				x.answer <- plugins.Response{Status: http.StatusNoContent}
				return o.unpack(op.call)
			}
		case <-saves.C:
			_ = op.saveWorkdir(ctx) // the last save tells what is wrong
		case <-looks.C:
			if op.process.pid() == 0 {
				return op.outlive(ctx, pid)
			}
		case <-ctx.Done():
			if errors.Is(context.Cause(ctx), plugins.ErrShutdown) {
				return nil, op.leave(ctx)
			}
			return op.end(ctx, pid, exchanges)
		}
	}
}

// relay answers a request of the SDK's, or the one for the process's work.
func (op *operation) relay(ctx context.Context, request plugins.Request) plugins.Response {
	if request.URI == WorkRoute {
		op.call.Memo[plugins.Detached] = op.call.ID
		delete(op.call.Memo, outcomeKey)
		if op.call.Engine.Checkpoint(ctx) != nil {
			return plugins.Response{Status: AwayStatus}
		}
	}
	if address, err := url.ParseRequestURI(request.URI); err == nil {
		if name, inWorkdir := strings.CutPrefix(address.Path, "/resources/deployments/"+op.Tenant+"/"+op.ID+"/"); inWorkdir {
			return Resource(os.DirFS(op.workdir(op.deployment)), name)
		}
	}
	response, err := op.api.Request(ctx, request)
	if err != nil {
		return plugins.Response{Status: AwayStatus}
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		response.Body = op.moves.apply(response.Body)
		response.Header.Del("Content-Length")
	}
	if request.URI == WorkRoute && op.repeats {
		response.Header.Set(RepeatHeader, "true")
	}
	return response
}

// conclude makes an outcome durable, and only then lets the process go. It fails if that is to be tried again.
func (op *operation) conclude(ctx context.Context, reported []byte) (outcome, error) {
	o := readOutcome(reported)
	err := op.saveWorkdir(ctx)
	if isFatal(err) {
		o = outcome{Kind: fatal, Message: strings.TrimSpace(o.Message + "\n" + err.Error())}
	} else if err != nil {
		if !op.warned {
			op.warned = true
			op.call.Engine.Log(slog.LevelWarn, "The operation waits to end, as "+err.Error())
		}
		return o, err
	}
	if o.Kind != returned { // or an agent that is killed before it has reported a success would repeat the work
		if _, err := op.api.Request(ctx, plugins.Request{Method: http.MethodDelete, URI: WorkRoute}); err != nil {
			return o, err
		}
	}
	recorded, err := json.Marshal(o)
	if err != nil {
		return o, err
	}
	op.call.Memo[outcomeKey] = string(recorded)
	if err := op.call.Engine.Checkpoint(ctx); err != nil {
		delete(op.call.Memo, outcomeKey)
		if !isFatal(err) { // an outcome that can never be recorded must still end the operation
			return o, err
		}
	}
	op.removeProcess()
	return o, nil
}

// leave lets a process go on. Another manager may take over, and has only what is saved of the working folder.
func (op *operation) leave(ctx context.Context) error {
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), endGrace)
	defer cancel()
	_ = op.saveWorkdir(grace) // it may be the store that has failed
	return context.Cause(ctx)
}

// outlive deals with a process that has died without a word. The next call finds out if the function may run again.
func (op *operation) outlive(ctx context.Context, pid int) (any, error) {
	runfolder.EndSessions(runfolder.Session{ID: pid})
	death := op.process.death()
	op.removeProcess()
	if err := op.saveWorkdir(ctx); err != nil {
		op.call.Engine.Log(slog.LevelWarn, err.Error())
	}
	if op.isWorkflow() {
		return nil, errors.New("its process " + death) // a retry is safe, as its steps are on record
	}
	if op.repeats || !op.begun() {
		return nil, plugins.Fatalf("outcome unknown: the process of %s %s. Look for what it has made or "+
			"changed. Then \"cfy-go executions resume %s\" runs it again", op.call.Function, death, op.call.Execution)
	}
	op.call.Engine.Log(slog.LevelWarn, "The process of "+op.call.Function+" "+death)
	return op.Run(ctx, op.call)
}

// end stops a process and what it has started. It goes on answering meanwhile, so that what the function
// has recorded is saved.
func (op *operation) end(ctx context.Context, pid int, exchanges <-chan exchange) (any, error) {
	cause, ctx := context.Cause(ctx), context.WithoutCancel(ctx)
	defer op.removeProcess()
	grace, cancel := context.WithTimeout(ctx, endGrace)
	defer cancel()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		runfolder.EndSessions(runfolder.Session{ID: pid})
	}()
	for o := (outcome{}); ; {
		select {
		case x := <-exchanges:
			if x.URI == outcomeRoute {
				o = readOutcome(x.Body)
				x.answer <- plugins.Response{Status: http.StatusNoContent}
			} else {
				x.answer <- op.relay(grace, x.Request)
			}
		case <-ended:
			if o.Kind == returned {
				return o.Result.V, op.saveWorkdir(ctx)
			}
			return nil, errors.Join(cause, op.saveWorkdir(ctx))
		}
	}
}

func (op *operation) removeProcess() {
	if err := op.process.remove(); err != nil {
		op.config.Logger.Warn("a Python process's folder was left", "error", err)
	}
}
