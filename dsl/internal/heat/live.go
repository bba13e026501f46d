package heat

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// addLiveFunctions adds those that a plan has and a template does not, or not in this form.
func addLiveFunctions(all table) {
	const usage = "as the compiler left them"
	text, anything := expr.Is[string], expr.IsAnything
	all["get_resource"] = expr.Function{Usage: usage, Accepts: text, Live: resourceID, Reads: plan.Identity}
	all["get_attr"] = expr.Function{
		Usage: usage, Accepts: expr.ListOf(2, anything), Live: attributeAt, Reads: plan.LiveAttribute,
	}
	all["get_config"] = expr.Function{Usage: usage, Accepts: expr.ListOf(2, anything), Live: config, Embeds: true}
	all["physical_name"] = expr.Function{Usage: usage, Accepts: text, Live: nameOf}
	all["physical_id"] = expr.Function{Usage: usage, Accepts: text, Live: idOf}
	all["stack_reference"] = expr.Function{Usage: usage, Accepts: text, Live: referenceOf}
	all["grant_edition"] = expr.Function{Usage: usage, Accepts: text, Live: grantEdition}
	all["edition_name"] = expr.Function{Usage: usage, Accepts: expr.Tuple(2, text, text), Live: editionNameOf}
	for name := range missed {
		all.overList(name, usage, expr.ListOf(1, anything),
			func(args []any) (any, error) { return follow(name, args[0], args[1:]), nil })
	}
	all.overList("as_property", usage, expr.ListOf(3, anything), asProperty)
	all.overList("as_parameter", usage, expr.ListOf(4, anything), asParameter)
	all.overList("with_index", usage, expr.Tuple(3, text, text, anything), func(args []any) (any, error) {
		return withIndex(args[2], args[0].(string), args[1].(string)), nil
	})
}

// instanceOf returns a node's one instance, or "".
func instanceOf(e *expr.Env, node any) plan.InstanceID {
	for _, instance := range e.Scope.InstancesOf(plan.NodeID(value.Text(node))) {
		return instance.ID
	}
	return ""
}

func publishedBy(e *expr.Env, node any, name string) any {
	v, _ := e.Attribute(instanceOf(e, node), name)
	return v
}

func resourceID(e *expr.Env, node any) (any, error) {
	return publishedBy(e, node, plan.ResourceID), nil
}

func attributeAt(e *expr.Env, args any) (any, error) {
	path := args.([]any)
	name, _ := path[1].(string)
	v := follow("get_path", publishedBy(e, path[0], name), path[2:])
	if recaller, recalls := e.Scope.(plan.Recaller); recalls && e.Subject.Self != "" {
		if recalled := recaller.Recall(e.Subject.Self, path, value.Reveal(v)); !value.Equal(recalled, v) {
			v = e.TaintAttribute(instanceOf(e, path[0]), name, recalled)
		}
	}
	return value.Clone(v), nil
}

// physicalID is the id of a stack, or of a resource that has none of its own.
func physicalID(node plan.NodeID) any { return &value.Call{Name: "physical_id", Args: string(node)} }

// physicalName is the name of a stack, or of a resource that is given none.
func physicalName(node plan.NodeID) any {
	return &value.Call{Name: "physical_name", Args: string(node)}
}

// StackOf is as in package dsl.
func StackOf(resource plan.NodeID) any {
	stack := resource[:max(strings.LastIndexByte(string(resource), '/'), 0)]
	return []any{physicalName(stack), physicalID(stack)}
}

func digestOf(e *expr.Env, node string) [sha256.Size]byte {
	return sha256.Sum256([]byte(e.Scope.Deployment().UID + "/" + node))
}

// idOf gives what Heat has given, or else a UUID that keeps to plan.StackFamily.
func idOf(e *expr.Env, node any) (any, error) {
	facts := e.Scope.Deployment()
	if inherited := facts.Lineage.IDs[plan.NodeID(node.(string))]; inherited != "" {
		return inherited, nil
	}
	uid := facts.UID
	family := plan.StackFamily(uid)
	if family != "" && node == "" {
		return uid, nil
	}
	sum := digestOf(e, node.(string))
	sum[6], sum[8] = sum[6]&0x0f|0x40, sum[8]&0x3f|0x80
	id := fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	return family + id[len(family):], nil
}

