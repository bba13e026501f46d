package heat

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// crossChecks find the mistakes that lie in no single property.
var crossChecks = map[string]func(f *fitter, properties map[string]any){
	"OS::Heat::RandomString": func(f *fitter, properties map[string]any) {
		var least int64
		sets := slices.Concat(mappingsIn(properties["character_classes"]), mappingsIn(properties["character_sequences"]))
		for _, set := range sets {
			count, _ := set["min"].(int64)
			least += count
		}
		if length, known := properties["length"].(int64); known && length < least {
			f.reject([]string{"length"}, "", "must be at least the sum of the minimums, %d", least)
		}
	},
	"OS::Heat::AutoScalingGroup": func(f *fitter, properties map[string]any) {
		least, hasMin := properties["min_size"].(int64)
		most, hasMax := properties["max_size"].(int64)
		desired, stated := properties["desired_capacity"].(int64)
		if hasMin && hasMax && least > most {
			f.reject([]string{"min_size"}, "", "must not be above max_size")
		} else if stated && hasMin && hasMax && (desired < least || desired > most) {
			f.reject([]string{"desired_capacity"}, "", "must be from min_size to max_size")
		}
	},
	"OS::Nova::Server": func(f *fitter, properties map[string]any) {
		hasPort := slices.ContainsFunc(mappingsIn(properties["networks"]),
			func(network map[string]any) bool { return value.Truthy(network["port"]) })
		if groups, _ := properties["security_groups"].([]any); hasPort && len(groups) > 0 {
			f.reject([]string{"security_groups"}, "give them to the port", "cannot be given together with a port in networks")
		}
	},
}

// mappingsIn returns the mappings among the items of v, if it is a list.
func mappingsIn(v any) (mappings []map[string]any) {
	items, _ := v.([]any)
	for _, item := range items {
		if mapping, ok := item.(map[string]any); ok {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}
