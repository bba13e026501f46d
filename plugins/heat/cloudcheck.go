package heat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

// constraintKinds gives the kind that each custom constraint looks for.
var constraintKinds = map[string]*cloud.Kind{
	"nova.flavor": cloud.Flavor, "nova.keypair": cloud.KeyPair, "nova.server": cloud.Server, "glance.image": cloud.Image,
	"neutron.network": cloud.Network, "nova.network": cloud.Network, "neutron.subnet": cloud.Subnet,
	"neutron.port":   cloud.Port,
	"neutron.router": cloud.Router, "neutron.security_group": cloud.SecurityGroup, "neutron.subnetpool": cloud.SubnetPool,
	"neutron.qos_policy": cloud.QoSPolicy, "neutron.segment": cloud.Segment, "neutron.address_scope": cloud.AddressScope,
	"cinder.volume": cloud.Volume, "cinder.vtype": cloud.VolumeType, "cinder.snapshot": cloud.Snapshot,
	"cinder.backup":    cloud.Backup,
	"keystone.project": cloud.Project, "keystone.user": cloud.User, "keystone.group": cloud.Group,
	"keystone.role": cloud.Role, "keystone.domain": cloud.Domain, "keystone.region": cloud.Region,
	"keystone.service": cloud.Service, "designate.zone": cloud.Zone,
	"octavia.loadbalancer": cloud.LoadBalancer, "octavia.listener": cloud.Listener, "octavia.pool": cloud.BalancerPool,
	"octavia.l7policy": cloud.L7Policy, "octavia.flavor": cloud.BalancerFlavor,
	"neutron.lbaas.loadbalancer": cloud.LoadBalancer, "neutron.lbaas.listener": cloud.Listener,
	"neutron.lbaas.pool": cloud.BalancerPool,
}

// checkCloud finds what would stop a create or an update half-way.
func checkCloud(ctx context.Context, start starter, call *plugins.Call) error {
	typeName := strings.TrimSuffix(strings.TrimSuffix(call.Function, ".create"), ".update")
	check := preflight
	switch {
	case call.Function == "lookup.constraints":
		check = checkConstraints
	case typeName == remoteStackType:
		check = preflightRemote
	case cloudTypes()[typeName] == nil:
		return nil
	}
	return start.Preflight(ctx, call, check)
}

func checkConstraints(ctx context.Context, s *step) error {
	var problems []error
	for _, check := range cloud.Object(s.Call.Inputs).Objects("checks") {
		kind := constraintKinds[check.Text("constraint")]
		if kind == nil {
			return plugins.Fatalf("the parameter %q: cfy-go cannot check the constraint %s",
				check.Text("parameter"), check.Text("constraint"))
		}
		owner := fmt.Sprintf("the parameter %q", check.Text("parameter"))
		if check["resource"] != nil {
			owner = fmt.Sprintf("resource %q", check.Text("resource"))
		}
		for _, name := range value.Strings(check["value"]) {
			if _, err := s.Describe(ctx, kind, name); cloud.IsGone(err) && name != "" {
				problems = append(problems, fmt.Errorf("%s: %w", owner, err))
			} else if err != nil && name != "" {
				return err
			}
		}
	}
	return errors.Join(problems...)
}

func lookUpZones(ctx context.Context, s *step) (err error) {
	s.runtime["zones"], err = s.Zones(ctx)
	return err
}

// refuse fails for properties that cfy-go cannot honour, or that do not go together.
func (s *step) refuse() error {
	for _, property := range s.refused {
		if value.Truthy(s.Properties[property]) && !given.Pending(s.Properties[property]) {
			return plugins.Fatalf("resource %q: cfy-go does not support the property %s of %s",
				s.Instance.Node, property, s.typeName)
		}
	}
	if s.check != nil {
		if err := s.check(s.Properties); err != nil {
			return plugins.Fatalf("resource %q: %w", s.Instance.Node, err)
		}
	}
	return nil
}

func preflight(ctx context.Context, s *step) error {
	if id, external := s.Call.Inputs["external_id"]; external {
		if given.Pending(id) {
			return nil
		}
		return s.useExternal(ctx) // a preflight's instance is a copy that is not saved
	}
	if err := s.refuse(); err != nil {
		return err
	}
	if s.kind != nil {
		if err := s.CheckCreatable(ctx, s.kind); err != nil {
			return err
		}
	}
	var problems []error
	s.Updating = strings.HasSuffix(s.Call.Function, ".update")
	zone, known := cmp.Or(s.Properties["availability_zone"], s.Properties["AvailabilityZone"]).(string)
	if known && s.kind == cloud.Server && !s.Updating {
		if err := s.CheckZone(ctx, cloud.Server, zone); err != nil {
			problems = append(problems, fmt.Errorf("resource %q: %w", s.Instance.Node, err))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.refs)) {
		kind := s.refs[path]
		rewrite(value.CloneMap(s.Properties), strings.Split(path, "."), func(name any) any {
			if text, known := name.(string); known && text != "" && (!s.Updating || s.FoundBefore(kind, text) == "") {
				if _, err := s.Describe(ctx, kind, text); err != nil && (!cloud.IsGone(err) || !s.mayBeMade(ctx, kind)) {
					problems = append(problems, fmt.Errorf("resource %q, property %s: %w", s.Instance.Node, path, err))
				}
			}
			return name
		})
	}
	return errors.Join(problems...)
}

// mayBeMade tells whether the resource waits for one of this kind, or for a group, whose inside may not be known yet.
func (s *step) mayBeMade(ctx context.Context, kind *cloud.Kind) bool {
	return cloud.DependsOn(ctx, s.Call, func(target *plugins.Instance) bool {
		t := cloudTypes()[target.Types[0]]
		return t != nil && t.kind == kind || strings.HasSuffix(target.Types[0], "Group") && t == nil
	})
}

// oneOf checks that exactly one of the properties is given.
func oneOf(names ...string) func(cloud.Object) error {
	return func(properties cloud.Object) error {
		stated := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !value.Truthy(properties[name]) })
		if len(stated) == 1 ||
			len(stated) > 1 && slices.ContainsFunc(stated, func(name string) bool { return given.Pending(properties[name]) }) {
			return nil
		}
		return fmt.Errorf("exactly one of %s must be given", strings.Join(names, " and "))
	}
}
