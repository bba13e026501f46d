package tosca

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// kind is what a type is a type of.
type kind int

const (
	dataKind kind = iota
	artifactKind
	capabilityKind
	interfaceKind
	relationshipKind
	nodeKind
	groupKind
	policyKind
	kinds
)

func (k kind) word() string {
	return [...]string{"data", "artifact", "capability", "interface", "relationship", "node", "group", "policy"}[k]
}

func (k kind) String() string  { return k.word() + " type" }
func (k kind) section() string { return k.word() + "_types" }

// entityType is a type of any kind, with all that it inherits.
type entityType struct {
	kind   kind
	name   string
	entry  yaml.Entry
	in     *file
	parent *entityType
	// hierarchy ends with the type's own name.
	hierarchy plan.Hierarchy
	complete  bool
	traits
}

// traits are what a type passes on. Each kind uses only some.
type traits struct {
	properties, attributes fields

	// primitive is the built-in type that a data type comes from, or "" for one with properties.
	primitive string
	shape     schema
	scale     *scale

	extensions []string

	operations   interfaceDefinition
	interfaces   table[interfaceDefinition]
	capabilities table[capabilityDefinition]
	requirements table[requirementDefinition]
	artifacts    table[term]

	// Each of these lists what is valid, or is empty if anything is.
	sources, targets, validCapabilities, validRelationships, members []*entityType
}

// is tells whether t is, or derives from, other. An unknown type, which has been reported, fits all.
func (t *entityType) is(other *entityType) bool {
	if t == nil || other == nil {
		return true
	}
	for ; t != nil; t = t.parent {
		if t == other || t.repeats(other) {
			return true
		}
	}
	return false
}

// repeats tells that two definitions are of one type. Before 2.0 names are global, and it is usual to
// repeat a definition in several files. Only prefixes keep different types of one name apart.
func (t *entityType) repeats(other *entityType) bool {
	if t.name != other.name || t.in == nil || other.in == nil || t.in.version == two {
		return false
	}
	return !t.in.prefixed || !other.in.prefixed || value.Equal(t.entry.Value.Value(), other.entry.Value.Value())
}

// among tells whether t suits a list of valid types.
func (t *entityType) among(valid []*entityType) bool {
	return len(valid) == 0 || slices.ContainsFunc(valid, t.is)
}

func (t *entityType) String() string { return t.name }

func (t *entityType) types() plan.Hierarchy {
	if t == nil {
		return nil
	}
	return t.hierarchy
}

// maxDerivation bounds how many ancestors a type has.
const maxDerivation = 100

// definer completes the types of some files.
type definer struct {
	report *diag.Report
	budget shape.Budget
	// defaults are to be checked once all types are complete.
	defaults []*field
}

func define(files []*file, report *diag.Report) {
	d := &definer{report: report, budget: shape.Budget{Report: report}}
	var all []*entityType
	for _, f := range files {
		for k := range kinds {
			for _, t := range f.types[k].all() {
				all = append(all, t)
				d.link(t)
			}
		}
	}
	for _, t := range all {
		d.trace(t)
	}
	for _, t := range all {
		d.completed(t)
	}
	for _, f := range files {
		for _, declared := range f.functions {
			d.in(f).readSignatures(declared)
		}
	}
	d.checkDefaults()
}

func (d *definer) link(t *entityType) {
	r, from := t.in.reader(d.report), t.entry.Value.Find("derived_from")
	if textOf(from.Value) == t.name && t.in.version != two {
		// A file may add to a normative type under its name.
		if t.parent = simpleProfile().types[t.kind].get(t.name); t.parent != nil {
			return
		}
	}
	t.parent = r.typeOf(t.kind, from)
	if t.parent == nil && t.in.version != two && t.in.main != nil && t.kind != dataKind {
		if root := simpleProfile().types[t.kind].get("Root"); root.name != t.name {
			t.parent = root
		}
	}
}

// trace gives a type its hierarchy, and cuts a line of ancestors that does not end.
func (d *definer) trace(t *entityType) {
	var line []string
	for at := t; at != nil; at = at.parent {
		switch {
		case at == t && line != nil:
			d.report.Errorf(t.entry.Pos, "the %s %q derives from itself: %s", t.kind, t.name, shape.Loop(line, t.name))
		case len(line) > maxDerivation:
			d.report.Errorf(t.entry.Pos, "the %s %q has more than the limit of %d ancestors", t.kind, t.name, maxDerivation)
		default:
			line = append(line, at.name)
			continue
		}
		t.parent, line = nil, line[:1]
		break
	}
	slices.Reverse(line)
	t.hierarchy = line
}

// completed returns t, which may be nil, with its traits.
func (d *definer) completed(t *entityType) *entityType {
	if t == nil || t.complete {
		return t
	}
	t.complete = true
	if parent := d.completed(t.parent); parent != nil {
		t.traits = parent.traits
	}
	size := len(t.properties.names) + len(t.attributes.names) + len(t.capabilities.names) + len(t.requirements.names)
	if d.budget.Spend(size, t.entry.Pos) {
		d.in(t.in).readType(t)
	}
	return t
}

