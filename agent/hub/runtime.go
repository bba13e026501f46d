package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// checkpointMemo names the last checkpoint that was saved. An agent that missed the answer
// asks the next manager again, and must not conflict with its own write.
const checkpointMemo = "agent.checkpoint"

func (d *dispatch) own(id plan.InstanceID) *plugins.Instance {
	instances := wire.Instances(d.call)
	if i := slices.IndexFunc(instances, func(instance *plugins.Instance) bool { return instance.ID == id }); i >= 0 {
		return instances[i]
	}
	return nil
}

func (d *dispatch) apply(changes wire.Changes) error {
	for id, change := range changes {
		if d.own(id) == nil {
			return plugins.Fatalf("the agent of %s may not change %s", d.record.Instance, id)
		}
		if key, stale := change.Stale(d.own(id).Runtime); stale {
			return &plugins.ConflictError{Instance: id, Key: key}
		}
	}
	for id, change := range changes {
		change.ApplyTo(d.own(id).Runtime)
	}
	return nil
}

// checkpoint returns what the agent is to be told, or else why the operation cannot go on here.
func (d *dispatch) checkpoint(ctx context.Context, question *wire.Question) (refusal, err error) {
	name := d.call.ID + "/" + strconv.Itoa(question.Number)
	if d.call.Memo[checkpointMemo] == name {
		return nil, nil
	}
	before := map[*plugins.Instance]value.Map{}
	for _, instance := range wire.Instances(d.call) {
		before[instance] = maps.Clone(instance.Runtime)
	}
	if refusal = d.apply(question.Changes); refusal != nil {
		return refusal, nil
	}
	d.call.Memo[checkpointMemo] = name
	err = d.call.Engine.Checkpoint(ctx)
	if _, conflicts := errors.AsType[*plugins.ConflictError](err); !conflicts {
		return nil, err
	}
	// The agent still has the changes, and sends them again unless it drops them.
	delete(d.call.Memo, checkpointMemo)
	for instance, runtime := range before {
		instance.Runtime = runtime
	}
	return err, nil
}

// refresh is of all the call's instances if id is empty.
func (d *dispatch) refresh(ctx context.Context, id plan.InstanceID) (_ map[plan.InstanceID]value.Map, err error) {
	if id == "" {
		err = d.call.Engine.Refresh(ctx)
	} else {
		err = d.call.Engine.RefreshInstance(ctx, id)
	}
	runtime := map[plan.InstanceID]value.Map{}
	for _, instance := range wire.Instances(d.call) {
		runtime[instance.ID] = instance.Runtime
	}
	return runtime, err
}
