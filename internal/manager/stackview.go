package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// StackRef names a stack, which may be nested.
type StackRef struct{ Name, ID string }

// Phase says how far an action has come.
type Phase string

// The phases.
const (
	InProgress Phase = "IN_PROGRESS"
	Complete   Phase = "COMPLETE"
	Failed     Phase = "FAILED"
)

// Progress is the state of a stack or a resource.
type Progress struct {
	Action store.StackAction
	Phase  Phase
	Reason string
}

// Stack is one that was made through Heat's API, or one that is nested in that.
type Stack struct {
	StackRef
	// Parent is an id, and "" unless it is nested.
	Parent string
	// Owner is a user's name.
	Owner, Description string
	Tags               []string
	Timeout            *int
	RollsBack          bool
	Progress
	CreatedAt, UpdatedAt time.Time
	// Parameters come only with Get, and not for a nested one. The hidden ones are value.Redacted.
	Parameters value.Map
}

func noSuchStack(name string) error {
	return fault.New(fault.NotFound, "The Stack (%s) could not be found.", name)
}

// findStack returns the stack that may hold a nested one with ref's ID, or with no ID the one of its name.
func (s records) findStack(ctx context.Context, who auth.Principal, ref StackRef) (*store.Stack, error) {
	stack, err := store.Read(ctx, s.store, func(v *store.View) (*store.Stack, error) {
		if ref.ID == "" && validStackName.MatchString(ref.Name) {
			return v.Stacks().Get(deploymentKey(who, ref.Name))
		}
		return v.Stacks().Holding(who.Tenant, ref.ID)
	})
	if errors.Is(err, store.ErrNotFound) || err == nil && stack.UUID == ref.ID && ref.Name != "" && ref.Name != stack.ID {
		return nil, noSuchStack(cmp.Or(ref.Name, ref.ID))
	}
	return stack, err
}

// Find returns the whole name of the stack that has an id, or else a name.
func (s *Stacks) Find(ctx context.Context, who auth.Principal, nameOrID string) (StackRef, error) {
	stack, err := s.findStack(ctx, who, StackRef{ID: nameOrID})
	if fault.NotFound.Is(err) {
		stack, err = s.findStack(ctx, who, StackRef{Name: nameOrID})
	}
	if err != nil {
		return StackRef{}, err
	} else if nameOrID == stack.ID || nameOrID == stack.UUID {
		return StackRef{stack.ID, stack.UUID}, nil
	}
	view, err := s.view(ctx, who, StackRef{ID: nameOrID})
	if err != nil {
		return StackRef{}, err
	}
	return view.refs[view.path], nil
}

// List returns the stacks that are not nested.
func (s *Stacks) List(ctx context.Context, who auth.Principal) ([]Stack, error) {
	return store.Read(ctx, s.store, func(v *store.View) ([]Stack, error) {
		all, err := v.Stacks().List(who.Tenant)
		shown := make([]Stack, len(all))
		for i := 0; i < len(all) && err == nil; i++ {
			shown[i], err = showStack(v, all[i])
		}
		return shown, err
	})
}

func showStack(v *store.View, stack *store.Stack) (Stack, error) {
	d, err := v.Deployments().Get(stack.DeploymentKey)
	if err != nil {
		return Stack{}, err
	}
	shown := Stack{
		StackRef: StackRef{stack.ID, stack.UUID}, Owner: store.NameOf(d.CreatedBy), Description: d.Description,
		Tags: stack.Tags, Timeout: stack.Timeout, RollsBack: stack.RollsBack, CreatedAt: d.CreatedAt,
		UpdatedAt: stack.UpdatedAt,
	}
	shown.Progress, err = progressOf(v, stack, d)
	return shown, err
}

// progressOf tells of the latest execution, whoever has started it. While the tender has more to do, nothing has ended.
func progressOf(v *store.View, stack *store.Stack, d *store.Deployment) (Progress, error) {
	switch {
	case stack.Refusal != "" && stack.After == d.Latest:
		return Progress{stack.Action, Failed, stack.Refusal}, nil
	case stack.Tended && (stack.Execution == "" || stack.Action == store.StackDelete):
		return started(stack.Action), nil
	}
	e, err := v.Executions().Get(d.Latest)
	if err != nil {
		return Progress{}, err
	}
	action := actionOf(e)
	switch {
	case !e.Status.Final(), stack.Tended && e.ID == stack.Execution && e.Status != store.Terminated:
		return started(action), nil
	case e.Status == store.Cancelled:
		return Progress{action, Failed, fmt.Sprintf("Stack %s cancelled", action)}, nil
	case e.Status != store.Terminated:
		return Progress{action, Failed, e.Error}, nil
	case action == store.StackCheck && d.Size.Broken > 0:
		return Progress{action, Failed, fmt.Sprintf("Resource CHECK failed: %d resources are broken", d.Size.Broken)}, nil
	}
	return completed(action), nil
}

