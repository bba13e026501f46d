package origin

import (
	"context"
	"strconv"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// Read returns a stack with all below it, and what stands in the way of taking it over. If there are refusals, the
// stack may lack its resources' attributes and its outputs.
func (h *Heat) Read(ctx context.Context, nameOrID string) (*plugins.LiveStack, Findings, error) {
	entry, err := h.find(ctx, nameOrID)
	if err != nil {
		return nil, Findings{}, err
	} else if entry.Project != h.project {
		return nil, Findings{}, plugins.Fatalf("stack %s belongs to the project %s: log in to that one",
			entry.Name, entry.Project)
	}
	root := h.stack(entry.Name, entry.ID)
	if err := root.load(ctx); err != nil {
		return nil, Findings{}, err
	}
	findings := Findings{Refusals: root.refusals()}
	if root.shown.text("parent") != "" {
		findings.Refusals = []Finding{{Reason: "it is nested in the stack " + root.shown.text("parent")}}
	}
	sound := len(findings.Refusals) == 0
	live, err := root.live(ctx, sound)
	if err == nil {
		err = root.addSources(ctx, live)
	}
	if err == nil && sound {
		err = root.addOutputs(ctx, live)
	}
	if err == nil && sound {
		findings.Losses, err = root.losses(ctx)
	}
	if err != nil {
		return nil, Findings{}, err
	}
	return live, findings, nil
}

func (s *stack) live(ctx context.Context, withAttributes bool) (*plugins.LiveStack, error) {
	minutes, _ := strconv.Atoi(s.shown.text("timeout_mins"))
	live := &plugins.LiveStack{
		ID: s.id, Name: s.name, Project: s.heat.project, Tags: value.Strings(plain(s.shown.get("tags"))),
		Timeout: time.Duration(minutes) * time.Minute, DisableRollback: s.shown.get("disable_rollback") == true,
		CreatedAt: timeOf(s.shown.text("creation_time")), UpdatedAt: timeOf(s.shown.text("updated_time")),
		Resources: map[string]*plugins.LiveResource{},
	}
	var err error
	if live.Parameters, live.Hidden, err = s.parameters(); err != nil {
		return nil, err
	}
	for _, r := range s.resources {
		taken := &plugins.LiveResource{Type: r.declared, Inert: r.kind == "OS::Heat::None", ID: r.id, CreatedAt: r.createdAt}
		live.Resources[r.name] = taken
		if r.nested != nil {
			taken.Nested, err = r.nested.live(ctx, withAttributes)
		}
		if err == nil && withAttributes && (r.nested == nil || r.kind == resourceGroup) {
			err = r.addKnowledge(ctx, taken)
		}
		if err != nil {
			return nil, err
		}
	}
	return live, nil
}

func (s *stack) addSources(ctx context.Context, live *plugins.LiveStack) error {
	var environment *mapping
	environment, live.HiddenDefaults = s.openEnvironment()
	live.Template, live.Environment, live.Files = s.template.String(), environment.String(), map[string]string{}
	files, err := s.get(ctx, "/files")
	for name, content := range files.all() {
		if parsed := asMapping(content); parsed != nil { // some clients send a template as an object
			content = parsed.String()
		}
		live.Files[name] = textOf(content)
	}
	return err
}

func (s *stack) addOutputs(ctx context.Context, live *plugins.LiveStack) error {
	outputs, err := s.readOutputs(ctx)
	live.Outputs, _ = plain(outputs).(map[string]any)
	return err
}

// privateAttributes names those that no cloud can be asked for.
func (r *resource) privateAttributes() []string {
	switch r.kind {
	case "OS::Heat::RandomString":
		return []string{"value"}
	case "OS::Nova::KeyPair":
		return []string{"private_key"}
	case "OS::Heat::WaitCondition", "OS::Heat::SwiftSignal":
		return []string{"data"}
	case "AWS::CloudFormation::WaitCondition":
		return []string{"Data"}
	case "OS::Heat::WaitConditionHandle":
		return []string{"token", "endpoint", "curl_cli", "signal"}
	case "OS::Heat::SwiftSignalHandle":
		return []string{"token", "endpoint", "curl_cli"}
	case "OS::Heat::ScalingPolicy":
		return []string{"alarm_url", "signal_url"}
	case "AWS::AutoScaling::ScalingPolicy":
		return []string{"AlarmUrl"}
	case accessKey:
		return []string{"UserName", "SecretAccessKey"}
	case remoteStack:
		return []string{"stack_name", "outputs"}
	case resourceGroup:
		return []string{"removed_rsrc_list"}
	case "OS::Heat::TestResource":
		return []string{"output"}
	}
	return nil
}

// addKnowledge adds what only Heat knows.
func (r *resource) addKnowledge(ctx context.Context, taken *plugins.LiveResource) error {
	attributes := r.deployment.child("output_values").clone()
	for _, name := range r.privateAttributes() {
		found, err := r.attribute(ctx, name, nil)
		if err != nil {
			return err
		}
		attributes.set(name, found)
	}
	if len(attributes.names()) > 0 {
		taken.Attributes, _ = plain(attributes).(map[string]any)
	}
	reference, err := r.reference(ctx)
	if reference != r.id {
		taken.Reference = textOf(reference)
	}
	return err
}
