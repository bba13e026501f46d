package openstack_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func (s *site) checkAdminStack(d *blueprinttest.Deployment) {
	t := s.t
	t.Helper()
	for _, actor := range []string{"user", "group"} {
		held, err := s.Do(t.Context(), cloud.Project, idOf(d, "project"), http.MethodGet,
			actor+"s/"+idOf(d, actor)+"/roles", nil)
		must(t, err)
		expect(t, "the number of roles of the "+actor, len(held.Objects("roles")), 1)
	}
	expect(t, "the policy's network", s.read(d, "policy", cloud.RBACPolicy)["object_id"], idOf(d, "network"))
	expect(t, "the aggregate's metadata", s.read(d, "aggregate", cloud.Aggregate).Object("metadata")["ssd"], 1)
	expect(t, "the type's extra specs", s.read(d, "volume_type", cloud.VolumeType).Object("extra_specs")["speed"], 7)
	expect(t, "the flavor's memory", s.read(d, "flavor", cloud.Flavor)["ram"], 64)
	expect(t, "the quota of volumes", s.read(d, "project", cloud.Quotas["cinder"])["volumes"], 5)
}

func TestAdministratorsTypes(t *testing.T) {
	s := newSite(t)
	if _, err := s.List(t.Context(), cloud.Aggregate, nil); err != nil && strings.Contains(err.Error(), "HTTP 403") {
		t.Skip("the credentials are not an administrator's")
	}
	d := s.deployFile("admin.yaml")
	must(t, d.Preflight())
	check := forgetEachID(t, d)
	must(t, d.Install())
	check()
	s.checkAdminStack(d)
	d.Expect(s.name, "aggregate", "name")
	for _, step := range []struct {
		node, operation string
		inputs          value.Map
	}{
		{"project", "update_quota", value.Map{"quota": map[string]any{"neutron": map[string]any{"network": int64(6)}}}},
		{"project", "get_quota", nil},
		{"project", "update_project", value.Map{"args": map[string]any{"name": s.name + "-new"}}},
		{
			"aggregate", "update",
			value.Map{"args": map[string]any{"name": s.name + "-new", "metadata": map[string]any{"gpu": "no"}}},
		},
	} {
		_, err := d.Execute(step.node, "operations."+step.operation, step.inputs)
		must(t, err)
	}
	d.Expect("6", "project", "quota", "neutron", "network")
	d.Expect("5", "project", "quota", "cinder", "volumes")
	d.Expect(s.name+"-new", "project", "name")
	d.Expect(s.name+"-new", "aggregate", "name")
	s.uninstall(d, map[string]*cloud.Kind{
		"user": cloud.User, "group": cloud.Group, "role": cloud.Role, "project": cloud.Project, "policy": cloud.RBACPolicy,
		"aggregate": cloud.Aggregate, "flavor": cloud.Flavor, "volume_type": cloud.VolumeType,
	})
}
