package heat

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

const (
	remoteStackType = "OS::Heat::Stack"
	// remoteAskedKey is the private property that holds when the stack was asked for, in milliseconds since 1970.
	remoteAskedKey = "heat.remote_asked"
	// sentKey is set in a call's memo while the action that it has asked for is under way.
	sentKey = "heat.sent"
)

// remoteStep is one invocation of an operation on a stack that an Orchestration API makes.
type remoteStep struct {
	*step
	// stack has no ID while none is known.
	stack cloud.RemoteStack
}

type remoteAction func(remoteStep, context.Context) error

func (act remoteAction) on(ctx context.Context, s *step) error {
	orchestrator, err := s.Orchestrator(ctx, s.Properties.Object("context").Text("region_name"))
	if err != nil {
		return err
	}
	stack := cloud.RemoteStack{
		Orchestrator: orchestrator, Name: s.runtime.Text("stack_name"), ID: s.runtime.Text(plan.ResourceID),
	}
	return act(remoteStep{s, stack}, ctx)
}

func remoteOperations(start starter) map[string]plugins.Operation {
	operations := map[string]plugins.Operation{
		remoteStackType + ".check_drift": func(context.Context, *plugins.Call) (any, error) { return nil, nil },
	}
	for verb, act := range map[string]remoteAction{
		"create": remoteStep.converge, "update": remoteStep.converge,
		"check_status": remoteStep.check, "heal": remoteStep.check,
		"suspend": passOn("suspend"), "resume": passOn("resume"),
	} {
		operations[remoteStackType+"."+verb] = start.Operation(act.on)
	}
	operations[remoteStackType+".delete"] = start.Operation(func(ctx context.Context, s *step) error {
		if s.runtime.Text(plan.ResourceID) == "" && s.Instance.Private[remoteAskedKey] == nil {
			clear(s.runtime) // its region may not even exist
			return nil
		}
		return remoteAction(remoteStep.remove).on(ctx, s)
	})
	return operations
}

func refuseRemote(call *plugins.Call) error {
	settings := mappingOf(call.Self.Properties["context"])
	for _, name := range []string{"credential_secret_id", "ca_cert", "insecure"} {
		if value.Truthy(settings[name]) && !given.Pending(settings[name]) {
			return plugins.Fatalf("resource %q: cfy-go does not support the property context.%s of %s",
				call.Self.Node, name, remoteStackType)
		}
	}
	if _, external := call.Inputs["external_id"]; external {
		return plugins.Fatalf("resource %q: a %s cannot have an external_id", call.Self.Node, remoteStackType)
	}
	return nil
}

// preflightRemote has the service judge the template, if that and its region are known.
func preflightRemote(ctx context.Context, s *step) error {
	if given.Pending(s.Properties["template"]) || given.Pending(s.Properties["context"]) ||
		given.Pending(s.Properties.Object("context")["region_name"]) {
		return nil
	}
	return remoteAction(func(r remoteStep, ctx context.Context) error {
		return r.stack.Validate(ctx, r.source())
	}).on(ctx, s)
}

// source returns the template, with the files and the environment that the compiler has enclosed.
func (r remoteStep) source() cloud.Object {
	enclosed, _ := value.ParseJSON([]byte(r.Properties.Text("enclosed")))
	request := cloud.Object{"template": r.Properties["template"]}
	maps.Copy(request, mappingOf(enclosed))
	return request
}

func (r remoteStep) request() cloud.Object {
	request := r.source()
	request["stack_name"], request["tags"], request["disable_rollback"] = r.stack.Name, r.Instance.Mark, true
	request["parameters"], request["timeout_mins"] = r.Properties["parameters"], r.Properties["timeout"]
	return request
}

var unfitForStackName = regexp.MustCompile(`^[^a-zA-Z]|[^a-zA-Z0-9_.-]`)

// make asks for the stack, unless an earlier request has made it. The service refuses a second of its name.
func (r *remoteStep) make(ctx context.Context) (err error) {
	if r.stack.Name == "" {
		name := r.physicalName()
		if r.Instance.Generation > 0 {
			name = fmt.Sprint(name, "-", r.Instance.Generation)
		}
		r.stack.Name = unfitForStackName.ReplaceAllString(shorten(name, maxName), "x")
	}
	if r.stack.ID, err = r.stack.Find(ctx, r.stack.Name, r.Instance.Mark); err != nil || r.stack.ID != "" {
		return err
	}

	r.runtime["stack_name"], r.Instance.Private[remoteAskedKey] = r.stack.Name, time.Now().UnixMilli()
	if err := r.Call.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	r.stack.ID, err = r.stack.Create(ctx, r.request())
	if err == nil {
		r.Call.Memo[sentKey] = true
	} else if cloud.IsFatal(err) && !r.Call.Interrupted && r.Call.Retry == 0 {
		delete(r.Instance.Private, remoteAskedKey) // nothing is in doubt
	}
	return err
}

