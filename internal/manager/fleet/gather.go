package fleet

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// Preview is what an update would do to one deployment, with its secrets redacted.
type Preview struct {
	Deployment                 string
	OldBlueprint, NewBlueprint string
	Inputs                     []drawing.Cause
	Changes                    []drawing.Change
	Operations                 int
	Warnings                   []string
}

// ChangeSet is what some deployments have in common: the same things happen to the same nodes, for the same causes.
// Only values and the numbers of instances may differ among them.
type ChangeSet struct {
	Deployments                []string
	OldBlueprint, NewBlueprint string
	Inputs                     []Cause
	Changes                    []Change
	// Operations counts those of all its deployments.
	Operations int
}

// Change is what happens to Instances of a node, over all the deployments of a ChangeSet.
type Change struct {
	Node       string
	Action     graph.Verb
	Instances  int
	Causes     []Cause
	Destroys   string
	Unexpanded bool
}

// Cause has no Old or no New where that differs from one deployment or instance to the next.
type Cause struct {
	drawing.Cause
	OldVaries, NewVaries bool
}

// Remark is a text that holds for some deployments.
type Remark struct {
	Text        string
	Deployments []string
}

// Remarks gathers equal texts, in the order in which they first came.
type Remarks struct {
	All   []Remark
	index map[string]int
}

// Add notes a text of a deployment.
func (r *Remarks) Add(deployment, text string) {
	if r.index == nil {
		r.index = map[string]int{}
	}
	at, seen := r.index[text]
	if !seen {
		at, r.index[text] = len(r.All), len(r.All)
		r.All = append(r.All, Remark{Text: text})
	}
	r.All[at].Deployments = append(r.All[at].Deployments, deployment)
}

// Gathering sums previews up. It keeps one copy of each change, however many deployments have it.
type Gathering struct {
	Warnings Remarks
	sets     []*ChangeSet
	byShape  map[string]*ChangeSet
}

// Add takes one more deployment's preview.
func (g *Gathering) Add(p Preview) {
	for _, warning := range p.Warnings {
		g.Warnings.Add(p.Deployment, warning)
	}
	inputs := causesOf(p.Inputs)
	changes, shapes := byNode(p.Changes)
	shape := fmt.Sprintf("%q %q %s %q", p.OldBlueprint, p.NewBlueprint, shapeOfCauses(inputs), shapes)
	set := g.byShape[shape]
	if set == nil {
		set = &ChangeSet{OldBlueprint: p.OldBlueprint, NewBlueprint: p.NewBlueprint, Inputs: inputs, Changes: changes}
		if g.byShape == nil {
			g.byShape = map[string]*ChangeSet{}
		}
		g.sets, g.byShape[shape] = append(g.sets, set), set
	} else {
		mergeCauses(set.Inputs, inputs)
		for i := range changes {
			set.Changes[i].merge(changes[i])
		}
	}
	set.Deployments, set.Operations = append(set.Deployments, p.Deployment), set.Operations+p.Operations
}

// Sets returns the change sets, the largest first.
func (g *Gathering) Sets() []ChangeSet {
	sets := make([]ChangeSet, len(g.sets))
	for i, set := range g.sets {
		sets[i] = *set
	}
	slices.SortStableFunc(sets, func(a, b ChangeSet) int { return len(b.Deployments) - len(a.Deployments) })
	return sets
}

// byNode joins the changes of a node's instances that are alike, and returns them in the order of their shapes.
func byNode(changes []drawing.Change) (joined []Change, shapes []string) {
	for _, one := range changes {
		c := Change{
			Node: one.Node, Action: one.Action, Instances: 1, Causes: causesOf(one.Causes),
			Destroys: one.Destroys, Unexpanded: one.Unexpanded,
		}
		shape := fmt.Sprintf("%q %s %t %t %s", c.Node, c.Action, c.Destroys != "", c.Unexpanded, shapeOfCauses(c.Causes))
		if at, seen := slices.BinarySearch(shapes, shape); seen {
			joined[at].merge(c)
		} else {
			joined, shapes = slices.Insert(joined, at, c), slices.Insert(shapes, at, shape)
		}
	}
	return joined, shapes
}

func (c *Change) merge(other Change) {
	c.Instances += other.Instances
	mergeCauses(c.Causes, other.Causes)
	if c.Destroys != other.Destroys {
		c.Destroys = "data that differs from one to the next"
	}
}

func causesOf(causes []drawing.Cause) []Cause {
	own := make([]Cause, len(causes))
	for i, cause := range causes {
		own[i].Cause = cause
	}
	slices.SortStableFunc(own, func(a, b Cause) int { return strings.Compare(a.Path, b.Path) })
	return own
}

func shapeOfCauses(causes []Cause) string {
	var shape strings.Builder
	for _, c := range causes {
		fmt.Fprintf(&shape, "%q %t %t %t;", c.Path, c.Note != "", c.Later, c.Forces)
	}
	return shape.String()
}

// mergeCauses takes causes of one shape.
func mergeCauses(into, others []Cause) {
	for i, other := range others {
		c := &into[i]
		if other.OldVaries || !reflect.DeepEqual(c.Old, other.Old) {
			c.Old, c.OldVaries = value.Box{}, true
		}
		if other.NewVaries || !reflect.DeepEqual(c.New, other.New) {
			c.New, c.NewVaries = value.Box{}, true
		}
		if c.Note != other.Note {
			c.Note = "changes in ways that differ from one to the next"
		}
	}
}

// Canaries picks up to n deployments, from each set in turn so that each kind of change is tried. One in which
// no operation runs proves nothing, and is picked last.
func Canaries(sets []ChangeSet, n int) (picked []string) {
	for _, working := range []bool{true, false} {
		for round, more := 0, true; more; round++ {
			more = false
			for _, set := range sets {
				if set.Operations > 0 == working && round < len(set.Deployments) && len(picked) < n {
					picked, more = append(picked, set.Deployments[round]), true
				}
			}
		}
	}
	return picked
}
