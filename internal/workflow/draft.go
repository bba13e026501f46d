package workflow

import (
	"fmt"
	"maps"
	"reflect"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// draft is an operation's copy of an instance, beside what it last saved.
type draft struct {
	*plugins.Instance
	savedRuntime, savedPrivate value.Map
}

// delta is the keys that one operation changed. Only those are merged, so that
// what a parallel operation wrote stays.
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

// changes takes what the operation has changed since it was last asked, and
// returns the function that saves it on the loop's goroutine.
func (inv *invocation) changes() (save func(), err error) {
	var steps []func()
	save = func() {
		for _, step := range steps {
			step()
		}
	}
	if inv.call == nil {
		return save, nil
	}
	r := inv.run
	for _, d := range inv.drafts {
		runtime, err := diff(d.savedRuntime, d.Runtime)
		if err != nil {
			return save, err
		}
		private, err := diff(d.savedPrivate, d.Private)
		if err != nil {
			return save, err
		}
		if runtime.empty() && private.empty() {
			continue
		}
		d.savedRuntime, d.savedPrivate = runtime.apply(d.savedRuntime), private.apply(d.savedPrivate)
		steps = append(steps, func() {
			r.topology.Update(d.ID, func(record *store.Instance) {
				record.Runtime, record.Private = runtime.apply(record.Runtime), private.apply(record.Private)
			})
			r.touch(d.ID)
		})
	}
	if inv.note != nil {
		steps = append(steps, func() {
			r.topology.Update(inv.Spec.Instance, inv.note)
			r.touch(inv.Spec.Instance)
		})
	}
	memo, err := diff(inv.Memo, inv.call.Memo)
	if !memo.empty() {
		saved := memo.apply(inv.Memo)
		inv.Memo = saved
		steps = append(steps, func() { r.machine.Remember(inv.Task, saved) })
	}
	inv.mu.Lock()
	defer inv.mu.Unlock()
	for function, due := range inv.followUps {
		steps = append(steps, func() { r.machine.FollowUp(inv.Task, function, due) })
	}
	inv.followUps = nil
	return save, err
}
