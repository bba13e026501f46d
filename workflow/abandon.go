package workflow

import (
	"context"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// marksOf returns those of the instances that are known to have made something.
func (d *Deployment) marksOf(ids []plan.InstanceID) (marks []string) {
	for _, id := range ids {
		record := d.topology.Record(id)
		if len(record.Private) > 0 && (record.Runtime[plan.ResourceID] != nil || d.Export(record).ID != "") {
			marks = append(marks, d.mark(record))
		}
	}
	return marks
}

func (d *Deployment) isRedelegated(id plan.InstanceID) bool {
	return d.topology.Record(id).Private[plugins.Redelegated] != nil
}

// dropAbandoned takes out of byMark what has been left to others.
func (e *Executor) dropAbandoned(ctx context.Context, byMark map[string][]plugins.Marked) error {
	return e.config.Store.View(ctx, func(v *store.View) error {
		for mark := range byMark {
			if abandoned, err := v.Instances().IsAbandoned(mark); err != nil {
				return err
			} else if abandoned {
				delete(byMark, mark)
			}
		}
		return nil
	})
}

// IsAbandoned implements plugins.Ownership.
func (inv callbacks) IsAbandoned(ctx context.Context, mark string) (bool, error) {
	return store.Read(ctx, inv.run.executor.config.Store, func(v *store.View) (bool, error) {
		return v.Instances().IsAbandoned(mark)
	})
}

// Export returns what the next owner must know of an instance's resource, with its secrets in clear.
func (d *Deployment) Export(record *model.Instance) plugins.Exported {
	node := d.topology.NodeOf(record.ID)
	if abandoner, exports := d.reviser(node).(plugins.Abandoner); exports {
		return abandoner.Export(node, record.Runtime, record.Private)
	}
	return plugins.Exported{}
}
