package heat

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// pause returns nil once length has passed since its first call under this name.
func pause(call *plugins.Call, name string, length time.Duration) error {
	key := "heat.until." + name
	until, begun := call.Memo[key].(int64)
	if !begun {
		until = time.Now().Add(length).UnixMilli()
		call.Memo[key] = until
	}
	if time.Now().Before(time.UnixMilli(until)) {
		return plugins.Wait(365*24*time.Hour, "the end of %s", name)
	}
	return nil
}

func delayAt(action string) plugins.Operation {
	return func(_ context.Context, call *plugins.Call) (any, error) {
		if err := refuseExternal(call); err != nil {
			return nil, err
		}
		p := call.Self.Properties
		call.Self.Runtime[plan.ResourceID] = uuidOf(call.Self)
		if !slices.Contains(value.Strings(p["actions"]), action) {
			return nil, nil
		}
		jitter := rand.Float64() * floatOf(p["max_jitter"]) * floatOf(p["jitter_multiplier"])
		return nil, pause(call, "its delay", secondsOf(floatOf(p["min_wait"])+jitter))
	}
}

// testResourceAt takes a key of action_wait_secs.
func testResourceAt(action string) plugins.Operation {
	return func(_ context.Context, call *plugins.Call) (any, error) {
		if id, external := call.Inputs["external_id"]; external {
			call.Self.Runtime[plan.ResourceID] = id
			return nil, nil
		}
		p := call.Self.Properties
		seconds, stated := mappingOf(p["action_wait_secs"])[action]
		if !stated {
			seconds = p["wait_secs"]
		}
		if err := pause(call, "its delay", secondsOf(seconds)); err != nil {
			return nil, err
		}
		if p["fail"] == true && action != "delete" {
			return nil, plugins.Fatalf("resource %q fails, as its property fail asks", call.Self.Node)
		}
		call.Self.Runtime[plan.ResourceID], call.Self.Runtime["output"] = uuidOf(call.Self), p["value"]
		return nil, nil
	}
}
