package blueprinttest

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Disown leaves each instance as if another manager had installed it: with only its runtime properties.
func (d *Deployment) Disown() {
	for _, i := range d.instances {
		i.private, i.mark = nil, "cfy-test-"+suffix()+suffix()
	}
}

// Runtime returns the stored runtime properties of a node's first instance, which a test may change.
func (d *Deployment) Runtime(node string) value.Map {
	i := d.first(node)
	if i.runtime == nil {
		i.runtime = value.Map{}
	}
	return i.runtime
}

// Adopt has the plugins take over what an install has made, up to the first that fails.
func (d *Deployment) Adopt() error {
	return d.workflow("adopt", d.adopting(d.instances, adoptWith(false)))
}

// PreviewAdoption is a dry run of Adopt, and returns the drift that it finds.
func (d *Deployment) PreviewAdoption() (drifts []plugins.Drift, err error) {
	d.Forgetting(func() {
		for _, i := range d.instances {
			tasks := d.adopting([]*instance{i}, adoptWith(true))
			checks := d.adopting([]*instance{i}, func(ctx context.Context, a plugins.Adopter, call *plugins.Call) error {
				found, err := a.Drift(ctx, call)
				drifts = append(drifts, found...)
				return err
			})
			if err = d.workflow("adopt", append(tasks, checks[:min(len(checks), 1)]...)); err != nil {
				return
			}
		}
	})
	return drifts, err
}

type adoption func(context.Context, plugins.Adopter, *plugins.Call) error

func adoptWith(dryRun bool) adoption {
	return func(ctx context.Context, a plugins.Adopter, call *plugins.Call) error {
		return a.Adopt(ctx, call, dryRun)
	}
}

func (d *Deployment) adopting(instances []*instance, act adoption) []task {
	tasks := d.installing(instances...)
	for i, t := range tasks {
		plugin, _ := d.plugins.Find(d.plan.Plugins[t.mapping.Plugin], t.mapping.Function)
		if plugin != nil && plugin.Adopter != nil && plugin.Adopter.Adopts(t.mapping.Function) {
			tasks[i].standIn = func(ctx context.Context, call *plugins.Call) (any, error) {
				return nil, act(ctx, plugin.Adopter, call)
			}
		}
	}
	return slices.DeleteFunc(tasks, func(t task) bool { return t.standIn == nil })
}
