package cloudify

import (
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

func addAttributeFunctions(all expr.Functions) {
	const usage = "[node, name, step, ...]"
	all["get_property"] = expr.Function{Usage: usage, Accepts: expr.ListOf(2, expr.IsStep), Live: getProperty}
	all["get_attribute"] = expr.Function{
		Usage:   usage,
		Accepts: expr.ListOf(2, expr.IsStep),
		Live:    getAttribute,
		Reads:   plan.Attribute,
		Own:     "SELF",
	}
	all["get_attributes_list"] = expr.Function{
		Usage:   usage,
		Accepts: expr.ListOf(2, expr.IsStep),
		Live:    getAttributesList,
		Reads:   plan.Attribute,
		Own:     "SELF",
	}
	all["get_attributes_dict"] = expr.Function{
		Usage: "[node, attribute, ...], where each attribute is a name or a list of steps, and none is repeated",
		Live:  getAttributesDict,
		Reads: plan.Attribute,
		Own:   "SELF",
		Accepts: func(args any) bool {
			if !expr.ListOf(1, expr.Either(expr.IsStep, expr.ListOf(1, expr.IsStep)))(args) {
				return false
			}
			paths, seen := args.([]any)[1:], map[string]bool{}
			for _, path := range paths {
				seen[expr.Dotted(expr.AsList(path))] = true
			}
			return len(seen) == len(paths)
		},
	}
}

// reader finds the nodes and the instances that a call names.
type reader struct{ *expr.Env }

func getProperty(env *expr.Env, args any) (any, error) {
	e, path := reader{env}, args.([]any)
	node, _, err := e.node(path[0])
	if err != nil {
		return nil, err
	}
	// A property needs no instance, unless a call in it turns out to.
	subject := plan.Subject{}
	if instance, err := e.instance(path[0]); err == nil {
		subject.Self = instance.ID
	}
	defer e.As(subject)()
	return e.Descend(map[string]any(node.Properties), path, 1)
}

func getAttribute(env *expr.Env, args any) (any, error) {
	e, path := reader{env}, args.([]any)
	instance, err := e.instance(path[0])
	if err != nil {
		return nil, err
	}
	return e.attributeOf(instance, path[1:])
}

func getAttributesList(env *expr.Env, args any) (any, error) {
	e, path := reader{env}, args.([]any)
	node, _, err := e.node(path[0])
	if err != nil {
		return nil, err
	}
	instances := e.Scope.InstancesOf(node.ID)
	list := make([]any, len(instances))
	for i, instance := range instances {
		if list[i], err = e.attributeOf(instance, path[1:]); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func getAttributesDict(env *expr.Env, args any) (any, error) {
	e, list := reader{env}, args.([]any)
	node, _, err := e.node(list[0])
	if err != nil {
		return nil, err
	}
	byInstance := map[string]any{}
	for _, instance := range e.Scope.InstancesOf(node.ID) {
		attributes := map[string]any{}
		for _, path := range list[1:] {
			if attributes[expr.Dotted(expr.AsList(path))], err = e.attributeOf(instance, expr.AsList(path)); err != nil {
				return nil, err
			}
		}
		byInstance[string(instance.ID)] = attributes
	}
	return byInstance, nil
}

// attributeOf looks among the runtime properties, then among the node's
// properties. What is in neither is null.
func (e reader) attributeOf(instance *plan.Instance, path []any) (any, error) {
	defer e.As(plan.Subject{Self: instance.ID})()
	under := func(properties value.Map) (any, error) {
		found, err := e.Descend(map[string]any(properties), path, 0)
		if errors.As(err, new(*expr.MissingError)) && !errors.As(err, new(*expr.Error)) {
			return nil, nil
		}
		return found, err
	}
	name := value.Text(path[0])
	published, _ := e.Attribute(instance.ID, name)
	found, err := under(value.Map{name: published})
	switch {
	case found != nil || err != nil:
		return found, err
	case len(path) == 1 && path[0] == "node_instance_id":
		return string(instance.ID), nil
	case len(path) == 1 && path[0] == "node_instance_index":
		return int64(instance.Index), nil
	}
	return under(e.Scope.Node(instance.Node).Properties)
}

// node resolves a node's name, or SELF, SOURCE or TARGET along with the
// instance that it stands for.
func (e reader) node(reference any) (*plan.Node, *plan.Instance, error) {
	var id plan.InstanceID
	switch name := value.Text(reference); name {
	case "SELF":
		id = e.Subject.Self
	case "SOURCE":
		id = e.Subject.Source
	case "TARGET":
		id = e.Subject.Target
	default:
		if node := e.Scope.Node(plan.NodeID(name)); node != nil {
			return node, nil, nil
		}
		return nil, nil, fmt.Errorf("there is no node %q", name)
	}
	instance := e.Scope.Instance(id)
	if instance == nil {
		return nil, nil, fmt.Errorf("%s has no meaning here", reference)
	}
	return e.Scope.Node(instance.Node), instance, nil
}

// instance returns the one that a reference means to the subject.
func (e reader) instance(reference any) (*plan.Instance, error) {
	node, instance, err := e.node(reference)
	if instance != nil || err != nil {
		return instance, err
	}
	if instance = e.InstanceOf(node.ID); instance != nil {
		return instance, nil
	} else if count := len(e.Scope.InstancesOf(node.ID)); count > 0 {
		return nil, fmt.Errorf("the node %q has %d instances, and no relationship or scaling group singles one out",
			node.ID, count)
	}
	return nil, fmt.Errorf("the node %q has no instances", node.ID)
}
