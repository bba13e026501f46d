package heat

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const (
	resourceGroupType = "OS::Heat::ResourceGroup"
	chainType         = "OS::Heat::ResourceChain"
	autoScalingType   = "OS::Heat::AutoScalingGroup"
)

// groupKinds gives, for each type of group, the function that adds its members
// to the stack inside it. It tells whether they are all known.
var groupKinds map[string]func(inner groupBuilder, properties map[string]any) bool

func init() {
	groupKinds = map[string]func(groupBuilder, map[string]any) bool{
		resourceGroupType: groupBuilder.addResourceGroup,
		autoScalingType:   groupBuilder.addAutoScalingGroup,
		chainType:         groupBuilder.addChain,
	}
	for _, member := range []string{"OS::Heat::SoftwareDeployment", "OS::Heat::StructuredDeployment"} {
		add := func(s groupBuilder, properties map[string]any) bool { return s.addDeployments(member, properties) }
		groupKinds[member+"Group"], groupKinds[member+"s"] = add, add
	}
}

// groupBuilder adds the members of a group, a chain or a set of deployments to its stack.
type groupBuilder struct{ *stack }

func (s *stack) groupBuilder() groupBuilder { return groupBuilder{s} }

func (s groupBuilder) group(r *resource) *resource {
	if !s.open(r, s.template) {
		return unresolved
	}
	first := len(s.nodes)
	r.complete = groupKinds[r.kind.name](r.inner.groupBuilder(), r.properties.(map[string]any))
	r.inner.describe()
	if !r.complete && !r.dynamic {
		return unresolved
	}
	r.dynamic = r.dynamic || (r.isScalable() && !s.expansion.is(r))
	return s.close(r, first, r.members)
}

func (r *resource) isScalable() bool {
	return r.kind != nil && (r.kind.name == resourceGroupType || r.kind.name == autoScalingType)
}

// addMember tells whether more are worth adding.
func (s groupBuilder) addMember(d definition) bool {
	d.pos, d.typePos, d.deletionPolicy, d.member = s.parent.pos, cmp.Or(d.typePos, s.parent.typePos), "Delete", true
	member := unresolved
	if resolved, found := s.resolveType(d); found {
		member = s.instantiate(d, resolved)
	}
	s.resources[d.name], s.parent.members = member, append(s.parent.members, member)
	return member != unresolved
}

// staticTop is static for v itself, but not what it contains.
func (s groupBuilder) staticTop(v any) any {
	v = open(v)
	if expr.IsCall(v) {
		return s.static(v, s.parent.pos)
	}
	return v
}

// pattern reads the definition that all members are made from.
func (s groupBuilder) pattern(properties map[string]any, key string) (d definition, known bool) {
	body, _ := s.staticTop(properties[key]).(map[string]any)
	written := s.parent.written.Value.Get(key)
	d = definition{
		typePos:  shape.At(written.Find("type")),
		written:  written.Find("properties"),
		metadata: body["metadata"],
	}
	d.typeName, known = s.staticTop(body["type"]).(string)
	d.properties = s.staticTop(body["properties"])
	if d.properties == nil {
		d.properties = map[string]any{}
	}
	return d, known && d.properties != unknown
}

// addCopies adds members with the lowest numbers that are not skipped.
func (s groupBuilder) addCopies(size any, skipped map[string]bool, member func(name string) definition) bool {
	count, known := s.staticTop(size).(int64)
	if count > maxResources {
		s.Errorf(s.parent.pos, "the group %q passes the limit of %d resources", s.parent.name, maxResources)
		return false
	} else if s.allowed > 0 && count > int64(s.allowed) {
		s.refuseSize(s.parent.pos)
		return false
	}
	if s.expansion.is(s.parent) && s.expansion.members != nil {
		return !slices.ContainsFunc(s.expansion.members, func(name string) bool { return !s.addMember(member(name)) })
	}
	// One member shows the mistakes of all.
	if s.parent.dynamic || (s.checking && count > 1) {
		count, known = 1, false
	}
	for number := 0; int64(len(s.parent.members)) < count; number++ {
		if name := strconv.Itoa(number); !skipped[name] && !s.addMember(member(name)) {
			return false
		}
	}
	return known
}

