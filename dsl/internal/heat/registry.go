package heat

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// registry is the resource_registry as one stack sees it.
type registry struct {
	// Types is by a type's name, or by a prefix that ends in *.
	Types map[string]mapping
	// ByResource holds what applies to one resource, and below it.
	ByResource map[string]*registry
	// Hooks and Restrictions are those of an entry of ByResource.
	Hooks        []plan.Hook        `json:",omitempty"`
	Restrictions []plan.Restriction `json:",omitempty"`
}

// mapping leads to another type's name, or to the location of a template.
type mapping struct {
	Target string
	IsFile bool
}

// stockAliases are those of Heat's default environment, and its retired types, which do nothing there either.
var stockAliases = map[string]string{
	"OS::Quantum*": "OS::Neutron*",

	"OS::Ceilometer::GnocchiResourcesAlarm":              "OS::Aodh::GnocchiResourcesAlarm",
	"OS::Ceilometer::GnocchiAggregationByMetricsAlarm":   "OS::Aodh::GnocchiAggregationByMetricsAlarm",
	"OS::Ceilometer::GnocchiAggregationByResourcesAlarm": "OS::Aodh::GnocchiAggregationByResourcesAlarm",
	"OS::Ceilometer::Alarm":                              "OS::Aodh::Alarm",
	"OS::Metering::Alarm":                                "OS::Aodh::Alarm",

	"OS::Heat::HARestarter":            noneType,
	"OS::Aodh::CombinationAlarm":       noneType,
	"OS::Ceilometer::CombinationAlarm": noneType,
	"OS::Designate::Domain":            noneType,
	"OS::Designate::Record":            noneType,
}

func newRegistry() *registry {
	return &registry{Types: map[string]mapping{}, ByResource: map[string]*registry{}}
}

// resolution is what a type stands for: a built-in type, or else a template.
type resolution struct {
	// kind is nil for a template.
	kind *resourceType
	file string
	// via is the key of the entry that led to the template.
	via string
}

// resolve tries the entries for the resource itself, then the general ones in
// Heat's order, and then the built-in types.
func (r *registry) resolve(library library, typeName, resource string, tried map[string]bool) (resolution, bool) {
	const maxAliases = 50
	if tried[typeName] || len(tried) > maxAliases {
		return resolution{}, false
	}
	tried[typeName] = true
	var candidates []mapping
	var keys []string
	if own := r.ByResource[resource]; own != nil && own.Types[typeName].Target != "" {
		candidates, keys = append(candidates, own.Types[typeName]), append(keys, "")
	}
	for end := range len(typeName) + 1 {
		if m, found := r.Types[typeName[:end]+"*"]; found && m.Target != typeName {
			if prefix, isPrefix := strings.CutSuffix(m.Target, "*"); isPrefix {
				m.Target = prefix + typeName[end:]
			}
			candidates, keys = append(candidates, m), append(keys, typeName[:end]+"*")
		}
	}
	if m, found := r.Types[typeName]; found {
		candidates, keys = append(candidates, m), append(keys, typeName)
	}
	for i, m := range candidates {
		if m.IsFile {
			return resolution{file: m.Target, via: keys[i]}, true
		}
		if found, ok := r.resolve(library, m.Target, resource, tried); ok {
			return found, true
		}
	}
	return resolution{kind: library[typeName]}, library[typeName] != nil
}

// files lists the templates that the registry leads to.
func (r *registry) files() (names []string) {
	for _, m := range r.Types {
		if m.IsFile {
			names = append(names, m.Target)
		}
	}
	for _, inner := range r.ByResource {
		names = append(names, inner.files()...)
	}
	return names
}

// below returns the registry of the stack that a resource stands for. It lacks
// the entry that led there, so a template can wrap the type that it replaces.
func (r *registry) below(resource, via string) *registry {
	inner := &registry{Types: r.Types, ByResource: map[string]*registry{}}
	if via != "" {
		inner.Types = maps.Clone(r.Types)
		delete(inner.Types, via)
	}
	for _, pattern := range slices.Sorted(maps.Keys(r.ByResource)) {
		if matchesName(pattern, resource) {
			maps.Copy(inner.ByResource, r.ByResource[pattern].ByResource)
		}
	}
	return inner
}
