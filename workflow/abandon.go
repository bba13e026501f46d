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
		if record := d.topology.Record(id); len(record.Private) > 0 && record.Runtime[plan.ResourceID] != nil {
			marks = append(marks, d.mark(record))
		}
	}
	return marks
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

// Export returns what the next owner must know of an instance's resource, with its secrets in clear.
func (d *Deployment) Export(record *model.Instance) plugins.Exported {
	node := d.topology.NodeOf(record.ID)
	if abandoner, exports := d.reviser(node).(plugins.Abandoner); exports {
		return abandoner.Export(node, record.Runtime, record.Private)
	}
	return plugins.Exported{}
}
