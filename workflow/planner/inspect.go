package planner

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Inquiry asks a plugins.Inspector about an instance.
type Inquiry struct {
	Record *model.Instance
	// Was and Wanted have values for their calls, as far as those are known. Was is nil for a heal.
	Was, Wanted *plan.Node
	Remedy      plugins.Remedy
	Skips       plugins.Skips
}

// Inquirer is Facts that can reach an Inspector.
type Inquirer interface {
	Inspect(plugins.Inspector, Inquiry) (plugins.Findings, error)
}

// inspected is what was found inside a survivor when it had so many causes.
type inspected struct {
	plugins.Findings
	causes int
}

func (b *builder) inspects(record *model.Instance, node *plan.Node) bool {
	_, inspects := b.facts.Reviser(node).(plugins.Inspector)
	_, inquires := b.facts.(Inquirer)
	return inspects && inquires && record.State == lifecycle.Started
}

func (b *builder) inquire(inquiry Inquiry) (plugins.Findings, error) {
	found, err := b.facts.(Inquirer).Inspect(b.facts.Reviser(inquiry.Wanted).(plugins.Inspector), inquiry)
	if err != nil {
		err = fmt.Errorf("node %q: %w", inquiry.Wanted.ID, err)
	}
	return found, err
}

// lookInside adds to a survivor's need what its plugin finds behind its properties.
func (u *updater) lookInside(s *survivor, after *topology.Topology) error {
	node, follows := s.change.node, u.limits != nil
	if !u.inspects(s.record, node) || follows && s.remedy == plugins.Nothing || !sameKind(s.change.was, node) {
		return nil
	}
	if s.inside == nil || s.inside.causes != len(s.causes) {
		unknown := map[string]bool{}
		u.assessor().eachReached(s, u.disturbed, func(r reading, _ plan.NodeID) { unknown[r.key()] = true })
		wanted := substitute(node, func(at place, expression any) any {
			if unknown[at.key()] {
				return expression
			}
			return present(u.facts, Outlook{Topology: after}, s.record.ID, expression)
		})
		found, err := u.inquire(Inquiry{
			Record: s.record, Was: applied(u.facts, u.before, s.record), Wanted: wanted,
			Remedy: s.remedy, Skips: u.options.Skips(),
		})
		if err != nil {
			return err
		}
		s.inside = &inspected{found, len(s.causes)}
	}
	s.remedy = max(s.remedy, s.inside.Remedy)
	if s.inPlace() && s.change.ownRemedy() == plugins.Replace {
		s.remedy = plugins.Replace
	}
	if s.remedy != plugins.Nothing {
		s.causes = slices.Concat(s.causes, causesOf(s.inside.Findings))
	}
	return nil
}

func causesOf(found plugins.Findings) (causes []graph.Cause) {
	for _, change := range found.Changes {
		causes = append(causes, graph.Cause{
			Path: change.Path, Old: change.Old, New: change.New, Note: change.Note, Forces: change.Forces,
		})
	}
	return causes
}

// lostInPlace names the data that an update in place destroys. An Inspector knows
// that exactly, unless a target that goes takes the instance's data along.
func (u *updater) lostInPlace(id plan.InstanceID, node *plan.Node) string {
	if s := u.byID[id]; s != nil && s.inside != nil && len(s.dropped) == 0 {
		return s.inside.Destroys
	}
	return u.facts.Reviser(node).Data(node)
}

// LookInsideHeal adds to a heal's actions what its instances' own heal operations may do.
func LookInsideHeal(r Request, g *graph.Graph) error {
	at := slices.IndexFunc(g.Tasks, func(task graph.Task) bool {
		return task.Continuation != nil && task.Continuation.Kind == graph.HealBroken
	})
	if at < 0 {
		return nil
	}
	b, suspects, named := newBuilder(r.Topology), selectIDs(g.Tasks[at].Continuation.Instances), selection{}
	b.facts = r.Facts
	for _, action := range g.Actions {
		named[action.Instance] = true
	}
	for i := range g.Actions {
		action := &g.Actions[i]
		record := r.Topology.Record(action.Instance)
		if !suspects[action.Instance] || action.Verb != graph.Perhaps || !b.healsInside(record) {
			continue
		}
		node := r.Topology.Node(record.Node)
		found, err := b.inquire(Inquiry{Record: record, Wanted: applied(r.Facts, r.Topology, record)})
		if err != nil {
			return err
		}
		action.Causes = slices.Concat(action.Causes, causesOf(found))
		goesAlong := slices.ContainsFunc(record.Links, func(link plan.Link) bool {
			return named[link.Target] && node.Relationships[link.Relationship].Types.Is(plan.ContainedIn)
		})
		if len(found.Changes) > 0 && !goesAlong {
			action.Destroys = found.Destroys
		}
	}
	return nil
}

// healsInside tells of an instance whose heal operation can change what others read from it.
func (b *builder) healsInside(record *model.Instance) bool {
	return b.healer().healable(record) && b.inspects(record, b.topology.Node(record.Node))
}
