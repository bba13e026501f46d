package manager_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/store/storetest"
)

const blueprint = `
tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml]
inputs: {pin: {hidden: true, default: marker-0}}
node_types:
  Box: {derived_from: cloudify.nodes.Root, properties: {pin: {}}}
node_templates:
  box: {type: Box, properties: {pin: {get_input: pin}}}
outputs:
  password: {value: {get_secret: password}}
deployment_settings:
  default_schedules:
    nightly: {workflow: install, since: +1h, recurrence: 1d, stop_after_fail: true}
`

var (
	author = auth.Principal{Tenant: store.DefaultTenant, User: "ann", Role: store.Author}
	viewer = auth.Principal{Tenant: store.DefaultTenant, User: "bob", Role: store.Viewer}
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deploy has the author make the secret "password", the blueprint "b" and the deployment "d".
func deploy(t *testing.T) (*manager.Manager, *store.Store) {
	ctx := t.Context()
	s, err := store.Open(ctx, &storetest.Memory{}, make([]byte, store.KeySize))
	must(t, err)
	logger := slog.New(slog.DiscardHandler)
	agents := hub.New(hub.Config{Store: store.AgentData{Store: s}, Dir: t.TempDir(), Logger: logger})
	m := manager.New(manager.Config{Store: s, Hub: agents, Workers: 1, Logger: logger})
	t.Cleanup(func() { m.Close(); must(t, s.Close()) })

	_, err = m.Secrets.Create(ctx, author, "password", manager.SecretValue{Value: "marker-1", Hidden: new(true)})
	must(t, err)
	zipped, err := archive.Files{"blueprint.yaml": []byte(blueprint)}.Zip("top")
	must(t, err)
	_, err = m.Blueprints.Upload(ctx, author, "b", manager.Upload{Content: archive.Bytes(zipped)})
	must(t, err)
	inputs := dsl.Inputs{Values: value.Map{"pin": "marker-2"}}
	_, err = m.Deployments.Create(ctx, author, "d", manager.NewDeployment{Blueprint: "b", Inputs: inputs})
	must(t, err)
	return m, s
}

func TestServicesWithholdSecretsWithNoAdapter(t *testing.T) {
	ctx := t.Context()
	m, _ := deploy(t)
	var shown strings.Builder
	note := func(record any, err error) {
		t.Helper()
		must(t, err)
		fmt.Fprintf(&shown, "%+v\n", record)
	}
	d, err := m.Deployments.Get(ctx, viewer, "d")
	note(d.Declared, err)
	note(m.Deployments.Outputs(ctx, viewer, "d"))
	note(m.Nodes.List(ctx, viewer, []string{"d"}))
	note(m.Updates.Revisions(ctx, viewer, "d"))
	note(m.Secrets.Get(ctx, viewer, "password"))
	if text := shown.String(); strings.Contains(text, "marker") || !strings.Contains(text, value.Redacted) {
		t.Errorf("a viewer is shown\n%s", text)
	}

	outputs, err := m.Deployments.Outputs(ctx, author, "d")
	must(t, err)
	if outputs.Values["password"] != "marker-1" {
		t.Errorf("the secret's creator is shown %v", outputs.Values)
	}
}

func TestServicesLetAViewerChangeNothing(t *testing.T) {
	ctx := t.Context()
	m, _ := deploy(t)
	errorOf := func(_ any, err error) error { return err }
	secret, details := manager.SecretValue{Value: "x"}, manager.DetailsChange{}
	for name, err := range map[string]error{
		"upload":            errorOf(m.Blueprints.Upload(ctx, viewer, "new", manager.Upload{})),
		"validate":          errorOf(m.Blueprints.Validate(ctx, viewer, "new", manager.Upload{})),
		"change blueprint":  errorOf(m.Blueprints.Change(ctx, viewer, "b", details)),
		"delete blueprint":  m.Blueprints.Delete(ctx, viewer, "b", true),
		"deploy":            errorOf(m.Deployments.Create(ctx, viewer, "new", manager.NewDeployment{Blueprint: "b"})),
		"change deployment": errorOf(m.Deployments.Change(ctx, viewer, "d", details)),
		"delete deployment": m.Deployments.Delete(ctx, viewer, "d", true),
		"update":            errorOf(m.Updates.Start(ctx, viewer, "d", manager.NewUpdate{})),
		"start":             errorOf(m.Executions.Start(ctx, viewer, manager.NewExecution{Deployment: "d"})),
		"cancel":            errorOf(m.Executions.Cancel(ctx, viewer, "any", false)),
		"resume":            errorOf(m.Executions.Resume(ctx, viewer, "any", nil)),
		"delete executions": errorOf(m.Executions.Delete(ctx, viewer, store.Query{})),
		"change instance":   errorOf(m.Instances.Change(ctx, viewer, "any", manager.InstanceChange{})),
		"create secret":     errorOf(m.Secrets.Create(ctx, viewer, "new", secret)),
		"change secret":     errorOf(m.Secrets.Change(ctx, viewer, "any", secret)),
		"delete secret":     m.Secrets.Delete(ctx, viewer, "any", true),
		"schedule":          errorOf(m.Schedules.Create(ctx, viewer, "d", "new", manager.NewSchedule{})),
		"change schedule":   errorOf(m.Schedules.Change(ctx, viewer, "d", "nightly", manager.ScheduleChange{})),
		"delete schedule":   m.Schedules.Delete(ctx, viewer, "d", "nightly"),
		"agent's script":    errorOf(m.Agents.Script(ctx, viewer, "d", "any")),
		"delete orphans":    errorOf(m.Orphans.Delete(ctx, viewer, nil)),
	} {
		if !fault.Forbidden.Is(err) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

// In another form, an update would take each declaration for a changed one, and restart its schedule.
func TestADeclaredScheduleKeepsItsStoredForm(t *testing.T) {
	_, s := deploy(t)
	key := store.ScheduleKey{Deployment: store.DeploymentKey{Tenant: author.Tenant, ID: "d"}, ID: "nightly"}
	stored, err := store.Read(t.Context(), s, func(v *store.View) (*store.Schedule, error) {
		return v.Schedules().Get(key)
	})
	must(t, err)
	const want = `{"workflow_id":"install","since":"+1h","recurrence":"1d","stop_on_fail":true,"execution_arguments":` +
		`{"allow_custom_parameters":false,"force":false,"dry_run":false,"wait_after_fail":null}}`
	if stored.Declared != want {
		t.Errorf("it is stored as %s", stored.Declared)
	}
}
