package openstack

import (
	"context"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

var serverGroup = &resource{
	kind: cloud.ServerGroup, label: serverGroupLabel,
	prepare: func(_ context.Context, s *step, body cloud.Object) error {
		if policy := s.Properties.Text("policy"); policy != "" && body["policies"] == nil && body["policy"] == nil {
			body["policies"] = []any{policy}
		}
		return nil
	},
}

var flavor = &resource{
	kind: cloud.Flavor, label: flavorLabel,
	names: map[string]string{
		"flavorid": "id", "ephemeral": "OS-FLV-EXT-DATA:ephemeral", "is_public": "os-flavor-access:is_public",
	},
	prepare: func(_ context.Context, _ *step, body cloud.Object) error {
		if id := body.Take("id"); id != "auto" {
			body.Set("id", id)
		}
		return nil
	},
	finish: func(ctx context.Context, s *step, found cloud.Object) error {
		if isExternal(s.Call.Self) {
			return nil
		}
		specs, err := merged(layer{s.Properties, "extra_specs"})
		if err != nil {
			return err
		}
		return s.Updates().EquipFlavor(ctx, found, specs, s.Properties.List("tenants"))
	},
}
