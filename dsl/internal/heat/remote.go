package heat

import (
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// remoteStackType is a stack of its own, which a region's Orchestration API makes from a template's text.
const remoteStackType = "OS::Heat::Stack"

// gatherRemote reads the files that the template of a remote stack names, as Heat's client does.
func (l *loader) gatherRemote(d *document, template *yaml.Node, chain []diag.Pos) {
	if name, isFile := template.Get("get_file").AsString(); isFile {
		unread := (&diag.Report{}).Errorf // get_file tells of that
		l.template(d.location.Join(name), append([]diag.Pos{template.Pos}, chain...), unread)
	} else if text, isText := template.AsString(); isText {
		l.gather(d, yaml.Parse("", []byte(text), nil, &diag.Report{}), chain)
	}
}

// restateRemote adds to the properties what must be sent with the template, so that an update sees that change too.
func (s *stack) restateRemote(r *resource, _, fitted map[string]any) *resource {
	enclosed := enclosure{stack: s, resource: r, files: map[string]any{}, from: map[string]string{}}
	at := s.template.location
	if name, isFile := r.written.Value.Get("template").Get("get_file").AsString(); isFile {
		at = at.Join(name)
	}
	if text, known := value.Reveal(fitted["template"]).(string); known {
		enclosed.addNamed(at, yaml.Parse("", []byte(text), nil, &diag.Report{}))
	}

	defaults := map[string]any{}
	for name, set := range s.environment.defaults {
		defaults[name] = value.Portable(set.value)
	}
	registered := s.registry.below(r.name, r.via)
	types := enclosed.register(&registry{Types: registered.Types})
	types["resources"] = enclosed.register(&registry{ByResource: registered.ByResource})
	environment := map[string]any{"parameter_defaults": defaults, "resource_registry": types}

	// Nothing tells which of a shared environment's values are secret.
	fitted["enclosed"] = hide(value.SpacedJSON(map[string]any{"files": enclosed.files, "environment": environment}), nil)
	// The remote stack's trust ends with the one that it was made through.
	fitted["grant"] = &value.Call{Name: "grant_edition", Args: ""}
	s.mapOperations(r)
	return r
}

// enclosure gathers files under the names that templates have for them.
type enclosure struct {
	*stack
	resource *resource
	files    map[string]any
	// from has the location of each.
	from map[string]string
}

func (e enclosure) addNamed(at source.Location, n *yaml.Node) {
	for _, item := range n.Elements() {
		e.addNamed(at, item)
	}
	for _, entry := range n.Pairs() {
		name, isText := entry.Value.AsString()
		if isText && slices.Contains([]string{"get_file", "type", "Type", "TemplateURL"}, entry.Key) {
			e.add(name, at.Join(name).String())
		}
		e.addNamed(at, entry.Value)
	}
}

// add passes over a name that is no file's, such as a built-in type's.
func (e enclosure) add(name, location string) {
	text, isText := e.texts[location]
	d := e.documents[location]
	switch earlier, added := e.from[name]; {
	case !isText && d == nil, earlier == location:
	case added:
		e.Errorf(e.resource.pos, "%q needs both %s and %s under the name %s: a remote stack can have only one",
			e.resource.name, earlier, location, name)
	case d != nil:
		e.files[name], e.from[name] = d.text, location
		e.addNamed(d.location, d.root)
	default:
		e.files[name], e.from[name] = text, location
	}
}

// register returns a registry as an environment has it, and adds its templates.
func (e enclosure) register(r *registry) map[string]any {
	section := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(r.Types)) {
		section[name] = r.Types[name].Target
		if r.Types[name].IsFile {
			e.add(r.Types[name].Target, r.Types[name].Target)
		}
	}
	for name, inner := range r.ByResource {
		section[name] = e.register(inner)
	}
	return section
}