func started(action store.StackAction) Progress {
	return Progress{action, InProgress, fmt.Sprintf("Stack %s started", action)}
}

func completed(action store.StackAction) Progress {
	return Progress{action, Complete, fmt.Sprintf("Stack %s completed successfully", action)}
}

// actionOf also has a word for what our own commands, policies and signals start.
func actionOf(e *store.Execution) store.StackAction {
	switch {
	case e.StackAction != "":
		return e.StackAction
	case workflowActions[e.Workflow] != "":
		return workflowActions[e.Workflow]
	case e.Workflow == "install":
		return store.StackCreate
	case e.Workflow == "uninstall":
		return store.StackDelete
	case strings.HasPrefix(e.Workflow, "check_"):
		return store.StackCheck
	case e.Update != nil && e.Update.Returns != 0:
		return store.StackRollback
	}
	return store.StackUpdate
}

// stackView is a deployment as Heat shows it: a tree of stacks, seen from one of them.
type stackView struct {
	*workflow.Deployment
	stack *store.Stack
	// path is the node that stands for the stack, and "" for the root.
	path plan.NodeID
	// members has the resources of each stack, and refs its name, both by its path.
	members map[plan.NodeID][]*plan.Node
	refs    map[plan.NodeID]StackRef
}

func (s records) view(ctx context.Context, who auth.Principal, ref StackRef) (*stackView, error) {
	stack, err := s.findStack(ctx, who, ref)
	if err != nil {
		return nil, err
	}
	d, err := s.open(ctx, who, stack.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, noSuchStack(stack.ID)
	} else if err != nil {
		return nil, err
	}
	view, err := newStackView(ctx, d, stack)
	if err != nil {
		return nil, err
	}
	for path, found := range view.refs {
		if found.ID == ref.ID && cmp.Or(ref.Name, found.Name) == found.Name {
			view.path = path
			return view, nil
		}
	}
	return nil, noSuchStack(cmp.Or(ref.Name, ref.ID))
}

func newStackView(ctx context.Context, d *workflow.Deployment, stack *store.Stack) (*stackView, error) {
	view := &stackView{Deployment: d, stack: stack, members: map[plan.NodeID][]*plan.Node{}}
	names := value.Map{"": dsl.StackOf("resource")}
	for _, node := range d.Topology().Nodes() {
		if !isResource(node.ID) {
			continue
		}
		view.members[parentOf(node.ID)] = append(view.members[parentOf(node.ID)], node)
		if isStack(node) {
			names[string(node.ID)] = dsl.StackOf(node.ID + "/resource")
		}
	}
	evaluated, err := d.Evaluate(ctx, names)
	view.refs = make(map[plan.NodeID]StackRef, len(evaluated))
	for path, pair := range evaluated {
		texts := value.Strings(pair)
		view.refs[plan.NodeID(path)] = StackRef{texts[0], texts[1]}
	}
	return view, err
}

// isResource tells a resource from a node that only looks something up.
func isResource(id plan.NodeID) bool { return !strings.Contains(string(id), "//") }

// isStack tells a nested template or a group, whose inside is compiled with it or else when it is reached.
func isStack(node *plan.Node) bool {
	return node.Properties[plan.ChildrenProperty] != nil || node.Operations == nil && !node.Types.Is("OS::Heat::None")
}

func parentOf(id plan.NodeID) plan.NodeID { return id[:max(strings.LastIndexByte(string(id), '/'), 0)] }

func nameOf(id plan.NodeID) string { return string(id[strings.LastIndexByte(string(id), '/')+1:]) }

func (v *stackView) resource(name string) (*plan.Node, error) {
	members := v.members[v.path]
	if i := slices.IndexFunc(members, func(node *plan.Node) bool { return nameOf(node.ID) == name }); i >= 0 {
		return members[i], nil
	}
	return nil, fault.New(fault.NotFound, "The Resource (%s) could not be found in Stack %s.", name, v.refs[v.path].Name)
}

