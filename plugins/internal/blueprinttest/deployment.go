// Package blueprinttest installs a blueprint with some plugins and nothing
// above them: one operation at a time, in memory, and with a crash wherever a
// test asks for one.
package blueprinttest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
)

const (
	lifecycle = "cloudify.interfaces.lifecycle."
	relating  = "cloudify.interfaces.relationship_lifecycle."
)

// Deployment is a blueprint's instances. It is for one goroutine.
type Deployment struct {
	// Engine holds the logs, the secrets and the agent's script.
	*plugintest.Engine
	// CrashIf, if set, is asked at each commit whether a crash prevents it.
	CrashIf func() bool
	// Commits counts checkpoints and ends of operations.
	Commits int
	// Settling, if set, is called in place of the wait for a workflow's follow-ups.
	Settling func()

	t       testing.TB
	id      string
	plugins plugins.Set
	plan    *plan.Plan
	// instances has each target before its sources.
	instances []*instance
	followUps []followUp
}

// instance is what is committed of one.
type instance struct {
	*plan.Instance
	mark             string
	runtime, private value.Map
	begun            bool
}

// New compiles a blueprint. What is installed of it is uninstalled when the test ends.
func New(t testing.TB, files fs.FS, main string, inputs value.Map, set ...plugins.Plugin) *Deployment {
	t.Helper()
	d := &Deployment{Engine: plugintest.NewEngine(), t: t, id: "test-" + suffix(), plugins: set}
	d.FS = files
	blueprint, problems := dsl.Parse(t.Context(), dsl.Source{Files: files, Main: main},
		dsl.Options{Types: d.plugins.Types()})
	if blueprint != nil {
		d.plan, problems = blueprint.Plan(dsl.Inputs{Values: inputs})
	}
	Must(t, problems.Err())
	expanded, err := plan.Expand(d.plan, suffix)
	Must(t, err)
	var add func(*plan.Instance)
	add = func(next *plan.Instance) {
		if d.find(next.ID) != nil {
			return
		}
		for _, link := range next.Links {
			add(expanded[slices.IndexFunc(expanded, func(i *plan.Instance) bool { return i.ID == link.Target })])
		}
		d.instances = append(d.instances, &instance{Instance: next, mark: "cfy-test-" + suffix() + suffix()})
	}
	for _, next := range expanded {
		add(next)
	}
	t.Cleanup(func() { Must(t, d.Uninstall()) })
	return d
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// MustFail ends the test unless err has all of these parts.
func MustFail(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func suffix() string { return strings.ToLower(rand.Text()[:6]) }

func (d *Deployment) find(id plan.InstanceID) *instance {
	if at := slices.IndexFunc(d.instances, func(i *instance) bool { return i.ID == id }); at >= 0 {
		return d.instances[at]
	}
	return nil
}

func (d *Deployment) first(node string) *instance {
	return d.find(scope{d}.InstancesOf(plan.NodeID(node))[0].ID)
}

// Get returns what get_attribute gives for a node and a path, as text.
func (d *Deployment) Get(node string, path ...any) string {
	d.t.Helper()
	for i, step := range path {
		if index, ok := step.(int); ok {
			path[i] = int64(index)
		}
	}
	call := &value.Call{Name: "get_attribute", Args: append([]any{"SELF"}, path...)}
	v, err := dsl.Evaluate(call, plan.Subject{Self: d.first(node).ID}, scope{d})
	Must(d.t, err)
	if v == nil {
		return ""
	}
	return value.Text(v)
}

// Expect fails the test unless Get gives want.
func (d *Deployment) Expect(want, node string, path ...any) {
	d.t.Helper()
	if got := d.Get(node, path...); got != want {
		d.t.Errorf("%s %v is %q, want %q", node, path, got, want)
	}
}

// CrashAt has a crash prevent one commit, counted from 1.
func (d *Deployment) CrashAt(commit int) { d.CrashIf = func() bool { return d.Commits == commit } }

// Preflight returns the first refusal of a node.
func (d *Deployment) Preflight() error {
	for _, i := range d.instances {
		mapping, mapped := d.plan.Node(i.Node).Operations[lifecycle+"create"]
		if plugin, _ := d.plugins.Find(d.plan.Plugins[mapping.Plugin], mapping.Function); mapped && plugin.Preflight != nil {
			r := &run{Deployment: d, task: task{mapping: mapping, self: i}, preflight: true}
			if err := plugin.Preflight(d.t.Context(), r.prepare()); err != nil {
				return err
			}
		}
	}
	return nil
}

// Install runs the operations of install, up to the first that fails.
func (d *Deployment) Install() error { return d.workflow("install", d.installing(d.instances...)) }

// Uninstall undoes as much as Install has begun.
func (d *Deployment) Uninstall() error {
	return d.workflow("uninstall", d.uninstalling(d.instances...))
}

// ScaleOut installs a further instance of a node, with the links of the first.
// It returns the function that uninstalls it.
func (d *Deployment) ScaleOut(node string) (undo func() error, err error) {
	duplicate := *d.first(node).Instance
	duplicate.ID = plan.InstanceID(node + "_" + suffix())
	added := &instance{Instance: &duplicate, mark: "cfy-test-" + suffix() + suffix()}
	d.instances = append(d.instances, added)
	return func() error { return d.workflow("scale", d.uninstalling(added)) }, d.workflow("scale", d.installing(added))
}

// Execute runs one operation, named as in "lifecycle.update", with further inputs.
func (d *Deployment) Execute(node, operation string, inputs value.Map) (any, error) {
	tasks := d.tasks(d.first(node), "cloudify.interfaces."+operation)
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s has no operation %s", node, operation)
	}
	tasks[0].workflow, tasks[0].inputs = "execute_operation", inputs
	return d.execute(tasks[0])
}

// Forgetting runs act and then restores the instances, as if someone else had acted.
func (d *Deployment) Forgetting(act func()) {
	for _, i := range d.instances {
		defer func(before instance) { *i = before }(*i)
	}
	act()
}

func (d *Deployment) installing(instances ...*instance) (tasks []task) {
	for _, i := range instances {
		tasks = append(tasks, d.tasks(i, lifecycle+"create", relating+"preconfigure", lifecycle+"configure",
			relating+"postconfigure", lifecycle+"start", lifecycle+"poststart", relating+"establish")...)
	}
	return tasks
}

func (d *Deployment) uninstalling(instances ...*instance) (tasks []task) {
	for _, i := range slices.Backward(instances) {
		if i.begun {
			tasks = append(tasks, d.tasks(i, lifecycle+"stop", relating+"unlink", lifecycle+"delete")...)
		}
	}
	return tasks
}

// tasks lists those of the named operations that are mapped.
func (d *Deployment) tasks(i *instance, operations ...string) (tasks []task) {
	node := d.plan.Node(i.Node)
	for _, name := range operations {
		add := func(mapped plan.Operations, t task) {
			if mapping, ok := mapped[name]; ok {
				t.name, t.mapping = name, mapping
				tasks = append(tasks, t)
			}
		}
		add(node.Operations, task{self: i})
		links := slices.Clone(i.Links)
		if name == relating+"unlink" {
			slices.Reverse(links)
		}
		for _, link := range links {
			declared, target := node.Relationships[link.Relationship], d.find(link.Target)
			add(declared.SourceOperations, task{self: i, source: i, target: target})
			add(declared.TargetOperations, task{self: target, source: i, target: target})
		}
	}
	return tasks
}

func (d *Deployment) workflow(name string, tasks []task) (err error) {
	for _, t := range tasks {
		t.workflow = name
		if _, err = d.execute(t); err != nil {
			break
		}
	}
	if d.Settling != nil {
		d.Settling()
	}
	late := d.followUp() // follow-ups are owed after a failure too
	return cmp.Or(err, late)
}

// scope implements plan.Scope.
type scope struct{ d *Deployment }

func (s scope) Node(id plan.NodeID) *plan.Node                 { return s.d.plan.Node(id) }
func (s scope) Instance(id plan.InstanceID) *plan.Instance     { return s.d.find(id).Instance }
func (s scope) RuntimeProperties(id plan.InstanceID) value.Map { return s.d.find(id).runtime }
func (s scope) Secret(key string) (string, error)              { return s.d.Store.Get(s.d.t.Context(), key) }
func (s scope) GroupMembers(string) ([]string, error)          { return nil, fs.ErrNotExist }
func (s scope) Capability(string, string) (any, error)         { return nil, fs.ErrNotExist }
func (s scope) Deployment() plan.DeploymentFacts               { return plan.DeploymentFacts{ID: s.d.id} }

func (s scope) InstancesOf(node plan.NodeID) (all []*plan.Instance) {
	for _, i := range s.d.instances {
		if i.Node == node {
			all = append(all, i.Instance)
		}
	}
	return all
}
