package heat

import (
	"context"
	"fmt"
	"log/slog"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// unclaimedKey is the private property that is set from when a resource is taken until it is claimed.
const unclaimedKey = "heat.unclaimed"

// takeResource runs the type's create on a step that can only read, and that finds the resource in place of making it.
func takeResource(start starter) taker {
	return func(ctx context.Context, call *plugins.Call, live *plugins.LiveResource) error {
		s, err := start(call)
		if err != nil {
			return err
		}
		if key, _ := live.Attributes["private_key"].(string); key != "" {
			call.Engine.Conceal(key)
			s.Instance.Private[keyKey] = key
		}
		s.Adopt(live.ID, true)
		if err := createResource(ctx, s); cloud.IsFatal(err) && s.kind == cloud.KeyPair {
			return fmt.Errorf("%w (Nova shows a key pair only to the user who made it)", err)
		} else if err != nil || s.external() != "" {
			return err
		}
		if s.kind == nil && s.runtime[plan.ResourceID] == uuidOf(s.Instance) && live.ID != "" {
			s.runtime[plan.ResourceID] = live.ID
		}
		if s.kind != nil {
			s.Instance.Private[unclaimedKey] = true
		}
		if s.kind == cloud.Server {
			return takeServer(ctx, call, live.ID)
		}
		return nil
	}
}

// takeServer enters it as one that never asks us for its deployments.
func takeServer(ctx context.Context, call *plugins.Call, id string) error {
	signals, err := signalsOf(call)
	if err == nil {
		err = serverMetadata(call).post(ctx, call)
	}
	if err != nil {
		return err
	}
	return putMailbox(ctx, signals, id, value.Map{})
}

// claimResource passes over what has gone or failed since it was taken. Heat has let go by now, so nothing is gained
// by stopping, and a check or a heal finds it.
func claimResource(ctx context.Context, s *step) error {
	// Others have been given the attributes as they were taken, and a mark is no reason to update those.
	published := value.CloneMap(s.runtime)
	s.Adopt(cloud.Object(s.Instance.Private).Text(plugins.PhysicalID), false)
	err := createResource(ctx, s)
	clear(s.runtime)
	maps.Copy(s.runtime, published)
	if cloud.IsFatal(err) {
		s.Call.Engine.Log(slog.LevelWarn, "It is left without a mark: "+err.Error())
	} else if err != nil {
		return err
	}
	delete(s.Instance.Private, unclaimedKey)
	return nil
}
