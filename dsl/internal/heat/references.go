package heat

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// stackFunctions are those that read the stack itself.
var stackFunctions map[string]func(e *evaluator, args any) any

func init() {
	stackFunctions = map[string]func(*evaluator, any) any{
		"get_param":          (*evaluator).getParam,
		"get_resource":       (*evaluator).getResource,
		"Ref":                (*evaluator).ref,
		"get_attr":           (*evaluator).getAttr,
		"Fn::GetAtt":         (*evaluator).getAttr,
		"get_file":           (*evaluator).getFile,
		"resource_facade":    (*evaluator).facade,
		"Fn::ResourceFacade": (*evaluator).facade,
		"Fn::FindInMap":      (*evaluator).findInMap,
		"Fn::GetAZs":         func(e *evaluator, _ any) any { return e.fromCloud("zones") },
	}
}

// name returns an argument that must be text, and known before deploying.
func (e *evaluator) name(v any, what string) (string, bool) {
	v = e.conditionReader().decide(v, e.at)
	text, isText := v.(string)
	if !isText && v != unknown {
		e.reject("the name of %s must be a string, not %s", what, expr.Kind(v))
	}
	return text, isText
}

func (e *evaluator) getParam(args any) any {
	path := expr.AsList(args)
	if len(path) == 0 {
		path = []any{nil}
	}
	name, known := e.name(path[0], "a parameter")
	if !known {
		return unknown
	}
	v, declared := e.parameters[name]
	if !declared {
		v, declared = e.pseudoParameter(name)
		if !declared {
			d := e.fail("there is no parameter %q", name)
			d.Hint = diag.Suggest(name, maps.Keys(e.parameters))
			d.Upstream = value.Scrub(e.inProperty(notProvided(name)), e.secrets)
			return unknown
		}
	}
	v = e.pick("get_param", v, path[1:])
	if e.early && !hasUnknown(v) {
		// When Heat builds a nested stack its parameters are known, so equal
		// expressions are equal texts, and others are not.
		return value.Transform(value.Reveal(v), func(leaf any) any {
			if call, isLate := leaf.(*value.Call); isLate && call.Name == "as_parameter" {
				return value.SpacedJSON(call.Args.([]any)[3])
			} else if isLate {
				return value.SpacedJSON(call)
			}
			return leaf
		})
	}
	return v
}

func (e *evaluator) pseudoParameter(name string) (any, bool) {
	if e.template.version.isCFN() != strings.HasPrefix(name, "AWS::") {
		return nil, false
	}
	switch name {
	case "OS::stack_id", "AWS::StackId":
		return e.expansion.fact(e.parent, "stack_id", physicalID(e.id())), true
	case "OS::stack_name", "AWS::StackName":
		return e.expansion.fact(e.parent, "stack_name", physicalName(e.id())), true
	case "OS::project_id":
		return e.fromCloud("project"), true
	case "AWS::Region":
		return "ap-southeast-1", true // Heat's answer in every cloud
	}
	return nil, false
}

func (e *evaluator) fromCloud(name string) any {
	source := e.lookup(name, nil)
	if !slices.ContainsFunc(e.required, func(r *resource) bool { return r.node == source.node }) {
		e.require(source)
	}
	return &value.Call{Name: "get_attr", Args: []any{string(source.node.ID), name}, Pos: e.at}
}

// target returns the resource that an argument names, and depends on it.
func (e *evaluator) target(v any, complain func(format string, args ...any) *diag.Diagnostic) *resource {
	name, known := e.name(v, "a resource")
	switch {
	case !known, e.Full():
	case e.template.resources[name].Value == nil:
		complain("there is no resource %q", name).Hint = diag.Suggest(name, maps.Keys(e.template.resources))
	case e.resource(name, e.at) == nil:
		complain("the resource %q does not exist, as its condition is false", name).
			Hint = "refer to it under an if with the same condition"
	default:
		r := e.resource(name, e.at)
		e.require(r)
		return r
	}
	return unresolved
}

func (e *evaluator) getResource(args any) any {
	complain := e.reject
	if e.inOutput {
		complain = e.fail // Heat finds this only when the output is read
	}
	r := e.target(args, complain)
	switch {
	case !e.early || r == unresolved:
		return e.attributeReader().reference(r)
	case r.kind != nil && strings.HasPrefix(r.kind.name, "OS::Neutron::"):
		return nil
	}
	return r.name
}

func (e *evaluator) ref(args any) any {
	name, known := e.name(args, "a parameter or a resource")
	if _, isResource := e.template.resources[name]; isResource && !e.inCondition {
		return e.getResource(name)
	} else if !known {
		return unknown
	}
	return e.getParam(name)
}

func (e *evaluator) getAttr(args any) any {
	path, _ := args.([]any)
	v := e.template.version
	if len(path) == 0 || (len(path) == 1 && v < liberty) || (len(path) > 2 && v.isCFN()) {
		e.reject("the arguments must be a list of a resource and an attribute")
		return unknown
	}
	switch r := e.target(path[0], e.reject); {
	case e.early:
		return nil
	case len(path) == 1:
		return e.attributeReader().allAttributes(r)
	default:
		return e.attributeReader().attribute(r, slices.Clone(path[1:]))
	}
}

func (e *evaluator) getFile(args any) any {
	name, known := e.name(args, "a file")
	if !known {
		return unknown
	}
	text, found := e.texts[e.template.location.Join(name).String()]
	if !found {
		e.fail("%s is not among the stack's files", name).Hint = "write the path out in full: a computed one is not uploaded"
		return unknown
	}
	return text
}

func (e *evaluator) facade(args any) any {
	parent := &resource{}
	if e.parent != nil {
		parent = e.parent
	}
	facade := map[string]any{
		"metadata": parent.metadata, "update_policy": parent.updatePolicy, "deletion_policy": parent.deletionPolicy,
	}
	for key, v := range facade {
		if e.function != "resource_facade" {
			key = cfnKeys[key]
		}
		switch {
		case args != key:
			continue
		case e.parent == nil:
			e.fail("the template is not nested in another")
			return unknown
		case v == nil:
			return map[string]any{}
		}
		return v
	}
	e.reject("the argument must name the metadata, the deletion policy or the update policy")
	return unknown
}

func (e *evaluator) findInMap(args any) any {
	path, _ := args.([]any)
	if len(path) != 3 {
		e.reject("the arguments must be [map, key, value]")
		return unknown
	}
	at := e.template.root.Get("Mappings")
	for _, key := range path {
		key = e.conditionReader().decide(key, e.at)
		if key == unknown {
			return unknown
		}
		next := at.Get(value.Text(key))
		if next == nil {
			e.fail("the mappings have no %q there", value.Text(key)).Hint = diag.Suggest(value.Text(key), at.Keys())
			return unknown
		}
		at = next
	}
	return at.Value()
}
