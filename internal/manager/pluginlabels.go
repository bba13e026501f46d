package manager

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// PluginLabels are what a plugin's latest plugin.yaml gives to the blueprints that import it, and to their
// deployments and resources.
type PluginLabels struct {
	Blueprint, Deployment Labels
	ResourceTags          value.Map
}

// Labels reads a plugin's.
func (s *Plugins) Labels(ctx context.Context, who auth.Principal, id string) (PluginLabels, error) {
	name, text, err := s.TypeFile(ctx, who, id, "")
	if err != nil {
		return PluginLabels{}, err
	}
	root := yaml.Parse(name, []byte(text), nil, new(diag.Report)) // it was checked at its upload
	labelsUnder := func(section string) Labels {
		labels := Labels{}
		for _, entry := range root.Get(section).Pairs() {
			labels.Add(entry.Key, value.Strings(entry.Value.Get("values").Value())...)
		}
		return labels
	}
	tags, _ := root.Get("resource_tags").Value().(map[string]any)
	return PluginLabels{labelsUnder("blueprint_labels"), labelsUnder("labels"), tags}, nil
}