// Get returns one stack.
func (s *Stacks) Get(ctx context.Context, who auth.Principal, ref StackRef) (Stack, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		return Stack{}, err
	}
	shown, err := store.Read(ctx, s.store, func(v *store.View) (Stack, error) {
		stack, err := v.Stacks().Get(view.stack.DeploymentKey) // with the execution that it tells of
		if err != nil {
			return Stack{}, err
		}
		return showStack(v, stack)
	})
	if errors.Is(err, store.ErrNotFound) {
		return shown, noSuchStack(ref.Name)
	} else if view.path == "" || err != nil {
		p := view.Topology().Plan()
		shown.Parameters = showInputs(view.Redactor(), p.Inputs, p.HiddenInputs)
		return shown, err
	}
	story, err := s.storyOf(ctx, view)
	if err != nil {
		return shown, err
	}
	nested := view.show(view.Topology().Node(view.path), story)
	return Stack{
		StackRef: view.refs[view.path], Parent: view.refs[parentOf(view.path)].ID, Owner: shown.Owner,
		Timeout: shown.Timeout, Progress: nested.Progress, CreatedAt: nested.CreatedAt, UpdatedAt: nested.UpdatedAt,
	}, nil
}

// StackOutput is one of a template's.
type StackOutput struct {
	Name, Description string
	Value             value.Box
	// Error says why it has no value, or is "".
	Error string
}

// Outputs lists those of a stack that is not nested, by name. Their values may cost requests to the cloud.
func (s *Stacks) Outputs(ctx context.Context, who auth.Principal, ref StackRef, valued bool) ([]StackOutput, error) {
	view, err := s.rootView(ctx, who, ref, "outputs")
	if err != nil {
		return nil, err
	}
	declared := view.Topology().Plan().Outputs
	var found workflow.Outputs
	if valued {
		found = view.Outputs(ctx, expressionsOf(declared))
		if found.Values, err = s.deployments.publish(ctx, who, found.Values); err != nil {
			return nil, err
		}
	}
	return mapSlice(slices.Sorted(maps.Keys(declared)), func(name string) StackOutput {
		output := StackOutput{Name: name, Description: declared[name].Description, Value: value.Box{V: found.Values[name]}}
		if valued {
			output.Error = cmp.Or(found.Errors[name], view.Redactor().Text(declared[name].Failure))
		}
		return output
	}), nil
}

func (s *Stacks) rootView(ctx context.Context, who auth.Principal, ref StackRef, wanted string) (*stackView, error) {
	view, err := s.view(ctx, who, ref)
	if err == nil && view.path != "" {
		return nil, fault.New(fault.Invalid, "showing the %s of a nested stack is not supported", wanted)
	}
	return view, err
}

// Source returns what a stack that is not nested was last given, with the parameters that were given apart from it.
// It is for those who may change the stack, as nothing tells which values in a shared environment are secret.
func (s *Stacks) Source(ctx context.Context, who auth.Principal, ref StackRef) (StackSource, value.Map, error) {
	view, err := s.rootView(ctx, who, ref, "files")
	if err != nil {
		return StackSource{}, nil, err
	} else if !who.May(auth.Author) {
		return StackSource{}, nil, fault.New(fault.Forbidden, "a reader may not see a stack's files or environment")
	}
	p := view.Topology().Plan()
	given := showInputs(view.Redactor(), p.Inputs, p.HiddenInputs)
	maps.DeleteFunc(given, func(name string, _ any) bool { return slices.Contains(p.FloatingInputs, name) })
	source, err := s.compiler.source(ctx, who, view.Record().Blueprint)
	return source, given, err
}

// hiding finds the mark of a hidden parameter in a file, as a group's members are compiled only when it is reached.
var hiding = regexp.MustCompile(`\b(hidden|NoEcho)["']?\s*:`)

// Template returns the text of that of a stack that is not nested. A reader gets none that may hold a hidden value.
func (s *Stacks) Template(ctx context.Context, who auth.Principal, ref StackRef) (string, error) {
	view, err := s.rootView(ctx, who, ref, "template")
	if err != nil {
		return "", err
	}
	source, err := s.compiler.source(ctx, who, view.Record().Blueprint)
	if err != nil || who.May(auth.Author) {
		return source.Template, err
	}
	p, texts := view.Topology().Plan(), append(slices.Collect(maps.Values(source.Files)), source.Template)
	if len(p.HiddenInputs)+len(p.HiddenTexts) > 0 || slices.ContainsFunc(texts, hiding.MatchString) ||
		view.Redactor().Text(source.Template) != source.Template {
		return "", fault.New(fault.Forbidden, "a reader may not see the template of a stack with hidden parameters")
	}
	return source.Template, nil
}
