package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// parentLabel names the deployment that is another's environment.
const parentLabel = "csys-obj-parent"

func init() {
	nameOrPath := Either(Is[string], ListOf(2, isStep))
	Register("get_secret", Function{Usage: "a key, or [key, step, ...]", Accepts: nameOrPath, Live: secret})
	Register("get_capability", Function{Usage: "[deployment, capability, step, ...]", Accepts: ListOf(2, isStep), Live: capability})
	Register("get_environment_capability", Function{Usage: "a name, or [name, step, ...]", Accepts: nameOrPath, Live: environmentCapability})
	Register("get_label", Function{Usage: "a key, or [key, index]", Accepts: Either(Is[string], Tuple(2, Is[string], isIndex)), Live: label})
	Register("get_consumers", Function{
		Usage: "one of ids, names, count", Live: consumers,
		Accepts: func(args any) bool { return args == "ids" || args == "names" || args == "count" },
	})
	Register("get_sys", Function{
		Usage: "a pair, such as [deployment, id]", Accepts: Tuple(2, Is[string], Is[string]),
		Live: func(e *Env, args any) (any, error) { return SystemFact(e.Scope.Deployment(), args.([]any)) },
	})
	Register("get_group_capability", Function{
		Usage: "[group, capability, step, ...]", Accepts: ListOf(2, Either(isStep, Is[[]any])),
		Live: func(*Env, any) (any, error) { return nil, errors.New("deployment groups are not supported") },
	})
}

func isIndex(v any) bool {
	_, err := strconv.Atoi(value.Text(v))
	return err == nil || IsCall(v)
}

func secret(e *Env, args any) (any, error) {
	path := AsList(args)
	whole, err := e.storedSecret(value.Text(path[0]))
	if err != nil || len(path) == 1 {
		return whole, err
	}
	parsed, err := value.ParseJSON([]byte(value.Text(value.Reveal(whole))))
	if err != nil {
		// The parser's error would quote the secret.
		return nil, fmt.Errorf("the secret %q is not JSON, so it has no parts", path[0])
	}
	return e.descend(value.Hide(parsed, whole), path, 1)
}

func capability(e *Env, args any) (any, error) {
	path := args.([]any)
	whole, err := e.Scope.Capability(value.Text(path[0]), value.Text(path[1]))
	if err != nil {
		return nil, err
	}
	return e.descend(whole, path, 2)
}

func environmentCapability(e *Env, args any) (any, error) {
	parents := e.Scope.Deployment().Labels[parentLabel]
	if len(parents) == 0 {
		return nil, fmt.Errorf("the deployment has no label %s to name its environment", parentLabel)
	}
	return capability(e, append([]any{parents[0]}, AsList(args)...))
}

func label(e *Env, args any) (any, error) {
	path := AsList(args)
	deployment := e.Scope.Deployment()
	values, ok := deployment.Labels[path[0].(string)]
	if !ok {
		return nil, fmt.Errorf("the deployment has no label %q", path[0])
	}
	if len(path) > 1 {
		path[1], _ = strconv.ParseInt(value.Text(path[1]), 10, 64) // checked by isIndex
	}
	if written, isSecret := deployment.SecretLabels[path[0].(string)]; isSecret {
		return e.descend(written, path, 1)
	}
	return e.descend(List(values), path, 1)
}

func consumers(e *Env, args any) (any, error) {
	ids := e.Scope.Deployment().Consumers
	if args == "count" {
		return int64(len(ids)), nil
	}
	return List(ids), nil
}

// SystemFact returns what get_sys gives for its arguments.
func SystemFact(d plan.DeploymentFacts, args []any) (any, error) {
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

// List returns texts as a value.
func List(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}