func (s groupBuilder) removedNames(properties map[string]any) (skipped map[string]bool, known bool) {
	skipped = map[string]bool{}
	policies := s.static(properties["removal_policies"], s.parent.pos)
	for _, policy := range mappingsIn(policies) {
		names, _ := policy["resource_list"].([]any)
		for _, name := range names {
			skipped[value.Text(name)] = true
		}
	}
	return skipped, policies != unknown
}

func (s groupBuilder) addResourceGroup(properties map[string]any) bool {
	skipped, hasNames := s.removedNames(properties)
	pattern, known := s.pattern(properties, "resource_def")
	variable, hasVariable := s.staticTop(properties["index_var"]).(string)
	return known && hasVariable && s.addCopies(properties["count"], skipped, func(name string) definition {
		d := pattern
		numbered, _ := withIndex(d.properties, variable, name).(map[string]any)
		maps.DeleteFunc(numbered, func(_ string, v any) bool { return v == nil })
		d.name, d.properties = name, numbered
		return d
	}) && hasNames
}

// withIndex replaces a group's variable in the strings of v, as soon as they are known.
func withIndex(v any, variable, index string) any {
	return value.Transform(v, func(leaf any) any {
		if secret, isSecret := value.AsSecret(leaf); isSecret {
			secret.V, secret.Shown = withIndex(secret.V, variable, index), strings.ReplaceAll(secret.Shown, variable, index)
			return secret.Tainted()
		}
		switch leaf := leaf.(type) {
		case string:
			return strings.ReplaceAll(leaf, variable, index)
		case *value.Call:
			mentions := func(text string) bool { return strings.Contains(text, variable) }
			if slices.ContainsFunc(value.Strings(value.Written(leaf)), mentions) {
				return &value.Call{Name: "with_index", Args: []any{variable, index, leaf}, Pos: leaf.Pos}
			}
		}
		return leaf
	})
}

func (s groupBuilder) addAutoScalingGroup(properties map[string]any) bool {
	size, stated := properties["desired_capacity"]
	if !stated {
		size = properties["min_size"]
	}
	pattern, known := s.pattern(properties, "resource")
	earlier := map[string]definition{}
	launches, _ := open(properties["earlier_launches"]).([]any)
	for _, launch := range launches {
		fields := schemaOf(open(launch))
		kept, _ := s.pattern(fields, "definition")
		for _, name := range value.Strings(value.Reveal(fields["members"])) {
			earlier[name] = kept
		}
	}
	return known && s.addCopies(size, nil, func(name string) definition {
		d, keeps := earlier[name]
		if !keeps {
			d = pattern
		}
		d.name = name
		return d
	})
}

func (s groupBuilder) addChain(properties map[string]any) bool {
	types, known := s.static(properties["resources"], s.parent.pos).([]any)
	concurrent, shared := s.staticTop(properties["concurrent"]), s.staticTop(properties["resource_properties"])
	if shared == nil {
		shared = map[string]any{}
	}
	for i, typeName := range types {
		d := definition{
			name:       strconv.Itoa(i),
			typeName:   value.Text(typeName),
			properties: shared,
			written:    s.parent.written.Value.Find("resource_properties"),
		}
		if i > 0 && concurrent != true {
			d.requires = s.parent.members[i-1 : i]
		}
		if !s.addMember(d) {
			return false
		}
	}
	return known && concurrent != unknown
}

func (s groupBuilder) addDeployments(memberType string, properties map[string]any) bool {
	servers, known := s.staticTop(properties["servers"]).(map[string]any)
	if !known && s.parent.dynamic {
		servers = map[string]any{"0": unknown} // one member shows what all will need
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		own := maps.Clone(properties)
		delete(own, "servers")
		own["server"] = servers[name]
		if name == "" || strings.Contains(name, "/") {
			s.Errorf(s.parent.pos, "the names in the servers of %q cannot be empty or hold a /", s.parent.name)
			return false
		}
		defined := definition{name: name, typeName: memberType, properties: own, written: yaml.Entry{Pos: s.parent.pos}}
		if !s.addMember(defined) {
			return false
		}
	}
	return known
}
