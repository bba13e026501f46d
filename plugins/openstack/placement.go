package openstack

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

var serverGroup = &resource{
	kind: cloud.ServerGroup, label: serverGroupLabel,
	prepare: func(_ context.Context, s *step, body cloud.Object) error {
		if policy := s.properties.Text("policy"); policy != "" && body["policies"] == nil && body["policy"] == nil {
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
	finish: func(ctx context.Context, s *step, _ cloud.Object) error {
		if isExternal(s.Call.Self) {
			return nil
		}
		if err := setExtraSpecs(ctx, s); err != nil {
			return err
		}
		return shareFlavor(ctx, s)
	},
}

func setExtraSpecs(ctx context.Context, s *step) error {
	body := cloud.Object{"extra_specs": s.properties["extra_specs"]}
	if err := textValues(body, "extra_specs"); err != nil || len(body.Object("extra_specs")) == 0 {
		return err
	}
	_, err := s.Do(ctx, cloud.Flavor, s.id(), http.MethodPost, "os-extra_specs", body)
	return err
}

func shareFlavor(ctx context.Context, s *step) error {
	projects := s.properties.List("tenants")
	if len(projects) == 0 {
		return nil
	}
	access, err := s.Do(ctx, cloud.Flavor, s.id(), http.MethodGet, "os-flavor-access", nil)
	for _, project := range projects {
		shared := slices.ContainsFunc(access.Objects("flavor_access"), func(entry cloud.Object) bool {
			return entry.Text("tenant_id") == value.Text(project)
		})
		if err == nil && !shared {
			_, err = s.Do(ctx, cloud.Flavor, s.id(), http.MethodPost, "action", cloud.Object{
				"addTenantAccess": cloud.Object{"tenant": value.Text(project)},
			})
		}
	}
	return err
}
