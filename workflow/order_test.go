package workflow_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/graph"
)

// scenario is one run of a workflow by Cloudify.
type scenario struct {
	Blueprint      string
	Workflow       string
	Parameters     value.Map
	InstalledFirst bool                        `json:"installed_first"`
	Before         map[string]recordedInstance `json:"instances_before"`
	After          map[string]recordedInstance `json:"instances_after"`
	Sequences      map[string][][]string
	HappensBefore  [][2]string `json:"happens_before"`
}

type recordedInstance struct {
	Node    plan.NodeID `json:"node_id"`
	State   string
	Targets []string
}

// renaming maps the recording's instances to ours.
type renaming map[string]string

func (n renaming) apply(step string) string {
	words := strings.Fields(step)
	for i, word := range words {
		if ours, ok := n[word]; ok {
			words[i] = ours
		}
	}
	return strings.Join(words, " ")
}

// TestRecordedOrder holds our graphs against those recorded from Cloudify. The
// steps are really run, and the order is checked on the graph, so for every schedule.
func TestRecordedOrder(t *testing.T) {
	folder := os.Getenv("CFY_GO_ORDER_SCENARIOS")
	if folder == "" {
		t.Skip("CFY_GO_ORDER_SCENARIOS names no folder of recordings")
	}
	files, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	if len(files) == 0 {
		t.Fatalf("%s holds no recordings", folder)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var s scenario
			data, err := os.ReadFile(file)
			if err := errors.Join(err, json.Unmarshal(data, &s)); err != nil {
				t.Fatal(err)
			}
			blueprint, err := os.ReadFile(filepath.Join(folder, s.Blueprint))
			if err != nil {
				t.Fatal(err)
			}
			s.replay(t, newRig(t, string(blueprint)))
		})
	}
}

func (s scenario) replay(t *testing.T, r *rig) {
	if s.InstalledFirst {
		r.run("install", nil)
		r.takeCalls()
	}
	befores := slices.Collect(renamings(renaming{}, s.Before, r.open().Topology().Records()))
	if len(befores) == 0 {
		t.Fatal("the instances differ before the run")
	}
	parameters := value.Transform(s.Parameters, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return befores[0].apply(text)
		}
		return leaf
	})
	r.act = func(_ context.Context, call *plugins.Call) error {
		if call.Inputs["fail"] == true {
			return errors.New("told to fail")
		}
		return nil
	}
	g := r.runWhole(request(s.Workflow, parameters.(map[string]any)))
	calls := r.takeCalls()
	err := errors.New("the instances differ after the run")
	for _, before := range befores {
		for names := range renamings(before, s.After, r.open().Topology().Records()) {
			if err = s.conforms(names, g, calls); err == nil {
				return
			}
		}
	}
	t.Fatal(err)
}

// renamings yields each way to extend known so that theirs become ours.
func renamings(known renaming, theirs map[string]recordedInstance, ours []*model.Instance) iter.Seq[renaming] {
	return func(yield func(renaming) bool) {
		for _, name := range slices.Sorted(maps.Keys(theirs)) {
			if _, done := known[name]; done {
				continue
			}
			for _, record := range ours {
				if record.Node != theirs[name].Node || slices.Contains(slices.Collect(maps.Values(known)), string(record.ID)) {
					continue
				}
				extended := maps.Clone(known)
				extended[name] = string(record.ID)
				for found := range renamings(extended, theirs, ours) {
					if !yield(found) {
						return
					}
				}
			}
			return
		}
		if sameInstances(known, theirs, ours) {
			yield(known)
		}
	}
}

func sameInstances(names renaming, theirs map[string]recordedInstance, ours []*model.Instance) bool {
	var want, got []string
	for name, instance := range theirs {
		want = append(want, names.apply(name+" "+instance.State))
		for _, target := range instance.Targets {
			want = append(want, names.apply(name+" "+target))
		}
	}
	for _, record := range ours {
		got = append(got, fmt.Sprint(record.ID, " ", record.State))
		for _, link := range record.Links {
			got = append(got, fmt.Sprint(record.ID, " ", link.Target))
		}
	}
	return sameItems(want, got)
}

func sameItems(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func (s scenario) conforms(names renaming, g graph.Graph, calls []string) error {
	var want []string
	constraints := slices.Clone(s.HappensBefore)
	for instance, stages := range s.Sequences {
		for i, stage := range stages {
			for _, step := range stage {
				want = append(want, names.apply(instance+" "+step))
				for _, earlier := range slices.Concat(stages[:i]...) {
					constraints = append(constraints, [2]string{instance + " " + earlier, instance + " " + step})
				}
			}
		}
	}
	if !sameItems(want, calls) {
		return fmt.Errorf("ran %q, want %q", calls, want)
	}
	ordered := precedes(g)
	for _, pair := range constraints {
		if !ordered(names.apply(pair[0]), names.apply(pair[1])) {
			return fmt.Errorf("nothing makes %q end before %q begins", pair[0], pair[1])
		}
	}
	return nil
}

// journalKeeper keeps the journal of an execution that has succeeded.
type journalKeeper struct{ store.Backend }

type keepingWriter struct{ store.Writer }

func (k journalKeeper) Update(ctx context.Context, change func(store.Writer) error) error {
	return k.Backend.Update(ctx, func(w store.Writer) error { return change(keepingWriter{w}) })
}

func (keepingWriter) DeletePrefix(string, string) {}

// runWhole returns the graph that ran, with what its continuations added.
func (r *rig) runWhole(request workflow.Request) (whole graph.Graph) {
	r.restart(journalKeeper{r.backend})
	id := r.start(request)
	r.expect(id, store.Terminated)
	journal, err := store.Read(context.Background(), r.store,
		func(v *store.View) ([]*graph.Entry, error) { return v.Executions().Journal(id) })
	r.check(err)
	for _, entry := range journal {
		for _, segment := range entry.Segments {
			first := graph.TaskID(len(whole.Tasks))
			for _, task := range segment.Tasks {
				for i := range task.After {
					task.After[i] += first
				}
				if segment.Parent != nil {
					task.After = append(task.After, *segment.Parent)
				}
				whole.Tasks = append(whole.Tasks, task)
			}
		}
	}
	return whole
}
