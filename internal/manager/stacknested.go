package manager

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

// recompile returns what the nested stack at a path is made from.
func (s *compiler) recompile(
	ctx context.Context, who auth.Principal, view *stackView, path plan.NodeID,
) (plan.Stack, error) {
	stacks, err := s.recompileAround(ctx, who, view, path)
	return stacks[path], err
}

// recompileAround also returns the stacks that are compiled with it. Of a group on the way, it compiles one member.
func (s *compiler) recompileAround(
	ctx context.Context, who auth.Principal, view *stackView, path plan.NodeID,
) (plan.Stacks, error) {
	members := []string{}
	for parent := path; parent != ""; parent = parent.Outer() {
		if node := view.nodes[parent]; node.IsParent() {
			properties := view.known(ctx, node.WithSecrets().Properties, nil)
			return dsl.StacksIn(s.options.Types, properties, members), nil
		}
		members = []string{nameOf(parent)}
	}

	revision, err := store.Read(ctx, s.store, func(v *store.View) (*store.Revision, error) {
		return v.Revisions().Get(view.stack.DeploymentKey, view.Record().Revision)
	})
	if err != nil {
		return nil, err
	}
	_, parsed, err := s.parseStored(ctx, who, revision.Blueprint, revision.Environments, pinOrder{})
	if err != nil {
		return nil, err
	}
	return parsed.Stacks(value.RevealMap(view.Topology().Plan().Inputs)), nil
}

// known evaluates what can be told now, and has unknown for the rest. Secrets stay tainted.
func (v *stackView) known(ctx context.Context, expressions value.Map, unknown any) value.Map {
	known, _ := value.Transform(expressions, func(leaf any) any {
		if _, isCall := leaf.(*value.Call); !isCall {
			return leaf
		} else if evaluated, _ := v.Evaluate(ctx, value.Map{"": leaf}); evaluated[""] != nil {
			return evaluated[""]
		}
		return unknown
	}).(map[string]any)
	return known
}

func (s *Stacks) getNested(ctx context.Context, who auth.Principal, ref StackRef, root Stack) (Stack, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		return Stack{}, err
	}
	told, err := s.storyOf(ctx, view)
	if err != nil {
		return Stack{}, err
	}
	source, err := s.compiler.recompile(ctx, who, view, view.path)

	nested := view.nestedStack(view.path, root, told)
	nested.Description = source.Description
	nested.Parameters = view.Redactor().ShowMap(view.known(ctx, source.Parameters, ""))
	for name, declared := range source.Declared {
		if declared.Hidden {
			nested.Parameters[name] = value.Redacted
		}
	}
	return nested, err
}

// nestedStack describes the one at a path, as its resource stands.
func (v *stackView) nestedStack(path plan.NodeID, root Stack, told *story) Stack {
	resource := v.show(v.nodes[path], told)
	nested := Stack{
		StackRef: v.refs[path], Parent: v.refs[path.Outer()].ID, Owner: root.Owner, Timeout: root.Timeout,
		Progress: resource.Progress, CreatedAt: resource.CreatedAt,
	}
	if resource.Action != store.StackCreate {
		nested.UpdatedAt = resource.UpdatedAt
	}
	return nested
}

// within lists the nested stacks that have been begun, at any depth.
func (s *Stacks) within(ctx context.Context, who auth.Principal, root Stack) (nested []Stack, err error) {
	view, err := s.view(ctx, who, root.StackRef)
	if err != nil || len(view.refs) == 1 {
		return nil, err
	}
	told, err := s.storyOf(ctx, view)
	if err != nil {
		return nil, err
	}
	for _, path := range slices.Sorted(maps.Keys(view.refs))[1:] {
		if stack := view.nestedStack(path, root, told); stack.Action != store.StackInit {
			nested = append(nested, stack)
		}
	}
	return nested, nil
}

// groupTemplate stands for the one that Heat makes up for a group.
func (v *stackView) groupTemplate() string {
	resources := map[string]any{}
	for _, member := range v.members[v.path] {
		resources[nameOf(member.ID)] = map[string]any{
			"type": member.Types.Type(), "properties": map[string]any(showNode(v.Redactor(), member).Properties),
		}
	}
	return value.SpacedJSON(map[string]any{"heat_template_version": "2015-04-30", "resources": resources})
}