// nameOf gives STACK-RESOURCE-SHORTID, where a nested stack is named likewise.
func nameOf(e *expr.Env, node any) (any, error) { return nameWith(e, node.(string), ""), nil }

// editionNameOf is nameOf with a short id that depends on its second argument too.
func editionNameOf(e *expr.Env, args any) (any, error) {
	texts := value.Strings(args)
	return nameWith(e, texts[0], texts[1]), nil
}

func nameWith(e *expr.Env, node, edition string) string {
	const shortID = 12
	facts := e.Scope.Deployment()
	name, path := cmp.Or(facts.Lineage.Names[""], facts.ID), ""
	for segment := range strings.FieldsFuncSeq(node, func(r rune) bool { return r == '/' }) {
		path += "/" + segment
		sum := digestOf(e, path+edition)
		name += "-" + segment + "-" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])[:shortID])
		name = cmp.Or(facts.Lineage.Names[plan.NodeID(path[1:])], name)
	}
	return name
}

func grantEdition(e *expr.Env, _ any) (any, error) { return e.Scope.Deployment().Grant, nil }

// stackReference is what get_resource gives for a nested template.
func stackReference(node plan.NodeID) any {
	return &value.Call{Name: "stack_reference", Args: string(node)}
}

// referenceOf gives an ARN, as Heat does, in a stack of Heat's API and in one that was adopted. Any other is in no
// project, and has its id.
func referenceOf(e *expr.Env, node any) (any, error) {
	id, err := idOf(e, node)
	facts := e.Scope.Deployment()
	project, inProject := strings.CutPrefix(facts.Tenant, plan.ProjectPrefix)
	if !inProject {
		project = facts.Lineage.Project
	}
	if project == "" {
		return id, err
	}
	return fmt.Sprintf("arn:openstack:heat::%s:stacks/%s/%s", project, nameWith(e, node.(string), ""), id), err
}

// configOf stands for a value that may be or hold the id of a software config, which is
// then replaced by one of that config's runtime properties. The only configs
// that it can mean are those that its expression refers to.
func configOf(call *value.Call, property any) any {
	args := []any{call, property}
	value.Walk(call, func(inner *value.Call) {
		if inner.Name == "get_resource" && !slices.Contains(args[2:], inner.Args) {
			args = append(args, inner.Args)
		}
	})
	return &value.Call{Name: "get_config", Args: args, Pos: call.Pos}
}

func config(e *expr.Env, args any) (any, error) {
	list := args.([]any)
	if list[0] == nil {
		return "", nil
	}
	return value.Transform(list[0], func(leaf any) any {
		for _, node := range list[2:] {
			content, isConfig := e.Attribute(instanceOf(e, node), value.Text(list[1]))
			if isConfig && value.Equal(publishedBy(e, node, plan.ResourceID), leaf) {
				return value.Clone(content)
			}
		}
		return leaf
	}), nil
}

// missed is what each way of following a path gives where it leads nowhere.
var missed = map[string]any{"get_param": "", "get_path": nil}

func follow(function string, v any, path []any) any {
	for i, key := range path {
		if secret, isSecret := value.AsSecret(v); isSecret {
			return value.Hide(follow(function, secret.V, path[i:]), v)
		}
		var found bool
		v, found = step(v, key, function == "get_param")
		if !found {
			return missed[function]
		}
	}
	return v
}

// step indexes v as Python would. With textIndex, "1" is an index too.
func step(v, key any, textIndex bool) (any, bool) {
	if mapping, isMapping := v.(map[string]any); isMapping {
		name, isText := key.(string)
		item, found := mapping[name]
		return item, found && isText
	}
	if text, isText := v.(string); isText {
		v = value.List(strings.Split(text, ""))
	}
	if _, isText := key.(string); isText && textIndex {
		key, _ = toNumber(key)
	}
	items, _ := v.([]any)
	index, isIndex := key.(int64)
	if size := int64(len(items)); isIndex && index >= -size && index < size {
		return items[(index+size)%size], true
	}
	return nil, false
}
