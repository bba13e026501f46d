package heat

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// The keys under which a group remembers its members.
const (
	// membersKey holds their present names, and previousKey those before the last resize.
	membersKey  = "heat.members"
	previousKey = "heat.previous_members"
	// scaledKey holds the declared size that scaling has departed from.
	scaledKey = "heat.scaled_from"
	// nextKey holds a number above all that were used, as no name is used twice.
	nextKey = "heat.next_member"
)

// checkStack refuses a group or a nested template early, as its inside is not
// in the graph yet.
func checkStack(call *plugins.Call, operations map[string]plugins.Operation) error {
	if call.Operation == plugins.Resize {
		_, err := resized(call)
		return err
	}
	for _, function := range value.Strings(call.Inputs["functions"]) {
		if operations[function] == nil {
			return plugins.Fatalf("resource %q: cfy-go cannot create its %s", call.Self.Node, strings.TrimSuffix(function, ".create"))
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

// declaredSize is what a scaled group goes back to when its template changes it.
func declaredSize(call *plugins.Call) string {
	p := call.Self.Properties
	return value.SpacedJSON([]any{p["count"], p["removal_policies"], p["desired_capacity"], p["min_size"], p["max_size"]})
}

func createStack(ctx context.Context, call *plugins.Call) (any, error) {
	var members []string
	if call.Self.Private[scaledKey] == declaredSize(call) {
		members = append([]string{}, value.Strings(call.Self.Private[membersKey])...)
	}
	return nil, nest(ctx, call, members)
}

func nest(ctx context.Context, call *plugins.Call, members []string) error {
	nester, err := nesterOf(call)
	if err != nil {
		return err
	}
	children, problems := dsl.Children(Types(), call.Inputs, call.Self.Properties, members)
	if children == nil {
		return plugins.Fatal(problems)
	}
	remember(call, children)
	if err := nester.Nest(ctx, children); err != nil {
		return err
	}
	for _, warning := range problems {
		call.Engine.Log(slog.LevelWarn, warning.String())
	}
	for name, output := range children.Outputs {
		if call.Self.Runtime[name], err = nester.Evaluate(ctx, output.Value.V); err != nil {
			return plugins.Fatal(err)
		}
	}
	return nil
}

func remember(call *plugins.Call, children *plan.Plan) {
	members := []any{}
	next, _ := call.Self.Private[nextKey].(int64)
	for _, node := range children.Nodes {
		name := strings.TrimPrefix(string(node.ID), string(call.Self.Node)+"/")
		if number, err := strconv.ParseInt(name, 10, 64); err == nil {
			members, next = append(members, name), max(next, number+1)
		}
	}
	call.Self.Private[membersKey], call.Self.Private[nextKey] = members, next
}

func deleteStack(ctx context.Context, call *plugins.Call) (any, error) {
	nester, err := nesterOf(call)
	if err == nil {
		err = nester.Nest(ctx, nil)
	}
	if err == nil {
		clear(call.Self.Runtime)
		delete(call.Self.Private, scaledKey)
	}
	return nil, err
}

func resizeGroup(ctx context.Context, call *plugins.Call) (any, error) {
	// The operation runs again once the members are there, and must not add delta twice.
	if call.Memo[membersKey] == nil {
		members, err := resized(call)
		if err != nil {
			return nil, err
		}
		if call.Inputs["revert"] != true {
			call.Self.Private[previousKey] = call.Self.Private[membersKey]
		}
		call.Memo[membersKey], call.Self.Private[scaledKey] = members, declaredSize(call)
	}
	return nil, nest(ctx, call, append([]string{}, value.Strings(call.Memo[membersKey])...))
}

// resized returns the names of the members after a resize. Those that are asked
// for go first, and then the newest.
func resized(call *plugins.Call) ([]any, error) {
	if call.Inputs["revert"] == true {
		return listOf(call.Self.Private[previousKey]), nil
	}
	members := listOf(call.Self.Private[membersKey])
	delta, _ := call.Inputs["delta"].(int64)
	size := int64(len(members)) + delta
	least, _ := call.Self.Properties["min_size"].(int64)
	most, bounded := call.Self.Properties["max_size"].(int64)
	if !bounded {
		most = plan.MaxInstances
	}
	if size < least || size > most {
		return nil, plugins.Fatalf("group %q must have from %d to %d members, not %d", call.Self.Node, least, most, size)
	}
	for next, _ := call.Self.Private[nextKey].(int64); int64(len(members)) < size; next++ {
		members = append(members, strconv.FormatInt(next, 10))
	}
	include, exclude := value.Strings(call.Inputs["include_instances"]), value.Strings(call.Inputs["exclude_instances"])
	for _, name := range slices.Concat(include, exclude) {
		if !slices.Contains(members, any(name)) {
			return nil, plugins.Fatalf("group %q has no member %q: its members are named by numbers", call.Self.Node, name)
		}
	}
	candidates := value.Strings(members)
	slices.Reverse(candidates)
	gone := map[any]bool{}
	for _, name := range slices.Concat(include, candidates) {
		if int64(len(gone)) < -delta && !slices.Contains(exclude, name) {
			gone[name] = true
		}
	}
	if int64(len(gone)) < -delta {
		return nil, plugins.Fatalf("group %q has too few members that are not excluded", call.Self.Node)
	}
	return slices.DeleteFunc(members, func(name any) bool { return gone[name] }), nil
}

func listOf(v any) []any {
	items, _ := v.([]any)
	return append([]any{}, items...)
}
