package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

const secretChanges = "a secret changes"

// connection is the input that says how to reach a host, and not what to do there.
const connection = "fabric_env"

// Repeatable tells whether an operation is run again when a file or a secret that it has read changes.
func Repeatable(operation string) bool {
	return slices.Contains(formative, operation) || slices.Contains(updating, operation)
}

func secretsIn(v any) (calls []*value.Call) {
	for _, reference := range dsl.References(v) {
		if reference.Referent == plan.StoredSecret {
			calls = append(calls, reference.Call)
		}
	}
	return calls
}

// SecretDigests returns those of the secrets that some inputs or properties read, by how each is named.
func SecretDigests(facts Facts, t *topology.Topology, id plan.InstanceID, mapping value.Map) map[string]string {
	digests := map[string]string{}
	for name, expression := range mapping {
		for _, call := range secretsIn(expression) {
			if name == connection {
				break
			}
			if v, err := facts.Evaluate(Outlook{Topology: t}, id, call); err == nil {
				digests[value.SpacedJSON(call.Args)] = Digest(v)
			}
		}
	}
	return digests
}

// repeats is what follows from the files and secrets that an instance's own
// operations have read. None of it ever deletes anything.
type repeats struct {
	tasks  []graph.Task
	causes []graph.Cause
	// secrets, if set, are the new digests of those among its properties.
	secrets map[string]string
}

func (u *updater) assessUses(s *survivor, after *topology.Topology) {
	if s.record.State != lifecycle.Started || u.limits != nil {
		return
	}
	uses := slices.SortedStableFunc(slices.Values(s.record.Uses), func(a, b model.Use) int {
		return slices.Index(repeatOrder, a.Operation) - slices.Index(repeatOrder, b.Operation)
	})
	for _, use := range uses {
		if use.Operation == "" {
			u.assessSecretProperties(s, use, after)
			continue
		}
		task := graph.Task{Instance: s.record.ID, Operation: use.Operation}
		if use.Target != "" {
			i := slices.IndexFunc(s.wanted.Links, func(link plan.Link) bool { return link.Target == use.Target })
			if i < 0 {
				continue
			}
			task.Link = &graph.Link{Link: s.wanted.Links[i], OnTarget: use.OnTarget}
		}
		mapping, mapped := after.Mapping(&task)
		if !mapped {
			continue
		}
		var notes []string
		for _, name := range slices.Sorted(maps.Keys(use.Files)) {
			if now := u.facts.FileDigest(name); now != use.Files[name] && now == NoFile {
				notes = append(notes, name+" is gone")
			} else if now != use.Files[name] {
				notes = append(notes, name+" has changed")
			}
		}
		if len(use.Secrets) > 0 && secretsDiffer(use.Secrets, SecretDigests(u.facts, after, s.record.ID, mapping.Inputs)) {
			notes = append(notes, secretChanges)
		}
		if notes != nil {
			cause := graph.Cause{
				Path: "operations." + short(use.Operation),
				Note: strings.Join(notes, ", ") + ", so it runs again",
			}
			s.repeats.tasks, s.repeats.causes = append(s.repeats.tasks, task), append(s.repeats.causes, cause)
		}
	}
}

// repeatOrder is that of an install, and then that of an update.
var repeatOrder = slices.Concat([]string{
	lifecycle.Precreate, lifecycle.Create, lifecycle.Preconfigure, lifecycle.Configure, lifecycle.Postconfigure,
	lifecycle.Start, lifecycle.InstallMonitor, lifecycle.StartMonitor, lifecycle.Poststart, lifecycle.StartMonitoring,
	lifecycle.Establish,
}, updating)

// assessSecretProperties cannot tell which operation has read a property, so
// only a node that says how it is updated has anything to run.
func (u *updater) assessSecretProperties(s *survivor, use model.Use, after *topology.Topology) {
	now := SecretDigests(u.facts, after, s.record.ID, s.change.node.Properties)
	if !secretsDiffer(use.Secrets, now) {
		return
	}
	s.repeats.secrets = now
	if s.change.ownRemedy() == plugins.InPlace {
		s.own.add(plugins.InPlace, graph.Cause{Path: "properties", Note: secretChanges})
	} else {
		note := secretChanges + "; the node has no update operation, so later operations get the new value"
		s.repeats.causes = append(s.repeats.causes, graph.Cause{Path: "properties", Note: note})
	}
}

func secretsDiffer(before, now map[string]string) bool {
	for name, sum := range now {
		if earlier, read := before[name]; read && earlier != sum {
			return true
		}
	}
	return false
}

// repeat leaves out what the rest of the chain runs anyway.
func (c *chain) repeat(tasks []graph.Task) {
	for _, task := range tasks {
		relinked := task.Link != nil && slices.Contains(c.record.Owed.Links, task.Link.Link)
		if !relinked && (!c.record.Owed.Update || !slices.Contains(updating, task.Operation)) {
			c.step(task)
		}
	}
}
