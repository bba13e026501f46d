package cloud

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Grant links a User or a Group to a role on a project.
func Grant(project string, actor *Kind, id, role string) Link {
	return grant(Project, project, actor.path+"/"+url.PathEscape(id)+"/roles/"+url.PathEscape(role))
}

// Assignment is Grant on a Project or a Domain, for a link that is checked later.
func Assignment(scope *Kind, scopeID string, actor *Kind, id, role string) Link {
	link := grant(scope, scopeID, actor.path+"/"+url.PathEscape(id)+"/roles/"+url.PathEscape(role))
	link.recipe = []any{"assignment", scope.Name, scopeID, actor.Name, id, role}
	return link
}

// GroupMember links a user to a group.
func GroupMember(group, user string) Link {
	call := func(method string) func(context.Context, *Client) error {
		return func(ctx context.Context, c *Client) error {
			_, err := c.Do(ctx, Group, group, method, "users/"+url.PathEscape(user), nil)
			return err
		}
	}
	return Link{
		key: linkKey("member", group, user), recipe: []any{"member", group, user},
		what: fmt.Sprintf("place of user %s in group %s", user, group),
		look: func(ctx context.Context, c *Client) (linkState, error) {
			err := call(http.MethodHead)(ctx, c)
			return presentIf(err == nil), IgnoreGone(err)
		},
		make: call(http.MethodPut),
		undo: call(http.MethodDelete),
	}
}

func grant(scope *Kind, id, path string) Link {
	roles, role, _ := strings.Cut(path, "/roles/")
	call := func(method string) func(context.Context, *Client) error {
		return func(ctx context.Context, c *Client) error {
			_, err := c.Do(ctx, scope, id, method, path, nil)
			return err
		}
	}
	return Link{
		key:    linkKey("grant", id, path),
		recipe: []any{"grant"},
		what:   fmt.Sprintf("role %s for %s on %s %s", role, roles, scope.Name, id),
		look: func(ctx context.Context, c *Client) (linkState, error) {
			held, err := c.Do(ctx, scope, id, http.MethodGet, roles+"/roles", nil)
			return presentIf(slices.ContainsFunc(held.Objects("roles"), func(r Object) bool { return r.ID() == role })), err
		},
		make: call(http.MethodPut),
		undo: call(http.MethodDelete),
	}
}

// Revoke takes back the roles that this instance granted on a project, but for those to keep.
func (l Linker) Revoke(ctx context.Context, project string, keep ...Link) error {
	for _, path := range l.attached("grant", project) {
		if link := grant(Project, project, path); !link.among(keep) {
			if err := l.Unlink(ctx, link); err != nil {
				return err
			}
		}
	}
	return nil
}

// ResetQuota returns one of a project's Quotas to its defaults.
func (c *Client) ResetQuota(ctx context.Context, quota *Kind, project string) error {
	_, err := c.send(ctx, quota.request("resetting", http.MethodDelete, project))
	return IgnoreGone(err)
}

// Policy returns the RBAC policy with the fields of wanted, or nil. Neutron allows no duplicates.
func (c *Client) Policy(ctx context.Context, wanted Object) (Object, error) {
	query := url.Values{}
	for _, field := range []string{"object_type", "object_id", "action", "target_tenant"} {
		query.Set(field, wanted.Text(field))
	}
	found, err := c.List(ctx, RBACPolicy, query)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Retarget turns the RBAC policy that the instance has made into one for the project
// of wanted. A policy that is in use cannot be deleted, but may be widened.
func (l Linker) Retarget(ctx context.Context, wanted Object) error {
	link := Sharing(wanted)
	for _, earlier := range l.recorded() {
		if earlier.key == link.key {
			continue
		}
		found, err := l.Policy(ctx, AsObject(earlier.recipe[2]))
		if err != nil {
			return err
		} else if found != nil {
			link.make = func(ctx context.Context, c *Client) error {
				_, err := c.Update(ctx, RBACPolicy, found.ID(), Object{"target_tenant": wanted["target_tenant"]})
				return err
			}
			return l.Establish(ctx, link)
		}
	}
	return nil
}

// Sharing links a resource to a project that may use it, by an RBAC policy.
func Sharing(policy Object) Link {
	return Link{
		key:    linkKey("sharing", policy.Text("object_id"), policy.Text("action")+"/"+policy.Text("target_tenant")),
		recipe: []any{"sharing", policy.Text("object_id"), map[string]any(policy)},
		what: fmt.Sprintf("RBAC policy on %s %s for project %s",
			policy.Text("object_type"), policy.Text("object_id"), policy.Text("target_tenant")),
		look: func(ctx context.Context, c *Client) (linkState, error) {
			found, err := c.Policy(ctx, policy)
			return presentIf(found != nil), err
		},
		make: func(ctx context.Context, c *Client) error {
			_, err := c.create(ctx, RBACPolicy, policy)
			return err
		},
		undo: func(ctx context.Context, c *Client) error {
			found, err := c.Policy(ctx, policy)
			if found != nil {
				_, err = c.send(ctx, RBACPolicy.request("deleting", http.MethodDelete, found.ID()))
			}
			return err
		},
	}
}
