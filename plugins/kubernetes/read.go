package kubernetes

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

// resultKey is the runtime property that holds what the cluster says of the objects.
const resultKey = "kubernetes"

func (s *step) publish(t target) {
	if t.ref.Kind == "Secret" {
		for _, secret := range value.Strings(t.live.Object["data"]) {
			s.Engine.Conceal(secret)
		}
	}
	result := manifest.Python(t.live)
	if t.file == "" {
		s.Self.Runtime[resultKey] = result
		return
	}
	if mapping(s.Self.Runtime[resultKey]) == nil {
		s.Self.Runtime[resultKey] = map[string]any{}
	}
	for _, key := range t.keys {
		mapping(s.Self.Runtime[resultKey])[key] = result
	}
}

func (s *step) read(ctx context.Context) (any, error) {
	return nil, s.each(ctx, func(t target) error {
		if t.live == nil {
			return plugins.Fatalf("%s does not exist", t.ref)
		}
		s.publish(t)
		if !s.flag("validate_resource_status") {
			return nil
		}
		return s.awaitReady(ctx, t)
	})
}

func (s *step) awaitReady(ctx context.Context, t target) error {
	switch state := s.readiness(ctx, t); {
	case state.Failed:
		return plugins.Fatalf("%s has failed: %s", t.ref, state.Reason)
	case state.Reason != "":
		return plugins.Wait(waitLimit, "%s to be ready (%s)", t.ref, state.Reason)
	}
	return nil
}

// readiness adds to a workload's state what holds up one of its pods.
func (s *step) readiness(ctx context.Context, t target) manifest.Readiness {
	if t.live == nil {
		return manifest.Readiness{Reason: "it does not exist", Failed: true}
	}
	state := manifest.Check(t.live)
	if selector := manifest.PodSelector(t.live); state.Reason != "" && selector != "" {
		pods, _ := s.cluster.Pods(ctx, t.ref.Namespace, selector) // only a detail, which the user may have no right to
		for _, pod := range pods {
			if trouble := manifest.Trouble(&pod); trouble != "" {
				state.Reason += "; pod " + pod.GetName() + ": " + trouble
				break
			}
		}
	}
	return state
}
