package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

const format1 = "1"

// checkAlone refuses to upgrade a store under a manager that still runs, which
// would drop from each record that it writes all that it does not know.
func (s *Store) checkAlone(ctx context.Context) error {
	cluster, older := s.Cluster(), false
	if cluster == nil {
		return nil
	}
	err := s.backend.View(ctx, func(r Reader) error {
		version, err := r.Get(metaTable, versionKey)
		older = string(version) == format1
		return err
	})
	if err != nil || !older {
		return err
	}
	members, err := cluster.Members(ctx)
	for _, member := range members {
		if member.ID != cluster.Membership().Member() {
			return fmt.Errorf("the store has format %s, and the manager %s still uses it: "+
				"stop all managers, start one of this release, and then the others", format1, member.Name)
		}
	}
	return err
}

// upgradeFromFormat1 gives templates' plans their order, wherever they are
// stored. It also has each parent that was cut off plan its children again, as
// the batches that it counted are now steps of one graph.
func (tx *Tx) upgradeFromFormat1() error {
	return errors.Join(
		tx.upgradeIndexed(),
		tx.beginLedger(),
		tx.upgradeConcealed(),
		rewrite(tx, plans, orderTemplate),
		rewrite(tx, nested, orderTemplate),
		rewrite(tx, journal, func(entry *journalPage) (changed bool) {
			for _, segment := range entry.Segments {
				for _, task := range segment.Tasks {
					if task.Continuation != nil {
						changed, task.Continuation.Kind = true, format1Continuations[task.Operation]
					}
					if task.Edit != nil && task.Edit.Switch != nil && task.Edit.Switch.Plan != nil {
						changed = orderTemplate(task.Edit.Switch.Plan) || changed
					}
				}
			}
			for _, progress := range entry.Progress {
				if progress.History != nil && progress.Nested > 0 {
					changed, progress.Nested = true, 0
				}
			}
			return changed
		}),
	)
}

// format1Continuations has their kinds by the titles that format 1 knew them by.
var format1Continuations = map[string]graph.ContinuationKind{
	"follow changed values": graph.FollowValues, "heal what is broken": graph.HealBroken,
	"reinstall what is still broken": graph.ReinstallBroken,
	"report status":                  graph.ReportBroken, "report drift": graph.ReportDrift,
}

// orderTemplate knows a template by its plugin, and by nodes that are of no blueprint's type.
func orderTemplate(p *plan.Plan) bool {
	_, isTemplate := p.Plugins["heat"]
	for _, node := range p.Nodes {
		isTemplate = isTemplate && !node.Types.Is("cloudify.nodes.Root")
	}
	if isTemplate {
		p.Order = plan.SuccessorFirst
	}
	return isTemplate
}

// rewrite stores the records that change alters. A back end need not take writes during a scan.
func rewrite[T any](tx *Tx, t table[T], change func(T) bool) error {
	return rewriteByKey(tx, t, func(_ string, record T) bool { return change(record) })
}

func rewriteByKey[T any](tx *Tx, t table[T], change func(key string, record T) bool) error {
	changed := map[string]T{}
	err := t.scan(&tx.View, "", "", func(key string, record T) bool {
		if change(key, record) {
			changed[key] = record
		}
		return true
	})
	for key, record := range changed {
		t.put(tx, key, record)
	}
	return err
}
