package workflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Candidate is another manager's deployment, which need not be stored. Assuming gives it secrets that are not.
type Candidate struct {
	Record *store.Deployment
	// Topology has the instances in their states, with their runtime properties, and names the blueprint.
	Topology *topology.Topology
	// Files are the blueprint's from its main file on, or nil if that is stored.
	Files       fs.FS
	Confinement plugins.Confinement
}

// AdoptionReport is what the workflow planner.Adopt would meet.
type AdoptionReport struct {
	// Claimed lists the instances that plugins would take over.
	Claimed []plan.InstanceID
	// Refused has a sentence for each that they could not, which begins with its id.
	Refused []string
	// Unchecked has one for each whose properties cannot be evaluated yet, as they may read another deployment.
	Unchecked []string
	Drift     map[plan.InstanceID][]plugins.Drift
}

func (e *Executor) draftOf(c Candidate, t *topology.Topology) *Deployment {
	d := e.Draft(c.Record, t, nil)
	d.confinement = c.Confinement
	if c.Files != nil {
		d.archives.opened[store.BlueprintKey{Tenant: c.Record.Tenant, ID: t.Blueprint()}] = c.Files
	}
	return d
}

// AdoptInPlace does to a candidate's Topology all that planner.Adopt would, and returns true, if no plugin has
// anything to claim. Otherwise it changes nothing, and that workflow must run once the deployment is stored.
func (e *Executor) AdoptInPlace(ctx context.Context, c Candidate) bool {
	known := e.draftOf(c, c.Topology).facts(ctx)
	if known.claimsAny() {
		return false
	}
	c.Topology.Apply(planner.Adopted(known, c.Topology))
	return true
}

func (f facts) claimsAny() bool {
	return slices.ContainsFunc(f.topology.Records(), func(record *model.Instance) bool {
		return len(planner.AdoptionTasks(f, f.topology, record)) > 0
	})
}

// CheckAdoption is a dry run of planner.Adopt. It changes nothing: not the candidate, the store or any cloud.
func (e *Executor) CheckAdoption(ctx context.Context, c Candidate) AdoptionReport {
	var report AdoptionReport
	if !e.draftOf(c, c.Topology).facts(ctx).claimsAny() {
		return report
	}
	t := topology.Restore(c.Topology.Plan(), c.Topology.Blueprint(), c.Topology.Records(), c.Topology.Counts(), nil)
	d := e.draftOf(c, t)
	d.conceal(SecretsOf(t.Plan())...)
	report.Drift = map[plan.InstanceID][]plugins.Drift{}
	for _, record := range targetsFirst(t) {
		tasks := planner.AdoptionTasks(d.facts(ctx), t, record)
		if len(tasks) == 0 {
			continue
		}
		drift, err := d.adoptDry(ctx, tasks)
		if err == nil {
			report.Claimed = append(report.Claimed, record.ID)
			if len(drift) > 0 {
				report.Drift[record.ID] = drift
			}
			continue
		}
		sentence := fmt.Sprintf("%s: %s", record.ID, d.redactor.Text(err.Error()))
		if errors.Is(err, errUnevaluated) {
			report.Unchecked = append(report.Unchecked, sentence)
		} else {
			report.Refused = append(report.Refused, sentence)
		}
	}
	return report
}

// targetsFirst lists the instances in an order in which the workflow could take them.
func targetsFirst(t *topology.Topology) (ordered []*model.Instance) {
	seen := map[plan.InstanceID]bool{}
	var add func(*model.Instance)
	add = func(record *model.Instance) {
		if record == nil || seen[record.ID] {
			return
		}
		seen[record.ID] = true
		for _, link := range record.Links {
			add(t.Record(link.Target))
		}
		ordered = append(ordered, record)
	}
	for _, record := range t.Records() {
		add(record)
	}
	return ordered
}

var errUnevaluated = errors.New("it cannot be checked yet")

