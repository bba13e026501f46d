package openstack

import (
	"cmp"
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// ownPolicy is the private property that holds the fields by which a policy is known.
const ownPolicy = "openstack.policy"

var policy = &resource{
	kind: cloud.RBACPolicy, label: "rbac_policy", nameless: true,
	names:   map[string]string{"target_project_id": "target_tenant"},
	prepare: preparePolicy,
	release: func(ctx context.Context, s *step) error {
		fields := cloud.AsObject(s.Instance.Private[ownPolicy])
		if fields == nil || s.retained() {
			return nil
		}
		return s.Links().Unlink(ctx, cloud.Sharing(fields))
	},
}

func preparePolicy(ctx context.Context, s *step, body cloud.Object) error {
	relationships, err := s.Call.Engine.Relationships(ctx, s.Call.Self.ID)
	if err != nil {
		return err
	}
	for _, relationship := range relationships {
		applies := slices.ContainsFunc([]string{
			"cloudify.openstack.", "cloudify.relationships.openstack.",
		}, func(family string) bool {
			return relationship.Types.Is(family + "rbac_policy_applied_to")
		})
		if !applies {
			continue
		}
		if body["object_id"] != nil {
			return plugins.Fatalf("%s may apply to one resource, given by object_id or by a relationship", s.Call.Self.Node)
		}
		target := cloud.Object(relationship.Target.Runtime)
		body["object_id"] = cmp.Or(target.Text(legacy.idKey), target.Text(modern.idKey))
		body["object_type"] = cmp.Or(target.Text(legacy.typeKey), target.Text(modern.typeKey))
	}
	for _, field := range []string{"object_type", "object_id", "action", "target_tenant"} {
		if body.Text(field) == "" {
			return plugins.Fatalf("%s needs %s", s.Call.Self.Node, field)
		}
	}
	return nil
}

// createPolicy makes a link, as a policy has no field that could carry a mark.
func createPolicy(ctx context.Context, s *step) error {
	s.remember("create")
	found, err := policy.external(ctx, s)
	if err != nil {
		return err
	}
	if found == nil {
		body, err := policy.body(ctx, s)
		if err != nil {
			return err
		}
		s.Instance.Private[ownPolicy] = map[string]any(body)
		if s.Properties.Flag("use_external_resource") {
			s.runtime()[conditionallyCreated] = true
		}
		if err := s.Links().Establish(ctx, cloud.Sharing(body)); err != nil {
			return err
		}
		if found, err = s.Policy(ctx, body); err != nil {
			return err
		} else if found == nil && s.Adopting() {
			return plugins.Fatalf("RBAC policy %s is missing", s.upstreamID())
		}
	}
	policy.identify(s, found)
	return nil
}

// leaveTarget is where upstream can clear a shared network of what others have on it.
func leaveTarget(_ context.Context, s *step) error {
	if s.inputs.Flag("clean_ports") || s.inputs.Flag("disable_dhcp") {
		s.warn("clean_ports and disable_dhcp are not supported: what others have on the network is left alone")
	}
	return nil
}
