package tosca

import (
	"errors"
	"fmt"
	"maps"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/lower"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// stepInto takes [VALUE, STEP...].
const stepInto = callPrefix + "step"

// pureFunctions holds them by the names that templates use.
var pureFunctions = sync.OnceValue(func() expr.Functions {
	all := expr.Functions{}
	for _, add := range []func(expr.Functions){addLogic, addMembership, addText, addSets, addArithmetic} {
		add(all)
	}
	return all
})

// functions holds them by the names that plans use.
var functions = sync.OnceValue(func() expr.Functions {
	all := expr.Functions{
		service.GetAttribute: {
			Usage: "[node, attribute, fallback, step, ...]", Accepts: expr.ListOf(3, expr.IsAnything),
			Live: getAttribute, Reads: plan.Attribute, Own: service.Self, Lazy: true,
		},
		service.GetArtifact: pure("[file, location]", 1, 2, func(args []any) (any, error) {
			wanted := map[string]any{service.ArtifactFile: args[0]}
			if len(args) > 1 {
				wanted[service.ArtifactLocation] = args[1]
			}
			return wanted, nil
		}),
		stepInto: pure("[value, step, ...]", 1, many, func(args []any) (any, error) {
			return descend(args[0], append([]any{"the value"}, args[1:]...))
		}),
	}
	maps.Copy(all, lower.Functions())
	for name, f := range pureFunctions() {
		apply := f.Pure
		f.Pure = func(args any) (any, error) {
			result, err := apply(args)
			return plain(result), err
		}
		all[callPrefix+name] = f
	}
	all[applyAs] = pure("[type, function, argument, ...]", 2, many, applyTyped)
	return all
})

// typedFunctions are those for compiling, whose results keep their types.
var typedFunctions = sync.OnceValue(func() expr.Functions {
	all := maps.Clone(functions())
	for name, f := range pureFunctions() {
		all[callPrefix+name] = f
	}
	return all
})

// descend follows a path, of which the first item only names v.
func descend(v any, path []any) (any, error) {
	for i := 1; i < len(path); i++ {
		var missing *expr.MissingError
		if v, missing = expr.Step(v, path[:i+1]); missing != nil {
			return nil, missing
		}
	}
	return v, nil
}

func getAttribute(e *expr.Env, args any) (any, error) {
	list := args.([]any)
	name := value.Text(list[1])
	steps, err := e.Evaluate(list[3:])
	if err != nil {
		return nil, err
	}
	return ofInstances(e, list[0], func(instance *plan.Instance) (v any, err error) {
		if v, _ = e.Attribute(instance.ID, name); v == nil {
			defer e.As(plan.Subject{Self: instance.ID})()
			if v, err = e.Evaluate(list[2]); v == nil || err != nil {
				return nil, err
			}
		}
		return descend(v, append([]any{name}, value.Reveal(steps).([]any)...))
	})
}

// ofInstances reads the one instance of a node that the subject means, or else makes a list of them all.
func ofInstances(e *expr.Env, node any, read func(*plan.Instance) (any, error)) (any, error) {
	subjects := map[any]plan.InstanceID{
		service.Self: e.Subject.Self, service.Source: e.Subject.Source, service.Target: e.Subject.Target,
	}
	if id, isKeyword := subjects[node]; isKeyword {
		if instance := e.Scope.Instance(id); instance != nil {
			return read(instance)
		}
		return nil, fmt.Errorf("%s has no meaning here", node)
	}
	id := plan.NodeID(value.Text(node))
	if e.Scope.Node(id) == nil {
		return nil, errors.New("there is no node " + quoted(string(id)))
	} else if one := e.InstanceOf(id); one != nil {
		return read(one)
	}
	all := []any{}
	for _, instance := range e.Scope.InstancesOf(id) {
		v, err := read(instance)
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}
