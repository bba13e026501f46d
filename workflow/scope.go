package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/planner"
	"github.com/cfy-go/cfy-go/workflow/topology"
)

// scope implements plan.Scope for one evaluation.
type scope struct {
	*topology.Topology
	ctx        context.Context
	deployment *Deployment
	// restored holds the retired generations that are taken to stand for their instances.
	restored map[plan.InstanceID]*model.Instance
	// path holds the capabilities being evaluated, to find a loop among them.
	path []string
}

func (d *Deployment) scope(ctx context.Context) scope {
	return scope{Topology: d.topology, ctx: ctx, deployment: d}
}

func (s scope) Node(id plan.NodeID) *plan.Node { return s.Topology.Node(id).WithSecrets() }

func (s scope) Record(id plan.InstanceID) *model.Instance {
	return cmp.Or(s.restored[id], s.Topology.Record(id))
}

func (s scope) RuntimeProperties(id plan.InstanceID) value.Map {
	if generation := s.restored[id]; generation != nil {
		return generation.Runtime
	}
	return s.Topology.RuntimeProperties(id)
}

func (s scope) Secret(key string) (string, error) { return secrets{s.deployment}.Get(s.ctx, key) }

func (s scope) Capability(deployment, name string) (any, error) {
	step := deployment + "." + name
	if slices.Contains(s.path, step) {
		return nil, fmt.Errorf("capabilities form a loop: %v", append(s.path, step))
	}
	other, err := store.Read(s.ctx, s.deployment.executor.config.Store, func(v *store.View) (*Deployment, error) {
		own := s.deployment.record
		other, err := s.deployment.executor.open(v, store.DeploymentKey{Tenant: own.Tenant, ID: deployment})
		if err != nil {
			return nil, err
		}
		if sees, err := v.Deployments().Sees(own, other.record.Visibility, other.record.CreatedBy); !sees {
			return nil, cmp.Or(err, fmt.Errorf("deployment %q %w", deployment, store.ErrNotFound))
		}
		return other, nil
	})
	if err != nil {
		return nil, err
	}
	capability, ok := other.topology.Plan().Capabilities[name]
	if !ok {
		return nil, fmt.Errorf("deployment %q has %w %q", deployment, plan.ErrNoCapability, name)
	}
	inner := other.scope(s.ctx)
	inner.path = append(slices.Clip(s.path), step)
	v, err := dsl.EvaluateTainted(capability.Value.V, plan.Subject{}, inner)
	if err != nil {
		return nil, errors.New(other.redactor.Text(err.Error()))
	}
	return other.redactor.Complete(v), nil
}

func (s scope) GroupMembers(group string) ([]string, error) {
	return store.Read(s.ctx, s.deployment.executor.config.Store, func(v *store.View) ([]string, error) {
		return v.Deployments().MembersSeenBy(s.deployment.record, group)
	})
}

func (s scope) Deployment() plan.DeploymentFacts {
	d := s.deployment.record
	return plan.DeploymentFacts{
		ID:           d.ID,
		UID:          d.UID,
		DisplayName:  d.DisplayName,
		Blueprint:    d.Blueprint,
		Tenant:       d.Tenant,
		Owner:        store.NameOf(d.CreatedBy),
		Labels:       d.Labels,
		SecretLabels: s.secretLabels(),
		Grant:        s.deployment.grantDigest(),
		Lineage:      s.deployment.lineage,
		Consumers:    slices.Sorted(maps.Keys(d.Consumers)),
	}
}

func (d *Deployment) grantDigest() string {
	if d.grant == nil {
		return ""
	}
	return planner.Digest(d.grant.Trust + d.grant.Token)
}

// secrets is the secret store as a deployment has it.
type secrets struct{ *Deployment }

type missingSecretError struct{ key string }

func (e missingSecretError) Error() string { return fmt.Sprintf("secret %q not found", e.key) }
func (missingSecretError) Unwrap() error   { return fs.ErrNotExist }

func (s secrets) Get(ctx context.Context, key string) (string, error) {
	secret, err := s.read(ctx, key)
	if err != nil {
		return "", err
	}
	return secret.Value, nil
}

func (s secrets) read(ctx context.Context, key string) (*store.Secret, error) {
	if text, assumed := Assumed(ctx, key); assumed {
		secret := &store.Secret{Key: key, Value: text}
		s.conceal(secret.Texts()...)
		return secret, nil
	}
	secret, err := store.Read(ctx, s.executor.config.Store, func(v *store.View) (*store.Secret, error) {
		secret, err := v.Secrets().Get(s.record.Tenant, key)
		if err != nil {
			return nil, err
		}
		if sees, err := v.Deployments().SeesSecret(s.record, s.topology.Plan().Secrets, secret); !sees {
			return nil, cmp.Or(err, store.ErrNotFound)
		}
		return secret, nil
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, missingSecretError{key}
	} else if err != nil {
		return nil, err
	}
	s.conceal(secret.Texts()...)
	return secret, nil
}

// set with hide makes the secret hidden, if it is not yet.
func (s secrets) set(ctx context.Context, key, text string, hide bool) error {
	now := time.Now()
	return s.executor.config.Store.Update(ctx, func(tx *store.Tx) error {
		secret, err := s.changeable(tx, key)
		if errors.Is(err, store.ErrNotFound) {
			secret = &store.Secret{Tenant: s.record.Tenant, Key: key, CreatedAt: now, CreatedBy: s.record.CreatedBy}
			secret.Visibility, secret.MadeBy = s.record.Visibility, s.record.UID
		} else if err != nil {
			return err
		}
		secret.Value, secret.UpdatedAt, secret.Left = text, now, false
		if err := secret.Conform(); err != nil { // a structured one is given as JSON, which is how it is read
			return plugins.Fatal(err)
		}
		secret.Hidden = secret.Hidden || hide
		s.conceal(secret.Texts()...)
		tx.Secrets().Put(secret)
		return nil
	})
}

func (s secrets) Delete(ctx context.Context, key string) error {
	return s.executor.config.Store.Update(ctx, func(tx *store.Tx) error {
		if _, err := s.changeable(tx, key); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		tx.Secrets().Delete(s.record.Tenant, key)
		return nil
	})
}

// changeable returns a secret if the deployment may change it.
func (s secrets) changeable(tx *store.Tx, key string) (*store.Secret, error) {
	secret, err := tx.Secrets().Get(s.record.Tenant, key)
	if err != nil {
		return nil, err
	}
	may, err := tx.Deployments().SeesSecret(s.record, s.topology.Plan().Secrets, secret)
	may = may && secret.Visibility != store.Global
	if may && secret.CreatedBy != s.record.CreatedBy && secret.Hidden {
		may, err = tx.Deployments().Oversees(s.record)
	}
	if !may && err == nil {
		err = plugins.Fatalf("secret %q is global, private or another user's, and this deployment may not change it", key)
	}
	return secret, err
}
