package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model/redact"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// Deployment is a stored deployment, read into memory.
type Deployment struct {
	executor *Executor
	record   *store.Deployment
	topology *topology.Topology
	redactor *redact.Redactor
	archives *archives
	// confinement is the tenant's as it was read, so it holds for a whole run.
	confinement plugins.Confinement
	// grant is nil unless the deployment is a stack of Heat's API.
	grant   *plugins.Grant
	lineage plan.Lineage
	// inherited is the stack that is being taken over, once it has been read.
	inherited atomic.Pointer[plugins.LiveStack]
	answers   sharedAnswers

	mu sync.Mutex // guards unsaved
	// unsaved are the secrets that have been concealed since the last commit.
	unsaved []redact.Secret
}

// Open reads a deployment as it stands.
func (e *Executor) Open(ctx context.Context, key store.DeploymentKey) (*Deployment, error) {
	return store.Read(ctx, e.config.Store, func(v *store.View) (*Deployment, error) { return e.open(v, key) })
}

func (e *Executor) open(v *store.View, key store.DeploymentKey) (*Deployment, error) {
	record, err := v.Deployments().Get(key)
	if err != nil {
		return nil, err
	}
	t, err := LoadTopology(v, record)
	if err != nil {
		return nil, err
	}
	concealed, err := v.Deployments().Concealed(key)
	if err != nil {
		return nil, err
	}
	d := e.Draft(record, t, concealed)
	if stack, err := v.Stacks().Get(key); err == nil {
		d.grant = &stack.Grant
	} else if !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if d.lineage, err = v.Takeovers().Lineage(key); err != nil {
		return nil, err
	}
	d.confinement, err = e.Confinement(v, key.Tenant)
	return d, err
}

// Confinement returns what a tenant is kept to.
func (e *Executor) Confinement(v *store.View, tenant string) (plugins.Confinement, error) {
	confined, err := v.Tenants().Confined(tenant)
	if !confined && err == nil {
		return plugins.Confinement{}, nil
	}
	return plugins.Confinement{Tenant: tenant, Open: e.config.OpenAddresses}, err
}

// Draft returns a deployment that need not be stored yet.
func (e *Executor) Draft(record *store.Deployment, t *topology.Topology, concealed []redact.Secret) *Deployment {
	files := &archives{store: e.config.Store, opened: map[store.BlueprintKey]fs.FS{}}
	return &Deployment{executor: e, record: record, topology: t, redactor: redact.New(concealed), archives: files}
}

// Record returns the deployment's record as it was read.
func (d *Deployment) Record() *store.Deployment { return d.record }

// Topology returns the deployment's plan and instances.
func (d *Deployment) Topology() *topology.Topology { return d.topology }

// Redactor knows the deployment's secrets.
func (d *Deployment) Redactor() *redact.Redactor { return d.redactor }

// Evaluate returns the present values of expressions that belong to no instance, with their secrets tainted.
func (d *Deployment) Evaluate(ctx context.Context, expressions value.Map) (value.Map, error) {
	s := d.scope(ctx)
	values, scale := make(value.Map, len(expressions)), weight.Scale{Limit: weight.MaxProperties}
	for name, expression := range expressions {
		v, err := d.evaluateWithin(&scale, expression, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %s", name, d.redactor.Text(err.Error()))
		}
		values[name] = v
	}
	return values, nil
}

// LoadTopology reads a stored deployment's plan and instances.
func LoadTopology(v *store.View, d *store.Deployment) (*topology.Topology, error) {
	p, badPlan := v.Deployments().Plan(d.DeploymentKey)
	instances, badInstances := v.Instances().List(d.DeploymentKey)
	nested, badNested := v.Deployments().NestedPlans(d.DeploymentKey)
	if err := cmp.Or(badPlan, badInstances, badNested); err != nil {
		return nil, err
	}
	return topology.Restore(p, d.Blueprint, instances, d.Counts, nested), nil
}
