package openstack

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// quotaServices is the private property that lists the services in which a project was given a quota.
const quotaServices = "openstack.quota_services"

var identityNames = map[string]string{
	"is_enabled": "enabled", "project": "default_project", "tenant": "default_project",
}

var (
	user      = &resource{kind: cloud.User, label: "user", names: identityNames, prepare: prepareIdentity}
	userGroup = &resource{kind: cloud.Group, label: "group", prepare: prepareIdentity}
	role      = &resource{kind: cloud.Role, label: "role", prepare: prepareIdentity}
	project   = &resource{
		kind: cloud.Project, label: "project", names: identityNames, prepare: prepareIdentity,
		reconfigure: reconfigureProject, release: releaseProject, published: []string{"quota"},
	}
)

// prepareIdentity turns the references that Keystone's Python client takes into ids.
func prepareIdentity(ctx context.Context, s *step, body cloud.Object) error {
	if password := body.Text("password"); password != "" {
		s.Call.Engine.Conceal(password)
	}
	if err := s.lookUp(ctx, body, "domain_id", cloud.Domain, body.Take("domain")); err != nil {
		return err
	}
	if err := s.lookUp(ctx, body, "parent_id", cloud.Project, body.Take("parent")); err != nil {
		return err
	}
	return s.lookUp(ctx, body, "default_project_id", cloud.Project, body.Take("default_project"))
}

func startProject(ctx context.Context, s *step) error {
	s.remember("start")
	ofUsers, usersErr := grants(ctx, s, "users", cloud.User)
	ofGroups, groupsErr := grants(ctx, s, "groups", cloud.Group)
	if err := cmp.Or(usersErr, groupsErr); err != nil {
		return err
	}
	wanted := slices.Concat(ofUsers, ofGroups)
	for _, grant := range wanted {
		if err := s.Links().Establish(ctx, grant); err != nil {
			return err
		}
	}
	if err := s.Links().Revoke(ctx, s.id(), wanted...); err != nil {
		return err
	}
	return setQuota(ctx, s, layer{s.Properties, "quota"}, layer{s.inputs, "quota_dict"})
}

func grants(ctx context.Context, s *step, property string, kind *cloud.Kind) (all []cloud.Link, _ error) {
	members, err := mappings(s.Properties, property)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		actor, err := s.Find(ctx, kind, member.Text("name"))
		if err != nil {
			return nil, err
		}
		for _, name := range value.Strings(member["roles"]) {
			found, err := s.Find(ctx, cloud.Role, name)
			if err != nil {
				return nil, err
			}
			all = append(all, cloud.Grant(s.id(), kind, actor.ID(), found.ID()))
		}
	}
	return all, nil
}

// reconfigureProject begins with the default quotas, so that a limit which is no longer stated goes.
func reconfigureProject(ctx context.Context, s *step) error {
	if isExternal(s.Call.Self) {
		return nil
	}
	if err := resetQuotas(ctx, s); err != nil {
		return err
	}
	return startProject(ctx, s.recalling("start"))
}

func updateQuota(ctx context.Context, s *step) error {
	return setQuota(ctx, s, layer{s.inputs, "quota"})
}

func setQuota(ctx context.Context, s *step, layers ...layer) error {
	quota, err := merged(layers...)
	if err != nil {
		return err
	}
	for _, service := range slices.Sorted(maps.Keys(quota)) {
		if cloud.Quotas[service] == nil || quota.Object(service) == nil {
			return plugins.Fatalf("a quota must hold a mapping for nova, neutron or cinder, which %q does not", service)
		}
		cloud.Object(s.Instance.Private).Child(quotaServices)[service] = true
		if s.Adopting() {
			continue
		}
		if err := s.Call.Engine.Checkpoint(ctx); err != nil {
			return err
		}
		if _, err := s.Update(ctx, cloud.Quotas[service], s.id(), quota.Object(service)); err != nil {
			return err
		}
	}
	return nil
}

func readQuota(ctx context.Context, s *step) error {
	for service, kind := range cloud.Quotas {
		found, err := s.Get(ctx, kind, s.id())
		if err != nil {
			return err
		}
		s.runtime().Child("quota")[service] = map[string]any(found)
	}
	return nil
}

// releaseProject resets the quotas of a project that is about to go, as Keystone leaves them behind.
func releaseProject(ctx context.Context, s *step) error {
	if s.retained() && !isExternal(s.Call.Self) {
		return nil
	}
	if err := s.Links().Revoke(ctx, s.id()); err != nil || s.retained() {
		return err
	}
	return resetQuotas(ctx, s)
}

func resetQuotas(ctx context.Context, s *step) error {
	for service := range cloud.AsObject(s.Instance.Private[quotaServices]) {
		if err := s.ResetQuota(ctx, cloud.Quotas[service], s.id()); err != nil {
			return err
		}
	}
	delete(s.Instance.Private, quotaServices)
	return nil
}
