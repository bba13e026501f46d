package tosca

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// interfaceDefinition is an interface with all that types and a template have said of it so far.
type interfaceDefinition struct {
	// of is nil for one that a file of 1.x has given no type.
	of                        *entityType
	inputs                    fields
	operations, notifications table[operationDefinition]
}

type operationDefinition struct {
	implementation  term
	inputs, outputs fields
	pos             diag.Pos
}

// level is where an interface is written.
type level int

const (
	inInterfaceType level = iota
	inType
	inTemplate
)

// role knows the two interfaces by their types or by their names, as a 2.0 file may define them itself.
func (i *interfaceDefinition) role(name string) service.Role {
	for _, known := range append(slices.Clone(i.of.types()), name) {
		switch strings.ToLower(known[strings.LastIndexAny(known, ".:")+1:]) {
		case "standard":
			return service.Standard
		case "configure":
			return service.Configure
		}
	}
	return service.Other
}

// interfaceNamed also finds one by its type, which files of 1.x may write in place of its name.
func interfaceNamed(all *table[interfaceDefinition], name string, in *file) (string, *interfaceDefinition) {
	if found := all.get(name); found != nil {
		return name, found
	}
	of := in.find(interfaceKind, name)
	for other, found := range all.all() {
		if of != nil && found.of != nil && found.of.is(of) || in.version != two && strings.EqualFold(name, other) {
			return other, found
		}
	}
	return name, nil
}

// readInterfaces returns inherited with what e adds and refines.
func (r definitionReader) readInterfaces(
	e yaml.Entry, inherited table[interfaceDefinition], at level,
) table[interfaceDefinition] {
	entries := r.named(e)
	if len(entries) == 0 {
		return inherited
	}
	all := inherited.clone()
	for _, entry := range entries {
		name, base := interfaceNamed(&all, entry.Key, r.file)
		stated := entry.Value.Find("type")
		of := r.typeOf(interfaceKind, stated)
		if base == nil && stated.Value == nil {
			if of = r.find(interfaceKind, name); of == nil {
				r.tellUndeclared(entry, at, all.names)
			}
		}
		if base != nil && r.version == two && !of.is(base.of) {
			r.Errorf(shape.At(stated), "the interface %q is of type %s, and %s does not derive from that", name, base.of, of)
		}
		all.set(name, r.readInterface(entry, extend(base, r.completed(of)), at))
	}
	return all
}

func (r definitionReader) tellUndeclared(e yaml.Entry, at level, declared []string) {
	switch implements := e.Value.Get("operations") != nil || !hasOnly(e.Value, "inputs", "description"); {
	case at == inType && r.version == two:
		r.Require(e, "type")
	case at == inTemplate && implements:
		r.Errorf(e.Pos, "the type has no interface %q", e.Key).Hint = hint(r.Report, e.Key, declared)
	case at == inTemplate:
		r.Warnf(e.Pos, "the type has no interface %q, so nothing gets these inputs", e.Key)
	}
}

// extend gives an interface a type, or a more specific one, and keeps what has been said of it.
func extend(base *interfaceDefinition, of *entityType) *interfaceDefinition {
	switch {
	case base == nil && of == nil:
		return &interfaceDefinition{}
	case base == nil:
		return &of.operations
	case of == nil || of == base.of:
		return base
	}
	merged := &interfaceDefinition{of, overlay(of.operations.inputs, base.inputs), of.operations.operations.clone(),
		overlay(of.operations.notifications, base.notifications)}
	for name, said := range base.operations.all() {
		if added := merged.operations.get(name); added != nil {
			said = &operationDefinition{
				said.implementation, overlay(added.inputs, said.inputs), overlay(added.outputs, said.outputs), said.pos,
			}
		}
		merged.operations.set(name, said)
	}
	return merged
}

func overlay[T any](below, above table[T]) table[T] {
	all := below.clone()
	for name, definition := range above.all() {
		all.set(name, definition)
	}
	return all
}

