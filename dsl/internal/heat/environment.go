package heat

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// environment is all of a stack's environment files, merged.
type environment struct {
	parameters, defaults map[string]setting
	registry             *registry
	// strategies holds how each parameter's values are merged.
	strategies map[string]string
	// places holds where each parameter is given a value, in any of the files.
	places map[string][]diag.Pos
}

type setting struct {
	value any
	pos   diag.Pos
}

func (l *loader) environment(into *environment, d *document) {
	r := shape.Reader{Report: l.report}
	body := r.Fields(yaml.Entry{Key: d.location.String(), Pos: d.root.Pos, Value: d.root}, "parameters",
		"parameter_defaults", "resource_registry", "parameter_merge_strategies", "encrypted_param_names", "event_sinks")
	if sinks := body.Find("event_sinks"); len(r.Items(sinks)) > 0 {
		r.Warnf(sinks.Pos, "event_sinks is not supported, and has no effect")
	}
	strategies := body.Find("parameter_merge_strategies")
	for _, entry := range r.Entries(strategies) {
		if known := []string{"overwrite", "merge", "deep_merge"}; !slices.Contains(known, r.Text(entry)) {
			r.Errorf(shape.At(entry), "there is no merge strategy %q", entry.Value.Text).Hint = diag.Suggest(entry.Value.Text,
				slices.Values(known))
		}
	}
	sections := map[string]map[string]setting{"parameters": into.parameters, "parameter_defaults": into.defaults}
	for key, settings := range sections {
		for _, entry := range r.Entries(body.Find(key)) {
			into.places[entry.Key] = append(into.places[entry.Key], entry.Places()...)
			if !entry.Value.IsNull() {
				merged := merge(settings[entry.Key].value, entry.Value.Value(), into.strategy(entry.Key, strategies.Value))
				settings[entry.Key] = setting{merged, entry.Pos}
			}
		}
	}
	registered, base := body.Find("resource_registry"), d.location
	if url, stated := registered.Value.Get("base_url").AsString(); stated {
		base = source.Location{Path: strings.TrimSuffix(url, "/") + "/"}
	}
	l.register(into.registry, into.registry, registered, base)
}

// strategy keeps a parameter's strategy for the files that follow.
func (e *environment) strategy(parameter string, stated *yaml.Node) string {
	if own, found := stated.Get(parameter).AsString(); found {
		e.strategies[parameter] = own
	} else if e.strategies[parameter] == "" {
		e.strategies[parameter], _ = stated.Get("default").AsString()
	}
	return e.strategies[parameter]
}

func merge(old, next any, strategy string) any {
	if strategy != "merge" && strategy != "deep_merge" {
		return next
	}
	switch next := next.(type) {
	case string:
		if before, ok := old.(string); ok {
			return before + next
		}
	case []any:
		if before, ok := old.([]any); ok {
			return slices.Concat(before, next)
		}
	case map[string]any:
		before, _ := old.(map[string]any)
		merged := maps.Clone(next)
		for key, item := range before {
			if next[key] == nil {
				merged[key] = item
			} else if strategy == "deep_merge" {
				merged[key] = merge(item, next[key], strategy)
			}
		}
		return merged
	}
	return next
}

func (l *loader) register(top, into *registry, field yaml.Entry, base source.Location) {
	r := shape.Reader{Report: l.report}
	for _, entry := range r.Entries(field) {
		switch target, _ := entry.Value.AsString(); {
		case entry.Key == "base_url":
		case entry.Key == "resources" && field.Key == "resource_registry":
			l.register(top, into, entry, base)
		case entry.Value.Kind == yaml.Mapping:
			if into.ByResource[entry.Key] == nil {
				into.ByResource[entry.Key] = newRegistry()
			}
			l.register(top, into.ByResource[entry.Key], entry, base)
		case (entry.Key == "hooks" || entry.Key == "restricted_actions") && into == top:
			r.Errorf(entry.Pos, "%s must be under the name of a resource, or under a pattern such as \"*\"", entry.Key)
		case entry.Key == "hooks":
			into.Hooks = oneOrManyOf(r, entry, "hook", plan.Hooks()...)
		case entry.Key == "restricted_actions":
			into.Restrictions = oneOrManyOf(r, entry, "restricted action", plan.NoUpdate, plan.NoReplace)
		case entry.Value.IsNull():
			delete(into.ByResource, entry.Key)
			delete(into.Types, entry.Key)
		case isTemplateName(target):
			// A shared environment may well name files that this stack lacks.
			l.template(base.Join(target), []diag.Pos{entry.Value.Pos}, r.Warnf)
			into.Types[entry.Key] = mapping{Target: base.Join(target).String(), IsFile: true}
		default:
			into.Types[entry.Key] = mapping{Target: r.Text(entry)}
		}
	}
}
