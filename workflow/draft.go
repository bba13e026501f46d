package workflow

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// draft is an operation's copy of an instance, beside what it last saved.
type draft struct {
	*plugins.Instance
	savedRuntime, savedPrivate value.Map
	// refused is the conflict that the last attempt to save met, until a reload.
	refused *plugins.ConflictError
}

// delta is the keys that one operation changed. Only those are written, so that
// writers of different keys do not conflict.
type delta struct {
	set   value.Map
	unset []string
}

func diff(saved, current value.Map) (delta, error) {
	var d delta
	for key, v := range current {
		if old, ok := saved[key]; ok && reflect.DeepEqual(old, v) {
			continue
		}
		// This copies v, and turns any Go type that a plugin used into a value.
		stored, err := value.From(v)
		if err != nil {
			return d, fmt.Errorf("property %q cannot be stored: %w", key, err)
		}
		if old, ok := saved[key]; ok && value.Equal(old, stored) {
			continue
		}
		if d.set == nil {
			d.set = value.Map{}
		}
		d.set[key] = stored
	}
	for key := range saved {
		if _, kept := current[key]; !kept {
			d.unset = append(d.unset, key)
		}
	}
	return d, nil
}

func (d delta) empty() bool { return len(d.set)+len(d.unset) == 0 }

func (d delta) apply(to value.Map) value.Map {
	if d.empty() {
		return to
	}
	merged := make(value.Map, len(to)+len(d.set))
	maps.Copy(merged, to)
	maps.Copy(merged, d.set)
	for _, key := range d.unset {
		delete(merged, key)
	}
	return merged
}

// overtaken lists the keys of d that have been changed since they were read.
func (d delta) overtaken(read, stored value.Map) []string {
	keys := slices.AppendSeq(slices.Clone(d.unset), maps.Keys(d.set))
	return slices.DeleteFunc(keys, func(key string) bool { return agree(read, stored, key) })
}

func agree(a, b value.Map, key string) bool {
	first, inFirst := a[key]
	second, inSecond := b[key]
	return inFirst == inSecond && value.Equal(first, second)
}

// write is what an operation has changed in one instance since it last saved.
type write struct {
	*draft
	// taints goes with runtime.
	runtime, taints, private delta
}

func (d *draft) write() (r write, err error) {
	r.draft = d
	for _, properties := range []value.Map{d.Runtime, d.Private} {
		// What is past the limit already must still be able to shrink, and be uninstalled.
		err := weight.Check(properties, weight.MaxProperties)
		if err != nil && weight.Check(properties, max(weigh(d.savedRuntime), weigh(d.savedPrivate))) != nil {
			return r, fmt.Errorf("the runtime properties of %s: %w", d.ID, err)
		}
	}
	if r.runtime, err = diff(d.savedRuntime, d.Runtime); err != nil {
		return r, err
	}
	r.private, err = diff(d.savedPrivate, d.Private)
	return r, err
}

func (r write) empty() bool { return r.runtime.empty() && r.private.empty() }

// conflict tells why the write may not be written to record, if it may not.
func (r write) conflict(record *model.Instance) *plugins.ConflictError {
	// Two who have each added 1 to a count applyTo the same value, so for runtime properties that is no excuse.
	keys := r.runtime.overtaken(r.savedRuntime, record.Runtime)
	if overtaken := r.private.overtaken(r.savedPrivate, record.Private); len(overtaken) > 0 {
		wanted := r.private.apply(r.savedPrivate)
		keys = append(keys, slices.DeleteFunc(overtaken, func(key string) bool {
			return agree(wanted, record.Private, key)
		})...)
	}
	if len(keys) == 0 {
		return nil
	}
	return &plugins.ConflictError{Instance: r.ID, Key: slices.Min(keys)}
}

func (r write) applyTo(record *model.Instance) {
	record.Runtime, record.Private = r.runtime.apply(record.Runtime), r.private.apply(record.Private)
	if !r.runtime.empty() {
		record.Tainted = r.taints.apply(record.Tainted)
		record.Version++ // beside the topology's own step: see RuntimeVersionStep
	}
}

// RuntimeVersionStep is what a change of runtime properties adds to an instance's version.
// Cloudify's command line sends the version after the one that it read, so with a step
// of 1 its stale applyTo would pass for another client's fresh one.
const RuntimeVersionStep = 2

func (d *draft) reload(record *model.Instance) {
	d.savedRuntime, d.savedPrivate, d.refused = record.Runtime, record.Private, nil
	d.Runtime, d.Private = value.CloneMap(record.Runtime), value.CloneMap(record.Private)
}
