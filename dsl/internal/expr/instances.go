package expr

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

// InstanceOf picks the one instance that a node means to the subject: the only one, else the only one it is
// linked to, else the only one in its copy of the smallest scaling group that holds both, else the one
// that it is inside. It is nil if none is.
func (e *Env) InstanceOf(node plan.NodeID) *plan.Instance {
	candidates := e.Scope.InstancesOf(node)
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return candidates[0]
	}
	for _, pick := range []func(*plan.Instance, []*plan.Instance) *plan.Instance{e.linked, e.grouped, itself, e.holding} {
		for _, id := range []plan.InstanceID{e.Subject.Self, e.Subject.Source, e.Subject.Target} {
			if from := e.Scope.Instance(id); from != nil {
				if picked := pick(from, candidates); picked != nil {
					return picked
				}
			}
		}
	}
	return nil
}

func (e *Env) holding(from *plan.Instance, candidates []*plan.Instance) *plan.Instance {
	for from != nil && from.Node != candidates[0].Node {
		from = e.container(from)
	}
	return from
}

func itself(from *plan.Instance, candidates []*plan.Instance) *plan.Instance {
	if from.Node == candidates[0].Node {
		return from
	}
	return nil
}

func (e *Env) linked(from *plan.Instance, candidates []*plan.Instance) *plan.Instance {
	relationships := e.Scope.Node(from.Node).Relationships
	var only plan.InstanceID
	for _, link := range from.Links {
		if relationships[link.Relationship].Target == candidates[0].Node {
			if only != "" && only != link.Target {
				return nil
			}
			only = link.Target
		}
	}
	return e.Scope.Instance(only)
}

func (e *Env) grouped(from *plan.Instance, candidates []*plan.Instance) *plan.Instance {
	for ; from != nil; from = e.container(from) {
		for _, group := range from.Groups {
			if e.copyOf(group.Name, candidates[0]) == "" {
				continue
			}
			inCopy := func(candidate *plan.Instance) bool { return e.copyOf(group.Name, candidate) == group.ID }
			if i := slices.IndexFunc(candidates, inCopy); i >= 0 && !slices.ContainsFunc(candidates[i+1:], inCopy) {
				return candidates[i]
			}
			return nil
		}
	}
	return nil
}

// copyOf returns the id of the copy of a group that holds an instance, or "".
func (e *Env) copyOf(group string, instance *plan.Instance) string {
	for ; instance != nil; instance = e.container(instance) {
		for _, holder := range instance.Groups {
			if holder.Name == group {
				return holder.ID
			}
		}
	}
	return ""
}

func (e *Env) container(instance *plan.Instance) *plan.Instance {
	relationships := e.Scope.Node(instance.Node).Relationships
	for _, link := range instance.Links {
		if relationships[link.Relationship].Types.Is(plan.ContainedIn) {
			return e.Scope.Instance(link.Target)
		}
	}
	return nil
}
