package openstack

import (
	"context"
	"maps"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// inputsPrefix begins the private properties that keep the inputs of an install's operations.
const inputsPrefix = "openstack.inputs."

// remember keeps the inputs of an operation for those of day two, to which no
// blueprint gives its args or its credentials.
func (s *step) remember(verb string) {
	if s.updating {
		return
	}
	delete(s.Instance.Private, inputsPrefix+verb)
	if len(s.inputs) > 0 {
		s.Instance.Private[inputsPrefix+verb] = value.CloneMap(s.inputs)
	}
}

// recalling returns the step with the inputs that an operation of the install had.
func (s *step) recalling(verb string) *step {
	earlier := *s
	earlier.inputs = cloud.AsObject(s.Instance.Private[inputsPrefix+verb])
	return &earlier
}

// dayTwo returns the operations that look after a resource once it is installed.
func (r *resource) dayTwo(pool *cloud.Pool, d *dialect) map[string]plugins.Operation {
	return map[string]plugins.Operation{
		"converge": laterOperation(pool, d, r.converge), "heal": laterOperation(pool, d, r.heal),
		"check_status": laterOperation(pool, d, r.checkStatus),
		"check_drift": func(ctx context.Context, call *plugins.Call) (any, error) {
			s, err := laterStep(pool, d, call)
			if err != nil {
				return nil, err
			}
			return r.drift(ctx, s)
		},
	}
}

// laterStep has the inputs of the instance's create beneath its own.
func laterStep(pool *cloud.Pool, d *dialect, call *plugins.Call) (*step, error) {
	inputs := value.Map{}
	maps.Copy(inputs, value.CloneMap(cloud.AsObject(call.Self.Private[inputsPrefix+"create"])))
	maps.Copy(inputs, call.Inputs)
	s, err := newStep(pool, d, call, inputs)
	if err == nil {
		s.updating = true
	}
	return s, err
}

func laterOperation(pool *cloud.Pool, d *dialect, act action) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		s, err := laterStep(pool, d, call)
		if err != nil {
			return nil, err
		}
		return nil, act(ctx, s)
	}
}

// borrowed tells whether the instance stands for a resource that it did not create.
func (r *resource) borrowed(s *step) bool { return s.id() != "" && !s.Owns(r.slot()) }

// converge makes the resource and its links what the node now says.
func (r *resource) converge(ctx context.Context, s *step) error {
	if s.Owns(r.slot()) && r.kind.Changeable() {
		body, err := r.body(ctx, s)
		if err != nil {
			return err
		}
		found, err := s.Converge(ctx, r.slot(), body)
		if err != nil {
			return err
		}
		r.identify(s, found)
		if err := r.finish.run(ctx, s, found); err != nil {
			return err
		}
	}
	if err := s.RenewLinks(ctx); err != nil || r.reconfigure == nil {
		return err
	}
	return r.reconfigure(ctx, s)
}

func (r *resource) drift(ctx context.Context, s *step) (any, error) {
	if r.borrowed(s) {
		if gone, err := s.Existence(ctx, r.kind, s.id()); len(gone) > 0 || err != nil {
			return gone, err
		}
	}
	return s.Drift(ctx)
}

func (r *resource) checkStatus(ctx context.Context, s *step) error {
	if r.borrowed(s) {
		return s.Check(ctx, r.kind, s.id())
	}
	return s.Health(ctx)
}

func (r *resource) heal(ctx context.Context, s *step) error {
	if r.borrowed(s) {
		return r.checkStatus(ctx, s)
	}
	return s.Heal(ctx)
}
