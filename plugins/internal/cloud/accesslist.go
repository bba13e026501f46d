package cloud

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// accessList names the parts of an API that lets projects use what is not public.
type accessList struct {
	// public is the resource's field, path that of the listing, key its wrapper and member its items' field.
	public, path, key, member string
	// add and remove are actions, and argument is the one that both take.
	add, remove, argument string
}

var (
	flavorAccess = accessList{
		public: "os-flavor-access:is_public", path: "os-flavor-access", key: "flavor_access", member: "tenant_id",
		add: "addTenantAccess", remove: "removeTenantAccess", argument: "tenant",
	}
	typeAccess = accessList{
		public: typeIsPublic, path: "os-volume-type-access", key: "volume_type_access", member: "project_id",
		add: "addProjectAccess", remove: "removeProjectAccess", argument: "project",
	}
)

// Admit lets just these projects use the instance's flavor or volume type, unless that is public.
func (u Updater) Admit(ctx context.Context, kind *Kind, resource Object, projects []any) error {
	return u.Apply(ctx, Slot{Kind: kind}, resource, "projects", append([]any{}, value.Distinct(projects)...))
}

func (a accessList) field() field {
	return field{apart: true, shared: true, read: a.read, write: a.write}
}

func (a accessList) read(ctx context.Context, s subject) (any, error) {
	if s.resource[a.public] != false {
		return s.wanted["projects"], nil
	}
	reply, err := s.do(ctx, http.MethodGet, a.path, nil)
	projects := []any{}
	for _, entry := range reply.Objects(a.key) {
		projects = append(projects, entry[a.member])
	}
	return projects, err
}

func (a accessList) write(ctx context.Context, s subject, wanted, actual any) (err error) {
	missing, extra := pair(asList(wanted), asList(actual))
	for action, projects := range map[string][]any{a.add: missing, a.remove: extra} {
		for _, project := range projects {
			if err == nil {
				_, err = s.do(ctx, http.MethodPost, "action", Object{action: Object{a.argument: project}})
			}
		}
	}
	return err
}
