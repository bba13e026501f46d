package cloudify

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// parentLabel names the deployment that is another's environment.
const parentLabel = "csys-obj-parent"

func addDeploymentFunctions(all expr.Functions) {
	nameOrPath := expr.Either(expr.Is[string], expr.ListOf(2, expr.IsStep))
	all["get_secret"] = expr.Function{
		Usage:   "a key, or [key, step, ...]",
		Accepts: nameOrPath,
		Live:    secret,
		Reads:   plan.StoredSecret,
	}
	all["get_capability"] = expr.Function{
		Usage:   "[deployment, capability, step, ...]",
		Accepts: expr.ListOf(2, expr.IsStep),
		Live:    capability,
		Reads:   plan.Capability,
	}
	all["get_environment_capability"] = expr.Function{
		Usage:   "a name, or [name, step, ...]",
		Accepts: nameOrPath,
		Live:    environmentCapability,
		Reads:   plan.ParentCapability,
	}
	all["get_label"] = expr.Function{
		Usage:   "a key, or [key, index]",
		Accepts: expr.Either(expr.Is[string], expr.Tuple(2, expr.Is[string], isIndex)),
		Live:    label,
	}
	all["get_consumers"] = expr.Function{
		Usage: "one of ids, names, count", Live: consumers,
		Accepts: func(args any) bool { return args == "ids" || args == "names" || args == "count" },
	}
	all["get_sys"] = expr.Function{
		Usage: "a pair, such as [deployment, id]", Accepts: expr.Tuple(2, expr.Is[string], expr.Is[string]),
		Live: func(e *expr.Env, args any) (any, error) { return systemFact(e.Scope.Deployment(), args.([]any)) },
	}
	all["get_group_capability"] = expr.Function{
		Usage: "[group, capability, step, ...]", Accepts: expr.ListOf(2, expr.Either(expr.IsStep, expr.Is[[]any])),
		Live: groupCapability, Reads: plan.GroupCapability,
	}
}

func isIndex(v any) bool {
	_, err := strconv.Atoi(value.Text(v))
	return err == nil || expr.IsCall(v)
}

func secret(e *expr.Env, args any) (any, error) {
	path := expr.AsList(args)
	whole, err := e.StoredSecret(value.Text(path[0]))
	if err != nil || len(path) == 1 {
		return whole, err
	}
	text, isText := value.Reveal(whole).(string)
	if !isText {
		return e.Descend(whole, path, 1)
	}
	parsed, err := value.ParseJSON([]byte(text))
	if err != nil {
		// The parser's error would quote the secret.
		return nil, fmt.Errorf("the secret %q is not JSON, so it has no parts", path[0])
	}
	return e.Descend(value.Hide(parsed, whole), path, 1)
}

func capability(e *expr.Env, args any) (any, error) {
	path := args.([]any)
	whole, err := e.Scope.Capability(value.Text(path[0]), value.Text(path[1]))
	if err != nil {
		return nil, err
	}
	return e.Descend(whole, path, 2)
}

// groupCapability leaves out the members that have none of the capabilities.
func groupCapability(e *expr.Env, args any) (any, error) {
	path := args.([]any)
	names, keyed := expr.AsList(path[1]), false
	if text, isText := path[1].(string); isText {
		text, keyed = strings.CutPrefix(text, "deployment_id:")
		names = []any{text}
	}
	members, err := e.Scope.GroupMembers(value.Text(path[0]))
	if err != nil {
		return nil, err
	}
	list, byID := []any{}, value.Map{}
	for _, id := range members {
		switch own, has, err := memberCapabilities(e, id, names, path[2:]); {
		case err != nil:
			return nil, err
		case has && len(names) == 1:
			list, byID[id] = append(list, own[0]), own[0]
		case has:
			list = append(list, own)
		}
	}
	if keyed {
		return byID, nil
	}
	return list, nil
}

// memberCapabilities has null for each that the deployment lacks, and tells whether it has any.
func memberCapabilities(e *expr.Env, deployment string, names, steps []any) (values []any, has bool, _ error) {
	for _, name := range names {
		v, err := capability(e, append([]any{deployment, name}, steps...))
		if err != nil && !errors.Is(err, plan.ErrNoCapability) {
			return nil, false, err
		}
		values, has = append(values, v), has || err == nil
	}
	return values, has, nil
}

func environmentCapability(e *expr.Env, args any) (any, error) {
	parents := e.Scope.Deployment().Labels[parentLabel]
	if len(parents) == 0 {
		return nil, fmt.Errorf("the deployment has no label %s to name its environment", parentLabel)
	}
	return capability(e, append([]any{parents[0]}, expr.AsList(args)...))
}

func label(e *expr.Env, args any) (any, error) {
	path := expr.AsList(args)
	deployment := e.Scope.Deployment()
	values, ok := deployment.Labels[path[0].(string)]
	if !ok {
		return nil, fmt.Errorf("the deployment has no label %q", path[0])
	}
	if len(path) > 1 {
		path[1], _ = strconv.ParseInt(value.Text(path[1]), 10, 64) // checked by isIndex
	}
	if written, isSecret := deployment.SecretLabels[path[0].(string)]; isSecret {
		return e.Descend(written, path, 1)
	}
	return e.Descend(value.List(values), path, 1)
}

func consumers(e *expr.Env, args any) (any, error) {
	ids := e.Scope.Deployment().Consumers
	if args == "count" {
		return int64(len(ids)), nil
	}
	return value.List(ids), nil
}

// systemFact returns what get_sys gives for its arguments.
func systemFact(d plan.DeploymentFacts, args []any) (any, error) {
	facts := map[string]string{
		"[tenant, name]": d.Tenant, "[deployment, id]": d.ID, "[deployment, name]": d.DisplayName,
		"[deployment, blueprint]": d.Blueprint, "[deployment, owner]": d.Owner,
	}
	asked := fmt.Sprintf("[%s, %s]", args...)
	if fact, known := facts[asked]; known {
		return fact, nil
	}
	return nil, fmt.Errorf("%s is not one of %s", asked, strings.Join(slices.Sorted(maps.Keys(facts)), ", "))
}
