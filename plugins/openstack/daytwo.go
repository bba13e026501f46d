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
	if s.Updating {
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

// laterStep has the inputs of the instance's create beneath its own.
func laterStep(driver *cloud.Driver, d *dialect, call *plugins.Call) (*step, error) {
	inputs := value.Map{}
	maps.Copy(inputs, value.CloneMap(cloud.AsObject(call.Self.Private[inputsPrefix+"create"])))
	maps.Copy(inputs, call.Inputs)
	s, err := newStep(driver, d, call, inputs)
	if err == nil {
		s.Updating = true
	}
	return s, err
}

// laterSteps starts those of the operations that look after an installed resource.
func (d *dialect) laterSteps(driver *cloud.Driver) starter {
	return func(call *plugins.Call) (*step, error) { return laterStep(driver, d, call) }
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
		found, err := s.Updates().Converge(ctx, r.slot(), body)
		if err != nil {
			return err
		}
		r.identify(s, found)
		if err := r.finish.Run(ctx, s, found); err != nil {
			return err
		}
	}
	if err := s.Links().Renew(ctx); err != nil {
		return err
	}
	return r.reconfigure.Run(ctx, s)
}

func (r *resource) checks(s *step) cloud.Checker {
	if r.borrowed(s) {
		return s.Checks(r.kind, s.id())
	}
	return s.Checks(r.kind, "")
}

func (r *resource) drift(ctx context.Context, s *step) (any, error) { return r.checks(s).Drift(ctx) }

func (r *resource) checkStatus(ctx context.Context, s *step) error { return r.checks(s).Health(ctx) }

func (r *resource) heal(ctx context.Context, s *step) error { return r.checks(s).Heal(ctx) }
