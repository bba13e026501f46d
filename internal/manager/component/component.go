// Package component runs the nodes that stand for other deployments: a
// Component owns one, and a SharedResource refers to one.
package component

import (
	"context"
	"io/fs"
	"path"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// The labels that a Component puts on what it makes.
const (
	// ParentLabel holds the id of the deployment that the Component is in.
	ParentLabel = "csys-obj-parent"
	// OwnerLabel holds the ownership mark of the Component's instance.
	OwnerLabel = "csys-component-owner"
)

// Manager is what one deployment may do to the others of its tenant. A refusal
// comes as a plugins.FatalError, and what is missing wraps fs.ErrNotExist.
type Manager interface {
	HasBlueprint(ctx context.Context, id string) (bool, error)
	// UploadBlueprint succeeds too if the blueprint exists.
	UploadBlueprint(ctx context.Context, b Blueprint) error
	// ReleaseBlueprint deletes a blueprint if it has OwnerLabel and nothing uses it.
	ReleaseBlueprint(ctx context.Context, id string) error

	Deployment(ctx context.Context, id string) (Deployment, error)
	CreateDeployment(ctx context.Context, d NewDeployment) error
	DeleteDeployment(ctx context.Context, id string) error
	Capabilities(ctx context.Context, id string) (value.Map, error)
	// Depend keeps a deployment from being removed while any reason stands.
	Depend(ctx context.Context, id, reason string, stands bool) error

	// Start runs a workflow, after any that the deployment is running.
	Start(ctx context.Context, id string, w Workflow) (execution string, err error)
	PreviewUpdate(ctx context.Context, id string, u Update) (Preview, error)
	// StartUpdate is refused unless its plan has the digest of that preview.
	StartUpdate(ctx context.Context, id string, u Update, digest string) (execution string, err error)
	// PreviewHeal lists what a heal of the whole deployment may reinstall.
	PreviewHeal(ctx context.Context, id string) (Preview, error)
	// StandardName returns the name by which a deployment runs a standard workflow.
	StandardName(ctx context.Context, id, workflow string) (string, error)
	// HealParameters returns those of the calling execution that hold for a child's heal too.
	HealParameters(ctx context.Context) (value.Map, error)
	// Findings returns what the last checks have found.
	Findings(ctx context.Context, id string) (Findings, error)
	// Relabel trades some of a deployment's labels for others.
	Relabel(ctx context.Context, id string, old, wanted []map[string]string) error
	// Watch keeps an execution going, and returns it with its events from offset on.
	// It resumes one that was stopped with the calling execution.
	Watch(ctx context.Context, execution string, offset int) (Progress, error)
}

// Blueprint is one to upload.
type Blueprint struct {
	ID, MainFile string
	// Location is an archive's URL, or the path in Files of an archive or a folder.
	Location string
	Files    fs.FS
	Labels   []map[string]string
}

// Path is Location as a name in Files.
func (b Blueprint) Path() string { return path.Clean(b.Location) }

// Update is what a child is to become.
type Update struct {
	// Blueprint is nil to keep the present one, and has no Location if it must exist.
	Blueprint *Blueprint
	// Inputs, unless nil, take the place of all the present ones.
	Inputs value.Map
	// Secrets are the values, by key, that the Component's secrets have by then.
	Secrets map[string]string
	Skips   plugins.Skips
}

// Preview is what a workflow would do in a child. The child's secrets in it are redacted.
type Preview struct {
	Digest, Blueprint string
	// Settings are the changes to its blueprint and inputs, and Changes those to its instances.
	Settings, Changes []plugins.Finding
	Destroys          []string
}

// Findings has a line for each thing that is amiss with a deployment's instances.
type Findings struct{ Broken, Drift []string }

// Deployment is how another deployment stands.
type Deployment struct {
	// Owner is the value of OwnerLabel.
	Owner string
	// Latest is its last execution, which runs LatestWorkflow.
	Latest, LatestWorkflow string
	// Installed and Absent tell that all its instances are started, or none exists.
	Busy, Installed, Absent bool
}

// NewDeployment is one to create.
type NewDeployment struct {
	ID, Blueprint string
	Inputs        value.Map
	Labels        []map[string]string
}

// Workflow is one to run.
type Workflow struct {
	Name                         string
	Parameters                   value.Map
	AllowCustomParameters, Force bool
}

// Progress is how far an execution has come.
type Progress struct {
	// Lines are its new events, of which there may be More.
	Lines []string
	More  bool
	Ended bool
	// Failure is "" for success.
	Failure string
}

// sharedResource is part of the name of each function of a SharedResource.
const sharedResource = "shared_resource."

type method func(*step, context.Context) (any, error)

func plain(act func(*step, context.Context) error) method {
	return func(s *step, ctx context.Context) (any, error) { return nil, act(s, ctx) }
}

// of is plain for the method of a part of a step.
func of[Part any](part func(*step) Part, act func(Part, context.Context) error) method {
	return func(s *step, ctx context.Context) (any, error) { return nil, act(part(s), ctx) }
}

// New returns the plugins: one for the nodes that stand for deployments, which
// updates revise, and one for the rest. managerFor gives the manager as a call's
// deployment sees it.
func New(managerFor func(*plugins.Call) Manager) plugins.Set {
	checkDrift := func(s *step, ctx context.Context) (any, error) { return s.checker().checkDrift(ctx) }
	deployments := newPlugin(managerFor, map[string]method{
		"component.upload_blueprint":            of((*step).blueprint, childBlueprint.upload),
		"component.create":                      plain((*step).create),
		"component.execute_start":               plain((*step).execute),
		"component.refresh":                     plain((*step).refresh),
		"component.update":                      of((*step).updater, updater.update),
		"component.heal":                        of((*step).checker, checker.heal),
		"component.check_status":                of((*step).checker, checker.checkStatus),
		"component.check_drift":                 checkDrift,
		"component.delete":                      plain((*step).delete),
		"shared_resource.connect_deployment":    plain((*step).connect),
		"shared_resource.refresh":               plain((*step).refresh),
		"shared_resource.check_status":          of((*step).checker, checker.checkStatus),
		"shared_resource.check_drift":           checkDrift,
		"shared_resource.disconnect_deployment": plain((*step).disconnect),
		"shared_resource.execute_workflow":      plain((*step).executeShared),
	})
	deployments.Reviser = reviser{managerFor}
	return plugins.Set{deployments, newPlugin(managerFor, map[string]method{
		"blueprint.upload":                    of((*step).blueprint, childBlueprint.upload),
		"blueprint.delete":                    of((*step).blueprint, childBlueprint.release),
		"password_secret.creation_validation": of((*step).password, passwordSecret.validate),
		"password_secret.create":              of((*step).password, passwordSecret.create),
		"password_secret.delete":              of((*step).password, passwordSecret.delete),
	})}
}

func newPlugin(managerFor func(*plugins.Call) Manager, methods map[string]method) plugins.Plugin {
	operations := map[string]plugins.Operation{}
	for function, act := range methods {
		operations["cloudify_types."+function] = func(ctx context.Context, call *plugins.Call) (any, error) {
			s, err := newStep(call, managerFor(call))
			if err != nil {
				return nil, plugins.Fatal(err)
			}
			return act(s, ctx)
		}
	}
	return plugins.Plugin{
		Name: "component", Confinable: true, Operations: operations,
		Validate: refuseUnsupported,
	}
}
