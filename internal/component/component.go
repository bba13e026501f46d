// Package component runs the nodes that stand for other deployments: a
// Component owns one, and a SharedResource refers to one.
package component

import (
	"context"
	"io/fs"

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
	// Watch keeps an execution going, and returns it with its events from offset on.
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

// New returns the plugin. managerFor gives the manager as a call's deployment sees it.
func New(managerFor func(*plugins.Call) Manager) plugins.Plugin {
	operations := map[string]plugins.Operation{}
	for function, method := range map[string]func(*step, context.Context) error{
		"component.upload_blueprint":            (*step).uploadBlueprint,
		"component.create":                      (*step).create,
		"component.execute_start":               (*step).execute,
		"component.refresh":                     (*step).refresh,
		"component.delete":                      (*step).delete,
		"blueprint.upload":                      (*step).uploadBlueprint,
		"blueprint.delete":                      (*step).releaseBlueprint,
		"password_secret.creation_validation":   (*step).validatePassword,
		"password_secret.create":                (*step).createPassword,
		"password_secret.delete":                (*step).deletePassword,
		"shared_resource.connect_deployment":    (*step).connect,
		"shared_resource.refresh":               (*step).refresh,
		"shared_resource.disconnect_deployment": (*step).disconnect,
		"shared_resource.execute_workflow":      (*step).executeShared,
	} {
		operations["cloudify_types."+function] = func(ctx context.Context, call *plugins.Call) (any, error) {
			s, err := newStep(call, managerFor(call))
			if err != nil {
				return nil, plugins.Fatal(err)
			}
			return nil, method(s, ctx)
		}
	}
	return plugins.Plugin{Name: "component", Confinable: true, Operations: operations, Preflight: func(_ context.Context, call *plugins.Call) error {
		return refuseUnsupported(call)
	}}
}
