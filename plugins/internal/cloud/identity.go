package cloud

import (
	"context"
	"net/url"
	"regexp"
	"slices"
)

// The kinds of Keystone. An endpoint has no description of its own, but keeps any field that it is given.
var (
	Project  = define(keystoneKind("project"))
	User     = define(keystoneKind("user"))
	Group    = define(keystoneKind("group"))
	Role     = define(keystoneKind("role"))
	Domain   = define(keystoneKind("domain"))
	Region   = define(keystoneKind("region"))
	Service  = define(keystoneKind("service"))
	Endpoint = define(keystoneKind("endpoint"))
)

func keystoneKind(name string) Kind {
	return Kind{
		Name: name, service: keystone, path: name + "s", one: name, many: name + "s",
		mark: inText{field: "description"}, scopes: []string{"domain_id", "is_domain"},
	}
}

func init() {
	named := map[string]field{"name": resetTo(""), "description": resetTo("")}
	switched := with(named, map[string]field{"enabled": resetTo(true)})
	Group.fields, Role.fields, Domain.fields = named, named, switched
	Project.fields = with(switched, map[string]field{"tags": {open: true}})
	User.fields = with(switched, map[string]field{
		"email": {}, "default_project_id": {}, "password": {blind: true, tidy: digest, write: writeUserPassword},
	})
	Service.fields = with(switched, map[string]field{"type": {}})
	Endpoint.fields = with(switched, map[string]field{"service_id": {}, "region_id": {}, "interface": {}, "url": {}})
	Region.fields = map[string]field{"description": resetTo(""), "enabled": resetTo(true), "parent_region_id": {}}

	Domain.byName, Endpoint.byName, Region.byName = unfiltered, unfiltered, unfiltered
	Region.nameField, Region.idIsChosen = "id", true
	Domain.beforeDelete = disableDomain
}

func writeUserPassword(ctx context.Context, s subject, _, _ any) error {
	_, err := s.Update(ctx, User, s.ID, Object{"password": s.body["password"]})
	return err
}

// qualifiedName matches NAME{DOMAIN}.
var qualifiedName = regexp.MustCompile(`^(.*?)\{(.*)\}$`)

// inDomain returns what a qualified name stands for, and nothing for any other.
func (c *Client) inDomain(ctx context.Context, kind *Kind, name string) ([]Object, error) {
	parts := qualifiedName.FindStringSubmatch(name)
	if parts == nil || !slices.Contains([]*Kind{Project, User, Group, Role}, kind) {
		return nil, nil
	}
	domain, err := c.Find(ctx, Domain, parts[2])
	if err != nil {
		return nil, err
	}
	found, err := c.List(ctx, kind, url.Values{"name": {parts[1]}, "domain_id": {domain.ID()}})
	return slices.DeleteFunc(found, func(o Object) bool { return kind.NameOf(o) != parts[1] }), err
}

// disableDomain does so only to one that is empty. Keystone deletes no domain that is
// enabled, as it takes along all that is in it.
func disableDomain(ctx context.Context, d deleter, id string) error {
	domain, err := d.Get(ctx, Domain, id)
	if err != nil || !domain.Flag("enabled") {
		return err
	}
	for _, kind := range []*Kind{Project, User, Group, Role} {
		held, err := d.List(ctx, kind, url.Values{"domain_id": {id}})
		if err != nil {
			return err
		} else if len(held) > 0 {
			return d.blocked(Domain, domain, "it has %s: delete that, or to lose all that is in the domain, "+
				"run `openstack domain set --disable %s`", kind.describe(held[0]), id)
		}
	}
	_, err = d.Update(ctx, Domain, id, Object{"enabled": false})
	return err
}

// DeleteDefaultGroup deletes the security group that Neutron makes unasked for the
// instance's project, and that Keystone would leave behind.
func (rm Remover) DeleteDefaultGroup(ctx context.Context, project string) error {
	if IsFatal(rm.Reach(ctx, SecurityGroup)) {
		return nil
	}
	groups, err := rm.List(ctx, SecurityGroup, url.Values{"name": {"default"}, "project_id": {project}})
	if err != nil {
		return unlessHidden(err)
	}
	return rm.deleter().deleteAll(ctx, SecurityGroup, groups)
}