// definitionReader reads what the types of one file define.
type definitionReader struct {
	reader
	*definer
}

func (d *definer) in(f *file) definitionReader { return definitionReader{f.reader(d.report), d} }

func (r definitionReader) readType(t *entityType) {
	allow := func(keys []string, earlier ...string) *yaml.Node {
		return r.keys(t.entry, append(keys, "derived_from", "version"), earlier...)
	}
	var n *yaml.Node
	switch t.kind {
	case dataKind:
		n = allow([]string{
			"properties", "validation", "key_schema", "entry_schema", "data_type", "units", "prefixes", "canonical_unit",
		}, "constraints", "type")
		r.readDataType(t, n)
	case artifactKind:
		n = allow([]string{"properties", "mime_type", "file_ext"})
		r.Text(n.Find("mime_type"))
		t.extensions = nil
		for _, extension := range r.texts(n.Find("file_ext")) {
			t.extensions = append(t.extensions, textOf(extension.Value))
		}
	case capabilityKind:
		n = allow([]string{"properties", "attributes", "valid_source_node_types", "valid_relationship_types"},
			"valid_source_types")
		r.narrow(&t.sources, either(n, "valid_source_node_types", "valid_source_types"), nodeKind)
		r.narrow(&t.validRelationships, n.Find("valid_relationship_types"), relationshipKind)
	case interfaceKind:
		n, t.operations.of = t.entry.Value, t
		t.operations = *r.readInterface(t.entry, &t.operations, inInterfaceType)
	case relationshipKind:
		n = allow([]string{
			"properties", "attributes", "interfaces", "valid_capability_types", "valid_target_node_types",
			"valid_source_node_types",
		}, "valid_target_types")
		r.readEnds(t, n)
	case nodeKind:
		n = allow([]string{"properties", "attributes", "interfaces", "capabilities", "requirements", "artifacts"})
		r.readNodeType(t, n)
	case groupKind:
		n = allow([]string{"properties", "attributes", "members"}, "interfaces", "capabilities", "requirements", "targets")
		r.narrow(&t.members, either(n, "members", "targets"), nodeKind)
	default:
		n = allow([]string{"properties", "targets", "triggers"})
		r.narrow(&t.members, n.Find("targets"), nodeKind, groupKind)
	}
	if stated := n.Find("version"); !stated.Value.IsNull() && !isVersion(stated.Value.Text) {
		r.Errorf(shape.At(stated), "the version of %q must be such as 1.0 or 2.1.0.beta-3", t.name)
	}
	if t.kind != interfaceKind {
		t.properties = r.readFields(n.Find("properties"), t.properties, asProperty)
		t.attributes = r.readFields(n.Find("attributes"), t.attributes, asAttribute)
		t.interfaces = r.readInterfaces(n.Find("interfaces"), t.interfaces, inType)
	}
}

// narrow replaces a list of valid types by the one that is stated, which in 2.0 may not allow more.
func (r definitionReader) narrow(valid *[]*entityType, e yaml.Entry, k kind, others ...kind) {
	if e.Value.IsNull() {
		return
	}
	stated := r.typesOf(e, k, others...)
	for _, t := range stated {
		if r.version == two && !t.among(*valid) {
			r.Errorf(e.Pos, "%q cannot allow %q, which is none of the inherited %v", e.Key, t.name, *valid)
		}
	}
	*valid = stated
}

func (r definitionReader) readEnds(t *entityType, n *yaml.Node) {
	r.narrow(&t.validCapabilities, n.Find("valid_capability_types"), capabilityKind)
	r.narrow(&t.targets, n.Find("valid_target_node_types"), nodeKind)
	r.narrow(&t.sources, n.Find("valid_source_node_types"), nodeKind)
	// Before 2.0 this is meant for capabilities, and often lists nodes.
	if e := n.Find("valid_target_types"); e.Value != nil {
		t.validCapabilities, t.targets = nil, nil
		for _, item := range r.Items(e) {
			if node := r.find(nodeKind, textOf(item.Value)); node != nil && r.find(capabilityKind, textOf(item.Value)) == nil {
				t.targets = append(t.targets, node)
			} else if capability := r.typeOf(capabilityKind, item); capability != nil {
				t.validCapabilities = append(t.validCapabilities, capability)
			}
		}
	}
}

// checkDefaults judges those that need no template.
func (d *definer) checkDefaults() {
	for _, f := range d.defaults {
		for _, given := range []term{f.fallback, f.fixed} {
			if f.withhold(given, d.report); !given.IsNull() {
				(&evaluation{report: d.report, run: &run{}}).fit(given, f.schema, "the default of "+quoted(f.name))
			}
		}
	}
	d.defaults = nil
}
