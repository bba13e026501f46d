package manager

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
)

// showGroupInputs shows only those that the group's blueprint declares, and that no blueprint of it has hidden.
func showGroupInputs(v *store.View, g *store.DeploymentGroup) (value.Map, error) {
	shown := value.Map{}
	maps.Copy(shown, redact.New(nil).ShowMap(g.Inputs))
	for name, text := range g.TextInputs {
		shown[name] = text
	}
	if len(shown) == 0 {
		return shown, nil
	}
	b, err := optional(v.Blueprints().Get(store.BlueprintKey{Tenant: g.Tenant, ID: g.Blueprint}))
	if b == nil {
		b = &store.Blueprint{}
	}
	for name := range shown {
		if input, declared := b.Inputs[name]; !declared || input.Hidden || slices.Contains(g.HiddenInputs, name) {
			shown[name] = value.Redacted
		}
	}
	return shown, err
}

// setGroupInputs keeps the value of an input that is sent back as it was shown, with its secrets left out.
func setGroupInputs(v *store.View, g *store.DeploymentGroup, given dsl.Inputs) error {
	shown, err := showGroupInputs(v, g)
	if err != nil {
		return err
	}
	all := value.Map{}
	maps.Copy(all, given.Values)
	for name, text := range given.Text {
		all[name] = text
	}
	kept := dsl.Inputs{Values: value.Map{}, Text: map[string]string{}}
	isRedacted := func(text string) bool { return strings.Contains(text, value.Redacted) }
	for _, name := range slices.Sorted(maps.Keys(all)) {
		switch text, asText := g.TextInputs[name]; {
		case !slices.ContainsFunc(textsIn(all[name]), isRedacted):
		case !value.Equal(all[name], shown[name]):
			return fault.New(fault.Invalid, "the input %q holds %s, which is only how a secret is shown: give the real value",
				name, value.Redacted)
		case asText:
			kept.Text[name] = text
		default:
			kept.Values[name] = g.Inputs[name]
		}
	}
	merged := overlay(given, kept)
	g.Inputs, g.TextInputs = merged.Values, merged.Text
	return nil
}
