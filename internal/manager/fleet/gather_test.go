package fleet

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/drawing"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// The choices are few, so that previews are often alike.
func drawCauses(t *rapid.T) (causes []drawing.Cause) {
	paths := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"size", "version"}), 0, 2, rapid.ID).Draw(t, "paths")
	for _, path := range paths {
		causes = append(causes, drawing.Cause{Path: path, Forces: rapid.IntRange(0, 5).Draw(t, "forces") == 0})
	}
	return causes
}

func drawValues(t *rapid.T, causes []drawing.Cause) []drawing.Cause {
	causes = slices.Clone(causes)
	for i := range causes {
		causes[i].Old = value.Box{V: rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(t, "old")}
		causes[i].New = value.Box{V: rapid.SampledFrom([]string{"c", "c", "c", "d"}).Draw(t, "new")}
	}
	return rapid.Permutation(causes).Draw(t, "causes")
}

// drawPreviews gives each deployment one of a few kinds of update, with values and numbers of instances of its own.
func drawPreviews(t *rapid.T) (previews []Preview) {
	kinds := make([]Preview, rapid.IntRange(1, 3).Draw(t, "kinds"))
	for i := range kinds {
		kinds[i] = Preview{OldBlueprint: rapid.SampledFrom([]string{"one", "two"}).Draw(t, "from"), Inputs: drawCauses(t)}
		for range rapid.IntRange(0, 3).Draw(t, "changes") {
			kinds[i].Changes = append(kinds[i].Changes, drawing.Change{
				Node:     rapid.SampledFrom([]string{"db", "web"}).Draw(t, "node"),
				Action:   rapid.SampledFrom([]graph.Verb{graph.Update, graph.Replace}).Draw(t, "action"),
				Destroys: rapid.SampledFrom([]string{"", "", "its disk"}).Draw(t, "destroys"), Causes: drawCauses(t),
			})
		}
	}
	for i := range rapid.IntRange(0, 8).Draw(t, "deployments") {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		p := Preview{Deployment: fmt.Sprint("d", i), OldBlueprint: kind.OldBlueprint, Inputs: drawValues(t, kind.Inputs)}
		for _, change := range kind.Changes {
			for range rapid.IntRange(1, 2).Draw(t, "instances") {
				change.Causes = drawValues(t, change.Causes)
				p.Changes = append(p.Changes, change)
			}
		}
		p.Changes, p.Operations = rapid.Permutation(p.Changes).Draw(t, "order"), len(p.Changes)
		previews = append(previews, p)
	}
	return previews
}

func gather(previews []Preview) []ChangeSet {
	var g Gathering
	for _, p := range previews {
		g.Add(p)
	}
	return g.Sets()
}

// happening words a change without its values.
func happening(c drawing.Change) string {
	forces := map[string]bool{}
	for _, cause := range c.Causes {
		forces[cause.Path] = cause.Forces
	}
	return fmt.Sprint(c.Node, c.Action, c.Destroys, forces)
}

func byHappening(previews ...Preview) map[string][]drawing.Change {
	changes := map[string][]drawing.Change{}
	for _, p := range previews {
		for _, c := range p.Changes {
			changes[happening(c)] = append(changes[happening(c)], c)
		}
	}
	return changes
}

func TestDeploymentsShareASetJustIfTheSameHappensToThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		previews := drawPreviews(t)
		alike := map[string][]string{}
		for _, p := range previews {
			all := fmt.Sprint(p.OldBlueprint, happening(drawing.Change{Causes: p.Inputs}),
				slices.Sorted(maps.Keys(byHappening(p))))
			alike[all] = append(alike[all], p.Deployment)
		}
		var got [][]string
		for _, set := range gather(previews) {
			got = append(got, set.Deployments)
		}
		if !slices.IsSortedFunc(got, func(a, b []string) int { return len(b) - len(a) }) {
			t.Fatalf("the largest set is not first: %v", got)
		}
		slices.SortFunc(got, slices.Compare)
		if want := slices.SortedFunc(maps.Values(alike), slices.Compare); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("the sets are %v, want %v", got, want)
		}
	})
}

// checkValues wants a value to be shown just if all have it.
func checkValues(t *rapid.T, shown []Cause, all []drawing.Cause) {
	for _, c := range shown {
		olds, news := map[any]bool{}, map[any]bool{}
		for _, one := range all {
			if one.Path == c.Path {
				olds[one.Old.V], news[one.New.V] = true, true
			}
		}
		if c.OldVaries != (len(olds) > 1) || c.OldVaries == olds[c.Old.V] ||
			c.NewVaries != (len(news) > 1) || c.NewVaries == news[c.New.V] {
			t.Fatalf("%+v is shown for %v -> %v", c, olds, news)
		}
	}
}

func TestASetSaysOnlyWhatHoldsForAllItsDeployments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		previews := drawPreviews(t)
		for _, set := range gather(previews) {
			members := slices.DeleteFunc(slices.Clone(previews), func(p Preview) bool {
				return !slices.Contains(set.Deployments, p.Deployment)
			})
			var inputs []drawing.Cause
			var operations int
			for _, p := range members {
				inputs, operations = append(inputs, p.Inputs...), operations+p.Operations
			}
			checkValues(t, set.Inputs, inputs)
			changes := byHappening(members...)
			if set.Operations != operations || len(set.Changes) != len(changes) {
				t.Fatalf("%+v is shown for %d operations and %v", set, operations, changes)
			}
			for _, c := range set.Changes {
				plain := drawing.Change{Node: c.Node, Action: c.Action, Destroys: c.Destroys}
				for _, cause := range c.Causes {
					plain.Causes = append(plain.Causes, cause.Cause)
				}
				instances := changes[happening(plain)]
				if c.Instances != len(instances) {
					t.Fatalf("%+v is shown for %v", c, instances)
				}
				var causes []drawing.Cause
				for _, instance := range instances {
					causes = append(causes, instance.Causes...)
				}
				checkValues(t, c.Causes, causes)
			}
		}
	})
}

func TestCanariesTryEachKindOfChangeFirst(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		previews, n := drawPreviews(t), rapid.IntRange(0, 10).Draw(t, "canaries")
		sets := gather(previews)
		picked := Canaries(sets, n)
		if distinct := slices.Compact(slices.Sorted(slices.Values(picked))); len(distinct) != min(n, len(previews)) {
			t.Fatalf("%v are picked for %d of %d", picked, n, len(previews))
		}
		taken := func(set ChangeSet) int {
			left := slices.DeleteFunc(slices.Clone(set.Deployments), func(id string) bool { return slices.Contains(picked, id) })
			return len(set.Deployments) - len(left)
		}
		for _, passed := range sets {
			if passed.Operations == 0 || taken(passed) == len(passed.Deployments) {
				continue
			}
			for _, other := range sets {
				if taken(other) > taken(passed)+1 || other.Operations == 0 && taken(other) > 0 {
					t.Fatalf("%v prefers %+v to %+v", picked, other, passed)
				}
			}
		}
	})
}