func (r definitionReader) readInterface(e yaml.Entry, base *interfaceDefinition, at level) *interfaceDefinition {
	own := []string{"inputs", "operations", "notifications", "type"}
	if at == inInterfaceType {
		own = []string{"inputs", "operations", "notifications", "derived_from", "version"}
	}
	n, operations := e.Value, r.named(e.Value.Find("operations"))
	if r.version == two {
		r.keys(e, own)
	} else {
		// Before 1.3 the operations stand beside the other keys.
		for _, entry := range r.named(e) {
			if !slices.Contains(own, entry.Key) && entry.Key != "description" && entry.Key != "metadata" {
				operations = append(operations, entry)
			}
		}
	}
	i := *base
	i.inputs = r.readOperands(n.Find("inputs"), i.inputs, at)
	closed := i.of != nil && (at == inTemplate || at == inType && r.version == two)
	i.operations = r.readOperations(operations, i.operations, at, closed)
	i.notifications = r.readOperations(r.named(n.Find("notifications")), i.notifications, at, closed)
	return &i
}

// readOperations lets entries add to inherited, unless that is closed.
func (r definitionReader) readOperations(
	entries []yaml.Entry, inherited table[operationDefinition], at level, closed bool,
) table[operationDefinition] {
	if len(entries) == 0 {
		return inherited
	}
	all := inherited.clone()
	for _, e := range entries {
		o := operationDefinition{}
		if base := all.get(e.Key); base != nil {
			o = *base
		} else if closed {
			r.Errorf(e.Pos, "the interface has no operation %q", e.Key).Hint = hint(r.Report, e.Key, all.names)
			continue
		}
		implementation := e
		if isMapping(e.Value) {
			n := r.keys(e, []string{"implementation", "inputs", "outputs"})
			implementation = n.Find("implementation")
			o.inputs, o.outputs = r.readOperands(n.Find("inputs"), o.inputs, at), r.readOutputs(n.Find("outputs"), o.outputs)
		}
		switch o.pos = e.Pos; {
		case implementation.Value.IsNull(), r.version < simple && isList(e.Value) && len(e.Value.Items) == 0:
		case at == inInterfaceType && r.version == two:
			r.Errorf(implementation.Pos, "an interface type cannot give %q an implementation", e.Key)
		case at == inInterfaceType && implementation == e: // it is a description
		default:
			o.implementation = r.term(implementation.Value)
		}
		all.set(e.Key, &o)
	}
	return all
}

// readOperands reads the inputs of an interface or an operation. A template gives them values, and a type defines them.
func (r definitionReader) readOperands(e yaml.Entry, inherited fields, at level) fields {
	if at == inInterfaceType && r.version == two {
		return r.readFields(e, inherited, asParameter)
	} else if at != inTemplate {
		return r.readFields(e, inherited, asOperand)
	}
	all := inherited.clone()
	for _, entry := range r.named(e) {
		n := entry.Value
		if r.version != two && hasOnly(n, definitionKeys()...) && either(n, "value", "default").Value != nil &&
			either(n, "type", "description").Value != nil {
			all.set(entry.Key, r.readField(entry, all.get(entry.Key), asOperand))
			continue
		}
		f := field{name: entry.Key, schema: &schema{}}
		if base := all.get(entry.Key); base != nil {
			f = *base
		}
		r.checkNotFixed(&f, entry.Pos)
		f.fallback, f.pos = r.term(n), entry.Pos
		f.withhold(f.fallback, r.Report)
		all.set(entry.Key, &f)
	}
	return all
}

func (r definitionReader) readOutputs(e yaml.Entry, inherited fields) fields {
	all := inherited.clone()
	for _, entry := range r.named(e) {
		if isList(entry.Value) {
			all.set(entry.Key, &field{name: entry.Key, mapping: r.term(entry.Value), pos: entry.Pos, schema: &schema{}})
		} else {
			all.set(entry.Key, r.readField(entry, all.get(entry.Key), asParameter))
		}
	}
	return all
}
