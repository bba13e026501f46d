package heat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

const keystonePrefix = "OS::Keystone::"

func identityTypes() map[string]*cloudType {
	fields := names{
		"domain": "domain_id", "parent": "parent_id", "default_project": "default_project_id", "roles": "", "groups": "",
		"parent_region": "parent_region_id", "region": "region_id", "service": "service_id",
	}
	all := map[string]*cloudType{}
	for name, t := range map[string]*cloudType{
		"Domain": {kind: cloud.Domain},
		"Project": {
			kind: cloud.Project, refs: kinds{"domain": cloud.Domain, "parent": cloud.Project}, prepare: keepDomain,
			vacate: func(ctx context.Context, s *step, project cloud.Object) error {
				return s.Removal().DeleteDefaultGroup(ctx, project.ID())
			},
		},
		"User": {
			kind: cloud.User, check: checkRoles, links: userLinks,
			refs: withRoles(kinds{"domain": cloud.Domain, "default_project": cloud.Project, "groups": cloud.Group}),
			prepare: func(ctx context.Context, s *step, body cloud.Object) error {
				s.Call.Engine.Conceal(body.Text("password"))
				return keepDomain(ctx, s, body)
			},
		},
		"Group": {
			kind: cloud.Group, refs: withRoles(kinds{"domain": cloud.Domain}), check: checkRoles, prepare: keepDomain,
			links: func(_ context.Context, _ *step, p, group cloud.Object) ([]cloud.Link, error) {
				return assignments(p, cloud.Group, group.ID()), nil
			},
		},
		"Role":                {kind: cloud.Role, refs: kinds{"domain": cloud.Domain}},
		"UserRoleAssignment":  assignmentType("user", cloud.User),
		"GroupRoleAssignment": assignmentType("group", cloud.Group),
		"Region":              {kind: cloud.Region, nameless: true, refs: kinds{"parent_region": cloud.Region}},
		"Service":             {kind: cloud.Service},
		"Endpoint":            {kind: cloud.Endpoint, refs: kinds{"region": cloud.Region, "service": cloud.Service}},
	} {
		t.names = fields
		all[keystonePrefix+name] = t
	}
	return all
}

// keepDomain fails an update that names another domain. Heat's schema allows that, and Keystone does not.
func keepDomain(ctx context.Context, s *step, body cloud.Object) error {
	if !s.Updating {
		return nil
	}
	own, err := s.Resource(ctx, cloud.Slot{Kind: s.kind})
	if own != nil && body["domain_id"] != nil && own["domain_id"] != body["domain_id"] {
		return plugins.Fatalf("resource %q: Keystone cannot move a %s to another domain", s.Instance.Node, s.kind.Name)
	}
	return err
}

func withRoles(refs kinds) kinds {
	maps.Copy(refs, kinds{"roles.role": cloud.Role, "roles.project": cloud.Project, "roles.domain": cloud.Domain})
	return refs
}

func checkRoles(p cloud.Object) error {
	for i, role := range p.Objects("roles") {
		if err := oneOf("project", "domain")(role); err != nil {
			return fmt.Errorf("roles.%d: %w", i, err)
		}
	}
	return nil
}

// assignmentType takes the property that names who gets the roles.
func assignmentType(property string, actor *cloud.Kind) *cloudType {
	return &cloudType{
		refs: withRoles(kinds{property: actor}), check: checkRoles,
		links: func(_ context.Context, _ *step, p, _ cloud.Object) ([]cloud.Link, error) {
			return assignments(p, actor, p.Text(property)), nil
		},
	}
}

func assignments(p cloud.Object, actor *cloud.Kind, id string) (links []cloud.Link) {
	for _, role := range p.Objects("roles") {
		scope := cloud.Project
		if role["project"] == nil {
			scope = cloud.Domain
		}
		links = append(links, cloud.Assignment(scope, role.Text(scope.Name), actor, id, role.Text("role")))
	}
	return links
}

func userLinks(_ context.Context, _ *step, p, user cloud.Object) ([]cloud.Link, error) {
	links := assignments(p, cloud.User, user.ID())
	for _, group := range value.Strings(p["groups"]) {
		links = append(links, cloud.GroupMember(group, user.ID()))
	}
	return links, nil
}

// ofIdentity adds nothing for a type that is not Keystone's.
func (h *holdings) ofIdentity(typeName string, p cloud.Object) {
	switch name := strings.TrimPrefix(typeName, keystonePrefix); name {
	case "Domain":
		h.fixed("the domain's name %v", p["name"])
	case "Region":
		h.fixed("the region %v", p["id"])
	case "Project", "User", "Group", "Role":
		if domain := p["domain"]; !given.Pending(domain) {
			h.fixed("the %v's name %v in domain %v", strings.ToLower(name), p["name"], cmp.Or(p.Text("domain"), "none"))
		}
	case "UserRoleAssignment", "GroupRoleAssignment":
		for _, role := range p.Objects("roles") {
			for _, actor := range []string{"user", "group"} {
				h.movable("the role %v of %v %v on project %v", role["role"], actor, p[actor], role["project"])
				h.movable("the role %v of %v %v on domain %v", role["role"], actor, p[actor], role["domain"])
			}
		}
	}
}
