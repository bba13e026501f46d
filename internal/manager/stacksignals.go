package manager

import (
	"context"
	"maps"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// mailboxOf addresses a resource as its URL would. The Mailbox is "" if it has none.
func (s *Stacks) mailboxOf(ctx context.Context, view *stackView, node *plan.Node) (Delivery, error) {
	key := view.stack.DeploymentKey
	name, err := store.Read(ctx, s.store, func(v *store.View) (string, error) {
		return v.Mailboxes().OpenedBy(key, view.recordOf(node))
	})
	return Delivery{Signal: plugins.Signal{Mailbox: name}, Deployment: key, Knows: func(string) bool { return true }}, err
}

// reach finds a resource for one who may signal it.
func (s *Stacks) reach(
	ctx context.Context, who auth.Principal, ref StackRef, name string,
) (view *stackView, node *plan.Node, err error) {
	if err := who.Require(auth.Author); err != nil {
		return nil, nil, err
	}
	if view, err = s.view(ctx, who, ref); err == nil {
		node, err = view.resource(name)
	}
	return view, node, err
}

// Signal sends a body to a resource, as a request to its URL would.
func (s *Stacks) Signal(ctx context.Context, who auth.Principal, ref StackRef, name string, body []byte) error {
	view, node, err := s.reach(ctx, who, ref, name)
	if err != nil {
		return err
	}
	if err := s.refuseIfSuspended(ctx, view.Record(), view.recordOf(node)); err != nil {
		return err
	}
	delivery, err := s.mailboxOf(ctx, view, node)
	if err != nil {
		return err
	} else if delivery.Mailbox == "" {
		return fault.New(fault.WrongState, "signal is not supported for resource %s, which awaits none", name)
	}
	delivery.Body = body
	if _, err := s.signals.Deliver(ctx, delivery); !fault.Conflict.Is(err) || !isPolicy(node) {
		return err
	}
	return nil // as Heat answers during a cooldown
}

func isPolicy(node *plan.Node) bool {
	return node.Types.Is("OS::Heat::ScalingPolicy") || node.Types.Is("AWS::AutoScaling::ScalingPolicy")
}

// Metadata returns a resource's. A server that polls has its software deployments there, with their inputs and
// the URLs that end them, so it is not for readers.
func (s *Stacks) Metadata(ctx context.Context, who auth.Principal, ref StackRef, name string) (value.Box, error) {
	view, node, err := s.reach(ctx, who, ref, name)
	if err != nil {
		return value.Box{}, err
	}
	delivery, err := s.mailboxOf(ctx, view, node)
	if err != nil {
		return value.Box{}, err
	}
	if delivery.Poll = true; delivery.Mailbox != "" {
		// A mailbox that only takes signals refuses a poll.
		if answer, err := s.signals.Deliver(ctx, delivery); !fault.Invalid.Is(err) {
			return value.Box{V: answer.Body}, err
		}
	}
	declared := node.WithSecrets().Operations[lifecycle.Create].Inputs["metadata"]
	if dsl.IsStack(node) {
		source, err := s.compiler.recompile(ctx, who, view, node.ID)
		if err != nil {
			return value.Box{}, err
		}
		declared = source.Metadata.V
	}
	evaluated, err := view.Evaluate(ctx, value.Map{name: declared})
	if err != nil {
		return value.Box{}, fault.New(fault.WrongState, "the metadata has no value yet: %v", err)
	}

	metadata := map[string]any{}
	shown, _ := view.Redactor().Show(evaluated[name]).(map[string]any)
	maps.Copy(metadata, shown)
	if node.Types.Is("OS::Heat::AutoScalingGroup") {
		metadata["scaling_in_progress"] = view.Record().Busy()
	}
	return value.Box{V: metadata}, nil
}