// converge makes the stack, or has it updated, which also finishes a create that has failed.
func (r remoteStep) converge(ctx context.Context) error {
	if err := refuseRemote(r.Call); err != nil {
		return err
	}
	r.Instance.Private[plugins.Redelegated] = true
	if r.stack.ID == "" {
		if err := r.make(ctx); err != nil {
			return err
		}
		r.runtime[plan.ResourceID] = r.stack.ID
	}
	failure, err := r.await(ctx, func() error { return r.stack.Update(ctx, r.request()) },
		"CREATE_COMPLETE", "UPDATE_COMPLETE")
	if err != nil {
		return err
	} else if failure != "" {
		return plugins.Fatalf("%s", failure)
	}

	stack, err := r.stack.Read(ctx, true)
	outputs := map[string]any{}
	for _, output := range stack.Objects("outputs") {
		outputs[output.Text("output_key")] = output["output_value"]
	}
	r.runtime["outputs"] = outputs
	return err
}

// await asks for an action once the stack is at rest, and then waits for its end. It tells why that has failed.
func (r remoteStep) await(ctx context.Context, ask func() error, ends ...string) (failure string, err error) {
	stack, err := r.stack.Read(ctx, false)
	status := stack.Text("stack_status")
	switch {
	case err != nil:
		return "", err
	case stack == nil:
		return fmt.Sprintf("the stack %s has been deleted", r.stack.Name), nil
	case strings.HasSuffix(status, "_IN_PROGRESS"):
	case r.Call.Memo[sentKey] == nil:
		if err := ask(); err != nil {
			return "", err
		}
		r.Call.Memo[sentKey] = true
	case strings.HasSuffix(status, "_FAILED"), !slices.Contains(ends, status): // or another has acted on it
		delete(r.Call.Memo, sentKey) // so that a resume asks again
		return fmt.Sprintf("the stack %s is %s: %s", r.stack.Name, status, stack.Text("stack_status_reason")), nil
	default:
		return "", nil
	}
	return "", plugins.Wait(math.MaxInt64, "stack %s", r.stack.Name) // it has a timeout of its own
}

// passOn has the stack take an action that its parent takes.
func passOn(action string) remoteAction {
	return func(r remoteStep, ctx context.Context) error {
		failure, err := r.await(ctx, func() error { return r.stack.Act(ctx, action) }, strings.ToUpper(action)+"_COMPLETE")
		if failure != "" {
			return plugins.Fatalf("%s", failure)
		}
		return err
	}
}

func (r remoteStep) check(ctx context.Context) error {
	failure, err := r.await(ctx, func() error { return r.stack.Act(ctx, "check") }, "CHECK_COMPLETE")
	if failure != "" {
		return plugins.Broken("%s", failure)
	}
	return err
}

func (r remoteStep) remove(ctx context.Context) (err error) {
	if asked, inDoubt := r.Instance.Private[remoteAskedKey].(int64); inDoubt && r.stack.ID == "" {
		if r.stack.ID, err = r.stack.Find(ctx, r.stack.Name, r.Instance.Mark); err != nil {
			return err
		} else if r.stack.ID == "" && time.Since(time.UnixMilli(asked)) < r.stack.SettleTime {
			return plugins.Wait(math.MaxInt64, "a request for stack %s that may yet arrive", r.stack.Name)
		}
		r.runtime[plan.ResourceID] = r.stack.ID
	}

	if r.stack.ID != "" {
		if err := r.awaitDeleted(ctx); err != nil {
			return err
		}
	}
	clear(r.runtime)
	delete(r.Instance.Private, remoteAskedKey)
	return nil
}

// awaitDeleted does not wait for the stack to be at rest, as a delete stops any other action.
func (r remoteStep) awaitDeleted(ctx context.Context) error {
	if r.Call.Memo[sentKey] == nil {
		if err := r.stack.Delete(ctx); err != nil {
			return err
		}
		r.Call.Memo[sentKey] = true
	}
	switch stack, err := r.stack.Read(ctx, false); {
	case stack == nil:
		return err
	case stack.Text("stack_status") == "DELETE_FAILED":
		delete(r.Call.Memo, sentKey)
		return plugins.Fatalf("the stack %s is DELETE_FAILED: %s", r.stack.Name, stack.Text("stack_status_reason"))
	}
	return plugins.Wait(math.MaxInt64, "stack %s to be deleted", r.stack.Name)
}

// remoteRemedy moves a stack to another region only by replacing it.
func remoteRemedy(change plugins.Change, listed plugins.Remedy) plugins.Remedy {
	movesRegion := change.Path[len(change.Path)-1] == "region_name" ||
		!value.Equal(mappingOf(change.Old)["region_name"], mappingOf(change.New)["region_name"]) ||
		given.Pending(change.New)
	if change.Path[0] == "context" && movesRegion {
		return plugins.Replace
	}
	return listed
}
