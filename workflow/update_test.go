package workflow_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// revisable adds to the prelude a type that must be replaced and one that is updated in place.
var revisable = strings.Replace(prelude, "relationships:\n", `
  fixed: {derived_from: part, properties: {size: {default: 0}, peer: {default: none}}}
  pliable:
    derived_from: fixed
    interfaces: {cloudify.interfaces.lifecycle: {update: *record}}
relationships:
`, 1) + "node_templates:\n"

// drawRevisable draws from few names and values, so that two blueprints have much in common.
func drawRevisable(t *rapid.T) string {
	text, present, contained := revisable, []string{}, map[string]bool{}
	oneIn := func(n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		if name != "a" && oneIn(5, "absent") {
			continue
		}
		var relationships []string
		for _, target := range present {
			if !contained[name] && oneIn(6, "contained") {
				contained[name] = true
				relationships = append(relationships, "{type: cloudify.relationships.contained_in, target: "+target+"}")
			} else if oneIn(3, "related") {
				relationships = append(relationships, "{type: uses, target: "+target+"}")
			}
		}
		text += fmt.Sprintf("  %s: {type: %s, instances: {deploy: %d}, properties: {size: %d}, relationships: [%s]}\n", name,
			rapid.SampledFrom([]string{"pliable", "fixed"}).Draw(t, "type"), rapid.IntRange(1, 2).Draw(t, "instances"),
			rapid.IntRange(0, 1).Draw(t, "size"), strings.Join(relationships, ", "))
		present = append(present, name)
	}
	if last := present[len(present)-1]; !contained[last] && oneIn(3, "grouped") {
		text += fmt.Sprintf(
			"groups: {g: {members: [%s]}}\n"+
				"policies: {p: {type: cloudify.policies.scaling, targets: [g], properties: {default_instances: %d}}}\n",
			last,
			rapid.IntRange(1, 2).Draw(t, "copies"),
		)
	}
	t.Log(strings.TrimPrefix(text, revisable))
	return text
}

// world is what operations have made. It refuses what a real service would.
type world struct {
	mu        sync.Mutex // guards the fields below
	resources map[plan.InstanceID]string
	links     map[[2]plan.InstanceID]bool
	// failIn, if above 0, counts the operations until one fails and does nothing.
	// It leaves out unlinks, whose failure is often ignored.
	failIn int
}

func newWorld(r *rig) *world {
	w := &world{resources: map[plan.InstanceID]string{}, links: map[[2]plan.InstanceID]bool{}}
	r.act = w.act
	return w
}

func (w *world) act(_ context.Context, call *plugins.Call) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if call.Operation != lifecycle.Unlink {
		w.failIn--
		if w.failIn == 0 {
			return plugins.Fatalf("out of luck")
		}
	}
	id := call.Self.ID
	shape := fmt.Sprint(call.Self.Node, " ", call.Self.Types.Type(), " ", call.Self.Properties["size"])
	switch call.Operation {
	case lifecycle.Create:
		if w.resources[id] != "" {
			return plugins.Fatalf("%s is created twice", id)
		}
		w.resources[id] = shape
	case lifecycle.Update:
		if w.resources[id] == "" {
			return plugins.Fatalf("%s is updated and is not there", id)
		}
		w.resources[id] = shape
	case lifecycle.Delete:
		for link := range w.links {
			if link[0] == id || link[1] == id {
				return plugins.Fatalf("%s is deleted while in the link %v", id, link)
			}
		}
		delete(w.resources, id)
	case lifecycle.Establish:
		if w.resources[call.Source.ID] == "" || w.resources[call.Target.ID] == "" {
			return plugins.Fatalf("%s is linked to %s, and one is not there", call.Source.ID, call.Target.ID)
		}
		w.links[[2]plan.InstanceID{call.Source.ID, call.Target.ID}] = true
	case lifecycle.Unlink:
		delete(w.links, [2]plan.InstanceID{call.Source.ID, call.Target.ID})
	}
	return nil
}

