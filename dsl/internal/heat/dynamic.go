package heat

import (
	"embed"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// bundle is all that the inside of a dynamic resource is compiled from, so that
// run time needs no file and no network. A plan holds it as JSON text.
type bundle struct {
	ID             plan.NodeID
	Name, TypeName string
	// Kind names a group's type, and File a nested template.
	Kind, File, Via string
	// From is the template that defines the resource.
	From             string
	DeletionPolicy   string
	Retained         bool
	Depth            int
	Registry         *registry
	Defaults         value.Map
	Documents, Texts map[string]string
	// Names holds what each of the Documents names.
	Names map[string][]string
}

// postpone maps the operations of a dynamic resource, whose inside would have
// been about like sample.
func (s *stack) postpone(r *resource, sample []*plan.Node) {
	r.wanted, r.node.Properties = map[string]any{}, maps.Clone(r.properties.(map[string]any))
	if r.is(resourceGroupType) {
		// A later removal policy may name a member by its reference.
		(&evaluator{stack: s}).want(r, []any{"refs_map"})
	}
	functions := map[string]bool{}
	for _, node := range sample {
		if op, mapped := node.Operations[create]; mapped {
			functions[op.Function] = true
			for _, inner := range value.Strings(schemaOf(node.Properties[plan.ChildrenProperty])["functions"]) {
				functions[inner] = true
			}
		}
	}
	var configs []any
	value.Walk([]any{r.properties, r.metadata}, func(call *value.Call) {
		if call.Name == "get_resource" && s.configs[call.Args] {
			read := func(name string) any { return &value.Call{Name: "get_attr", Args: []any{call.Args, name}} }
			configs = append(configs, map[string]any{"id": call, "config": read("config"), "definition": read("definition")})
		}
	})
	for _, text := range value.Strings(value.Written(r.properties)) {
		if outer := s.expansion.config(text); outer != nil {
			configs = append(configs, outer)
		}
	}
	slices.SortFunc(configs, func(a, b any) int { return strings.Compare(value.SpacedJSON(a), value.SpacedJSON(b)) })
	inputs := map[string]any{
		"bundle":        s.bundle(r),
		"wanted":        r.wanted,
		"configs":       append([]any{}, configs...),
		"functions":     value.List(slices.Sorted(maps.Keys(functions))),
		"stack_id":      physicalID(r.node.ID),
		"stack_name":    physicalName(r.node.ID),
		"metadata":      r.metadata,
		"update_policy": r.updatePolicy,
	}
	s.spend([]any{inputs, r.properties}, r.pos)
	r.node.Properties[plan.ChildrenProperty] = inputs
	r.node.Operations = plan.Operations{
		create: operation("stack.create", nil, r.pos),
		update: operation("stack.create", nil, r.pos),
		remove: operation("stack.delete", nil, r.pos),
	}
	if r.isScalable() {
		r.node.Operations[resize] = operation("stack.resize", nil, r.pos)
	}
}

func (s *stack) bundle(r *resource) string {
	b := bundle{
		ID: r.node.ID, Name: r.name, TypeName: r.typeName, File: r.file, Via: r.via, From: s.template.location.String(),
		DeletionPolicy: r.deletionPolicy, Retained: r.retained, Depth: r.depth, Registry: s.registry,
		Defaults: value.Map{}, Documents: map[string]string{}, Texts: map[string]string{}, Names: map[string][]string{},
	}
	if r.kind != nil {
		b.Kind = r.kind.name
	}
	for name, set := range s.environment.defaults {
		b.Defaults[name] = set.value
	}
	needed := append(s.registry.files(), r.file)
	for _, text := range value.Strings(value.Written(r.properties)) {
		if isTemplateName(text) {
			needed = append(needed, s.template.location.Join(text).String())
		}
	}
	for i := 0; i < len(needed); i++ {
		name := needed[i]
		if text, isText := s.texts[name]; isText {
			b.Texts[name] = text
		}
		if d := s.documents[name]; d != nil && b.Documents[name] == "" && d.text != "" {
			b.Documents[name], b.Names[name], needed = d.text, d.names, append(needed, d.names...)
		}
	}
	text, _ := json.Marshal(b) // it has nothing that JSON lacks
	return string(text)
}

// want has a dynamic resource keep one of its attributes as a runtime property.
func (e *evaluator) want(r *resource, path []any) any {
	steps, known := e.static(path, e.at).([]any)
	if !known {
		return unknown
	}
	key := value.SpacedJSON(steps)
	before, _ := r.wanted[key].(map[string]any)
	r.wanted[key] = map[string]any{"path": steps, "needed": before["needed"] == true || !e.tolerant || e.parent != nil}
	return &value.Call{Name: "get_attr", Args: []any{string(r.node.ID), key}, Pos: e.at}
}

// expansion is the dynamic resource whose inside is being compiled. Its methods
// take a nil expansion for the compilation of a whole stack.
type expansion struct {
	*resource
	inputs  value.Map
	members []string
}

func (h *expansion) is(r *resource) bool { return h != nil && h.resource == r }

func (h *expansion) id() plan.NodeID {
	if h == nil {
		return ""
	}
	return h.node.ID
}

// fact returns an input if parent is the expansion, and else the call for it.
func (h *expansion) fact(parent *resource, name string, late any) any {
	if h.is(parent) {
		return h.inputs[name]
	}
	return late
}

// config returns the software config from outside that has the given id, or nil.
func (h *expansion) config(id any) map[string]any {
	if h != nil {
		for _, config := range mappingsIn(h.inputs["configs"]) {
			if value.Equal(config["id"], id) {
				return config
			}
		}
	}
	return nil
}

// bundled stands for the folder of a bundle's files, in which nothing is read.
var bundled embed.FS

func locate(name string) source.Location {
	if source.IsURL(name) {
		return source.Location{Path: name}
	}
	return source.Location{Files: bundled, Path: name}
}

// Children compiles the inside of a dynamic resource; see dsl.Children.
func Children(types []plan.TypeFile, properties value.Map, members []string, report *diag.Report) *plan.Plan {
	return children(types, properties, members, report, nil)
}

func children(
	types []plan.TypeFile, properties value.Map, members []string, report *diag.Report, described plan.Stacks,
) *plan.Plan {
	inputs, _ := open(properties[plan.ChildrenProperty]).(map[string]any)
	properties = maps.Clone(properties)
	delete(properties, plan.ChildrenProperty)
	var b bundle
	if err := json.Unmarshal([]byte(value.Text(value.Reveal(inputs["bundle"]))), &b); err != nil || b.Registry == nil {
		report.Errorf(diag.Pos{}, "the properties are not those of a nested template or a group")
		return nil
	}
	c := b.unpack(types, report).compilation(report)
	pos := diag.Pos{File: b.From}
	r := &resource{
		definition: definition{
			name: b.Name, typeName: b.TypeName, pos: pos, typePos: pos, deletionPolicy: b.DeletionPolicy,
			properties: map[string]any(properties), metadata: inputs["metadata"], updatePolicy: inputs["update_policy"],
		},
		resolution: resolution{
			c.library[b.Kind],
			b.File,
			b.Via,
		},
		node:     newNode(b.ID, b.TypeName, pos),
		depth:    b.Depth,
		retained: b.Retained,
	}
	c.expansion, c.described = &expansion{r, inputs, members}, described
	outer := &stack{
		compilation: c,
		template:    &template{document: &document{location: locate(b.From)}},
		registry:    b.Registry,
	}
	if r.kind == nil {
		r = outer.nest(r, properties)
	} else {
		r = outer.groupBuilder().group(r)
	}
	outputs := map[string]plan.Output{}
	e := &evaluator{stack: outer, owner: "a reader of " + strconv.Quote(b.Name), at: pos, function: "get_attr"}
	outputs[plan.ResourceID] = plan.Output{Value: value.Box{V: e.attributeReader().reference(r)}}
	wanted, _ := value.Reveal(inputs["wanted"]).(map[string]any)
	for key, item := range wanted {
		request := schemaOf(item)
		e.tolerant, e.failure = request["needed"] != true, nil
		v := e.attributeReader().attribute(r, slices.Clone(expr.AsList(request["path"])))
		if e.failure != nil {
			report.Warnf(e.failure.Pos, "the attribute %s of %q has no value: %s", key, b.Name, e.failure.Message)
			v = nil
		}
		outputs[key] = plan.Output{Value: value.Box{V: v}}
	}
	p := c.newPlan()
	p.Outputs = outputs
	return p
}

func (b *bundle) unpack(types []plan.TypeFile, report *diag.Report) *Blueprint {
	unpacked := &Blueprint{
		library: readLibrary(types, report),
		files:   files{documents: map[string]*document{}, texts: b.Texts},
	}
	unpacked.environment.defaults = map[string]setting{}
	for name, v := range b.Defaults {
		unpacked.environment.defaults[name] = setting{value: v}
	}
	for name, text := range b.Documents {
		if root := yaml.Parse(name, []byte(text), nil, report); root != nil {
			unpacked.documents[name] = &document{locate(name), root, text, b.Names[name]}
		}
	}
	return unpacked
}
