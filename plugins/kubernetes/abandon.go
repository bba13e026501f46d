package kubernetes

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

const abandonFunction = "cloudify_kubernetes.abandon"

// AbandonFunction implements plugins.Abandoner.
func (reviser) AbandonFunction(*plan.Node) string { return abandonFunction }

// Export implements plugins.Abandoner. No object keeps its mark, so there is nothing to remember it by.
func (reviser) Export(*plan.Node, value.Map, value.Map) plugins.Exported { return plugins.Exported{} }

// abandon takes the label off each object. Its claim first gets the
// object's uid, by which the instance still owns it if the workflow fails.
func abandon(ctx context.Context, call *plugins.Call) (any, error) {
	s := newStep(call, inline)
	claims, err := s.ledger().claims()
	if err != nil || len(claims) == 0 {
		return nil, err
	}
	if err := s.connect(ctx); err != nil {
		return nil, err
	}
	for _, c := range claims {
		if err := s.unlabel(ctx, c); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (s *step) unlabel(ctx context.Context, c claim) error {
	present := c
	live, err := s.findClaimed(ctx, &present)
	if err != nil || live == nil || live.GetLabels()[markLabel] != s.Self.Mark {
		return err
	}
	c.Unlabelled = string(live.GetUID())
	if err := s.ledger().store(c); err != nil {
		return err
	}
	if err := s.Engine.Checkpoint(ctx); err != nil {
		return err
	}
	unlabelled := map[string]any{"labels": map[string]any{markLabel: nil}}
	err = s.cluster.SetMetadata(ctx, present.Ref, live, unlabelled, s.Self.Mark)
	if cluster.Changed(err) {
		return plugins.Wait(waitLimit, "%s to stop changing", c.Ref)
	}
	return err
}
