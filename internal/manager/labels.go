package manager

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager/component"
)

// Labels holds the sorted values of each key, which is in lower case.
type Labels map[string][]string

// LabelsOf reads labels as a blueprint lists them. It returns nil for nil.
func LabelsOf(written []map[string]string) Labels {
	if written == nil {
		return nil
	}
	labels := Labels{}
	for _, entry := range written {
		for key, text := range entry {
			labels.Add(key, text)
		}
	}
	return labels
}

// Add gives a key more values.
func (l Labels) Add(key string, values ...string) {
	key = strings.ToLower(key)
	l[key] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l[key], values))))
}

func mergeLabels(sets ...map[string][]string) Labels {
	merged := Labels{}
	for _, set := range sets {
		for key, values := range set {
			merged.Add(key, values...)
		}
	}
	return merged
}

func (l Labels) check() error {
	const maxLabels = 1000
	count := 0
	for _, values := range l {
		count += len(values)
	}
	if count > maxLabels {
		return fault.New(fault.Invalid, "there are %d labels, and the most is %d", count, maxLabels)
	}
	return nil
}

// relabel returns present if wanted is nil. Reserved labels are never lost.
func relabel(present, wanted Labels) (Labels, error) {
	labels := mergeLabels(wanted)
	for key, values := range present {
		if wanted == nil || plan.IsReservedLabel(key) {
			labels.Add(key, values...)
		}
	}
	return labels, labels.check()
}

// ReservedLabels returns the keys with the reserved prefix that mean something, here or to Cloudify.
func ReservedLabels() []string {
	return []string{
		component.OwnerLabel, component.ParentLabel, "csys-obj-name", "csys-obj-type", "csys-env-type",
		"csys-environment", "csys-consumer-id", "csys-location-name", "csys-location-lat", "csys-location-long",
		"csys-wrcp-services", "csys-wrcp-group-id",
	}
}

// relabel returns the labels that a record has after the change.
func (c DetailsChange) relabel(present Labels) (Labels, error) {
	labels, err := relabel(present, c.Labels)
	if err != nil {
		return nil, err
	}
	reserved := ReservedLabels()
	for key := range c.Added {
		if plan.IsReservedLabel(key) && !slices.Contains(reserved, key) {
			return nil, fault.New(fault.Invalid, "the prefix of the label %.100q is reserved: %s",
				key, diag.Suggest(key, slices.Values(reserved)))
		}
	}
	labels = mergeLabels(labels, c.Added)
	for key, values := range c.Removed {
		if slices.Contains(reserved, key) {
			return nil, fault.New(fault.Invalid, "the label %s is reserved, and cannot be removed", key)
		}
		labels[key] = slices.DeleteFunc(labels[key], func(text string) bool { return slices.Contains(values, text) })
		if len(labels[key]) == 0 {
			delete(labels, key)
		}
	}
	return labels, labels.check()
}