// describe leaves out the ids, which differ between two ways to the same state.
func (w *world) describe() string {
	lines := slices.Collect(maps.Values(w.resources))
	for link := range w.links {
		lines = append(lines, w.resources[link[0]]+" uses "+w.resources[link[1]])
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (r *rig) update(p *plan.Plan, preview bool) workflow.Planned {
	r.t.Helper()
	ask := request("", nil)
	ask.DryRun = preview
	planned, err := r.executor.Update(context.Background(), ask, func(*workflow.Deployment) (workflow.Target, error) {
		to := workflow.Target{Plan: p, Store: func(*store.Tx) error { return nil }}
		to.Options.Install = true
		return to, nil
	})
	r.check(err)
	return planned
}

func installed(t *rapid.T, blueprint string) (*rig, *world) {
	r := rigOn(t, &storetest.Memory{}, blueprint)
	t.Cleanup(func() { r.executor.Close() })
	w := newWorld(r)
	r.run("install", nil)
	r.takeCalls()
	return r, w
}

func stepNames(g graph.Graph) (names []string) {
	for _, step := range g.Steps() {
		names = append(names, nameOfTask(step.Task))
	}
	return names
}

// anonymous drops the random ends of ids, which a preview and a run each draw anew.
func anonymous(names []string) []string {
	for i, name := range names {
		words := strings.Fields(name)
		for j := 0; j < len(words); j += 3 {
			words[j], _, _ = strings.Cut(words[j], "_")
		}
		names[i] = strings.Join(words, " ")
	}
	slices.Sort(names)
	return names
}

func expectSettled(t *rapid.T, r *rig, w *world, blueprint string) {
	if _, fresh := installed(t, blueprint); w.describe() != fresh.describe() {
		t.Fatalf("the update left\n%s\nand an install makes\n%s", w.describe(), fresh.describe())
	}
	if again := r.update(r.compile(blueprint), true); len(again.Graph.Tasks) > 0 {
		t.Fatalf("a second preview plans %+v", again.Graph.Actions)
	}
	r.run("uninstall", nil)
	if w.describe() != "" {
		t.Fatalf("the uninstall left\n%s", w.describe())
	}
}

func TestUpdateEndsWhereAnInstallWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, w := installed(t, drawRevisable(t))
		wanted := drawRevisable(t)
		preview := anonymous(stepNames(r.update(r.compile(wanted), true).Graph))
		r.expect(r.update(r.compile(wanted), false).Execution.ID, store.Terminated)
		if ran := anonymous(r.takeCalls()); !slices.Equal(ran, preview) {
			t.Fatalf("the preview said\n%q\nand the update ran\n%q", preview, ran)
		}
		expectSettled(t, r, w, wanted)
	})
}

// After an update that fails anywhere, the next may retry it, go back or go elsewhere.
func TestFailedUpdateLeavesEveryWayOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		blueprints := []string{drawRevisable(t), drawRevisable(t), drawRevisable(t)}
		r, w := installed(t, blueprints[0])
		defer func() { t.Log(strings.Join(r.takeCalls(), "; ")) }()
		for range rapid.IntRange(1, 2).Draw(t, "failures") {
			p := r.compile(blueprints[rapid.IntRange(1, 2).Draw(t, "attempt")])
			steps := slices.DeleteFunc(stepNames(r.update(p, true).Graph),
				func(name string) bool { return strings.Contains(name, "unlink") })
			if len(steps) > 0 {
				w.failIn = rapid.IntRange(1, len(steps)).Draw(t, "failing")
				if ended := r.expect(r.update(p, false).Execution.ID, store.Failed); strings.Count(ended.Error, "\n") > 0 ||
					!strings.Contains(ended.Error, "out of luck") {
					t.Fatal(ended.Error)
				}
			}
		}
		if rapid.Bool().Draw(t, "uninstall") {
			r.run("uninstall", nil)
			if w.describe() != "" {
				t.Fatalf("the uninstall left\n%s", w.describe())
			}
			return
		}
		wanted := blueprints[rapid.IntRange(0, 2).Draw(t, "wanted")]
		r.expect(r.update(r.compile(wanted), false).Execution.ID, store.Terminated)
		expectSettled(t, r, w, wanted)
	})
}

func sized(count, size int) string {
	return revisable + fmt.Sprintf(
		"  many: {type: pliable, instances: {deploy: %d}}\n  one: {type: pliable, properties: {size: %d}}\n", count-1, size)
}

func TestUpdateRunsOnlyWhatChanged(t *testing.T) {
	r := newRig(t, sized(50, 0))
	r.run("install", nil)
	r.run("scale", value.Map{"scalable_entity_name": "many", "delta": int64(2)})
	r.takeCalls()
	r.expect(r.update(r.compile(sized(50, 1)), false).Execution.ID, store.Terminated)
	if calls := r.takeCalls(); !slices.Equal(calls, []string{"one_1 lifecycle.update"}) {
		t.Fatal(calls)
	}
}

func BenchmarkPreview(b *testing.B) {
	r := newRig(b, sized(10_000, 0))
	r.run("install", nil)
	for b.Loop() {
		if actions := r.update(r.compile(sized(10_000, 1)), true).Graph.Actions; len(actions) != 1 {
			b.Fatal(len(actions))
		}
	}
}