// adoptDry runs an instance's tasks dry, each on what the one before has left in the topology.
func (d *Deployment) adoptDry(ctx context.Context, tasks []graph.Task) (drift []plugins.Drift, err error) {
	for i := range tasks {
		err := d.dry(ctx, &tasks[i], func(adopter plugins.Adopter, call *plugins.Call) error {
			return adopter.Adopt(ctx, call, true)
		})
		if err != nil {
			return nil, err
		}
	}
	err = d.dry(ctx, &tasks[0], func(adopter plugins.Adopter, call *plugins.Call) (err error) {
		drift, err = adopter.Drift(ctx, call)
		return err
	})
	for i, found := range drift {
		drift[i].Wanted, drift[i].Actual = d.redactor.Text(found.Wanted), d.redactor.Text(found.Actual)
	}
	return drift, err
}

func (d *Deployment) dry(
	ctx context.Context, task *graph.Task, act func(plugins.Adopter, *plugins.Call) error,
) (err error) {
	inv := d.inspection(task, d.topology)
	defer inv.survive(&err)
	inv.dryAdoption = true
	plugin, _ := d.executor.find(d.topology.Plan(), inv.mapping)
	if err := d.checkConfinable(plugin); err != nil {
		return err
	}
	if err := inv.prepare(ctx); err != nil {
		return fmt.Errorf("%w: %w", errUnevaluated, err)
	}
	inv.call.Workflow = planner.Adopt
	if err := act(plugin.Adopter, inv.call); err != nil {
		return err
	}
	for _, draft := range inv.drafts {
		changed, err := draft.write()
		if err != nil {
			return err
		}
		d.topology.Update(draft.ID, changed.applyTo)
	}
	return nil
}

// Adopts implements planner.AdoptionFacts.
func (f facts) Adopts(mapping plan.Operation) bool {
	plugin, _ := f.executor.find(f.topology.Plan(), mapping)
	return plugin != nil && plugin.Adopter != nil && plugin.Adopter.Adopts(mapping.Function)
}

// adoption returns what stands in for an operation of a plugin, or nil.
func adoption(plugin *plugins.Plugin) plugins.Operation {
	if plugin == nil || plugin.Adopter == nil {
		return nil
	}
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		return nil, plugin.Adopter.Adopt(ctx, call, false)
	}
}

// endAdoption follows the success of an execution. The caller stores record.
func (d *Deployment) endAdoption(tx *store.Tx, record *store.Deployment, execution *store.Execution) {
	if record.TakingOver { // which lets no other workflow run
		tx.Takeovers().End(record)
	}
	endHold(record, d.topology.Plan(), execution)
	if record.Adopting() {
		return
	}
	var marks []string
	for _, instance := range d.topology.Records() {
		marks = append(marks, d.mark(instance))
	}
	tx.Deployments().Reclaim(record, marks)
}

// Blocked tells why a tenant's confinement would refuse those of a candidate's operations that run on the manager.
func (e *Executor) Blocked(ctx context.Context, c Candidate) []string {
	if !c.Confinement.Confined() {
		return nil
	}
	d, p, reasons := e.draftOf(c, c.Topology), c.Topology.Plan(), map[string]bool{}
	judge := func(mapping plan.Operation) {
		var err error
		if plugin, _ := e.find(p, mapping); plugin == e.python && plugin != nil {
			_, _, err = d.library().codeOf(ctx, p.Plugins[mapping.Plugin], mapping, false)
		} else if plugin != nil {
			err = d.checkConfinable(plugin)
		}
		if err != nil {
			reasons[err.Error()] = true
		}
	}
	judgeAll := func(operations plan.Operations, on *plan.Node) {
		for _, mapping := range operations {
			if mapping.Executor == plan.OnManager || on.Host == "" {
				judge(mapping)
			}
		}
	}
	for _, node := range p.Nodes {
		judgeAll(node.Operations, node)
		for _, relationship := range node.Relationships {
			judgeAll(relationship.SourceOperations, node)
			judgeAll(relationship.TargetOperations, c.Topology.Node(relationship.Target))
		}
	}
	return slices.Sorted(maps.Keys(reasons))
}

// Mark returns the ownership mark of an instance.
func (d *Deployment) Mark(id plan.InstanceID) string { return d.mark(d.topology.Record(id)) }
