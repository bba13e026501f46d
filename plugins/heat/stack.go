package heat

import (
	"context"
	"log/slog"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// checkStack refuses a group or a nested template early, as its inside is not
// in the graph yet.
func checkStack(ctx context.Context, call *plugins.Call, operations map[string]plugins.Operation) error {
	if call.Operation == plugins.Resize {
		_, err := resized(call)
		return err
	}
	for _, function := range append(value.Strings(mappingOf(call.Self.Properties[plan.ChildrenProperty])["functions"]),
		call.Function) {
		if operations[function] == nil {
			return plugins.Fatalf("resource %q: cfy-go cannot create its %s",
				call.Self.Node, strings.TrimSuffix(function, ".create"))
		}
		if strings.HasSuffix(function, "Deployment.create") {
			if err := checkDeployment(ctx, call); err != nil {
				return err
			}
		}
	}
	return nil
}

func nesterOf(call *plugins.Call) (plugins.Nester, error) {
	nester, ok := call.Engine.(plugins.Nester)
	if !ok {
		return nil, plugins.Fatalf("resource %q needs an engine that can add nodes while it runs", call.Self.Node)
	}
	return nester, nil
}

func createStack(ctx context.Context, call *plugins.Call) (any, error) {
	if !isResourceGroup(call.Self) && !isAutoScaling(call.Self) {
		return nil, nest(ctx, call, nil)
	}
	return nil, nestGroup(ctx, call, func() ([]string, error) { return declaredMembers(call) })
}

func resizeGroup(ctx context.Context, call *plugins.Call) (any, error) {
	return nil, nestGroup(ctx, call, func() ([]string, error) {
		members, err := resized(call)
		if err == nil && call.Inputs["revert"] != true {
			call.Self.Private[previousKey] = call.Self.Private[membersKey]
			delete(call.Self.Private, rostersKey)
		}
		return members, err
	})
}

// PreviewChildren implements plugins.ChildPreviewer.
func (localReviser) PreviewChildren(call *plugins.Call) (children *plan.Plan, err error) {
	var members []string
	if call.Operation == plugins.Resize {
		members, err = resized(call)
	} else if isResourceGroup(call.Self) || isAutoScaling(call.Self) {
		members, err = declaredMembers(call)
	}
	if err == nil {
		children, _, err = compileChildren(call, members)
	}
	return children, err
}

// nestGroup chooses once, though the operation runs again when the members are there.
func nestGroup(ctx context.Context, call *plugins.Call, choose func() ([]string, error)) error {
	group := call.Self
	if call.Memo[membersKey] == nil {
		members, err := choose()
		if err != nil {
			return err
		}
		call.Memo[membersKey], group.Private[membersKey] = anyList(members), anyList(members)
	}
	members := append([]string{}, value.Strings(call.Memo[membersKey])...)
	if err := nest(ctx, call, members); err != nil {
		return err
	}
	group.Private[madeKey] = true
	if isAutoScaling(group) {
		return publishGroup(ctx, call, len(members))
	}
	return nil
}

func compileChildren(call *plugins.Call, members []string) (*plan.Plan, diag.List, error) {
	parent, properties := call.Self, call.Tainted(call.Self.Properties)
	if isResourceGroup(parent) {
		properties = maps.Clone(properties)
		properties["removal_policies"] = []any{map[string]any{"resource_list": parent.Private[removedKey]}}
	}
	if hasLaunchConfiguration(parent) {
		properties = maps.Clone(properties)
		maps.Copy(properties, call.Tainted(value.Map{"earlier_launches": noteLaunches(call, members)}))
	}
	children, problems := dsl.Children(typeFiles(), properties, members)
	if children == nil {
		return nil, nil, plugins.Fatal(problems)
	}
	return children, problems, nil
}

// nest takes no members for what is not a group that can be scaled.
func nest(ctx context.Context, call *plugins.Call, members []string) error {
	nester, err := nesterOf(call)
	if err != nil {
		return err
	}
	children, warnings, err := compileChildren(call, members)
	if err != nil {
		return err
	}
	for _, text := range children.HiddenTexts {
		call.Engine.Conceal(text)
	}
	if members != nil {
		err = nestMembers(ctx, call, nester, members, children)
	} else {
		err = nester.Nest(ctx, children)
	}
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		call.Engine.Log(slog.LevelWarn, warning.String())
	}
	for name, output := range children.Outputs {
		if call.Self.Runtime[name], err = nester.Evaluate(ctx, output.Value.V); err != nil {
			return plugins.Fatal(err)
		}
	}
	return nil
}

func deleteStack(ctx context.Context, call *plugins.Call) (any, error) {
	nester, err := nesterOf(call)
	if err == nil {
		err = nester.Nest(ctx, nil)
	}
	if signals, ok := call.Engine.(plugins.Signals); ok && err == nil && isAutoScaling(call.Self) {
		err = putMailbox(ctx, signals, value.Text(call.Self.Runtime[plan.ResourceID]), nil)
	}
	if err == nil {
		clear(call.Self.Runtime)
		clear(call.Self.Private)
	}
	return nil, err
}
