package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

const oidcGroupUsage = "the identity provider's `name` for the group, whose members join it when they sign in"

func userGroupsCommand(a *app) *cobra.Command {
	list := listing[client.UserGroup]{
		noun: "user groups", sortBy: "name", fetch: (*client.Client).UserGroups,
		columns: "name role tenants users oidc_group",
		row: func(g client.UserGroup) []string {
			return []string{g.Name, g.Role, describeRoles(g.Tenants), clip(strings.Join(g.Users, ", "), 60), g.OIDCGroup}
		},
	}
	change := func(ctx context.Context, name string, change client.UserGroupChange) error {
		g, err := a.api.ChangeUserGroup(ctx, name, change)
		if err != nil {
			return err
		}
		return conclude(a, g, "Changed user group %s", g.Name)
	}
	var role string
	setRole := a.online("set-role NAME", "Make a group's members administrators, or no longer", oneArgument,
		func(ctx context.Context, args []string) error {
			return change(ctx, args[0], client.UserGroupChange{Role: role})
		})
	setRole.Flags().StringVarP(&role, "security-role", "r", "", "sys_admin or default")
	require(setRole, "security-role")
	setClaim := a.online("set-oidc-group NAME VALUE",
		"Follow a group of the identity provider's, or with an empty VALUE none", cobra.ExactArgs(2),
		func(ctx context.Context, args []string) error {
			return change(ctx, args[0], client.UserGroupChange{OIDCGroup: &args[1]})
		})
	return group("user-groups", "Give rights to many users at once",
		a.founding(createUserGroupCommand(a)),
		list.command(a),
		getter(a, "user group", (*client.Client).UserGroup),
		setRole,
		setClaim,
		groupMemberCommand(a, "add-user", "Put a user in a group", func(ctx context.Context, m client.UserGroupMember) error {
			g, err := a.api.JoinUserGroup(ctx, m)
			if err != nil {
				return err
			}
			return conclude(a, g, "User %s is in user group %s", m.User, m.Group)
		}),
		groupMemberCommand(a, "remove-user", "Take a user out of a group",
			func(ctx context.Context, m client.UserGroupMember) error {
				if err := a.api.LeaveUserGroup(ctx, m); err != nil {
					return err
				}
				return conclude(a, m, "Removed user %s from user group %s", m.User, m.Group)
			}),
		deleter(a, "user group", "", unforced((*client.Client).DeleteUserGroup)))
}

func createUserGroupCommand(a *app) *cobra.Command {
	request := client.NewUserGroup{UserGroupChange: client.UserGroupChange{OIDCGroup: new(string)}}
	run := func(ctx context.Context, args []string) error {
		request.Name = args[0]
		g, err := a.api.CreateUserGroup(ctx, request)
		if err != nil {
			return err
		}
		return conclude(a, g, "Created user group %s", g.Name)
	}
	command := a.online("create NAME", "Add a group, which has no members and is in no tenant yet", oneArgument, run)
	command.Flags().StringVarP(&request.Role, "security-role", "r", client.DefaultRole, "sys_admin or default")
	command.Flags().StringVar(request.OIDCGroup, "oidc-group", "", oidcGroupUsage)
	return command
}

func groupMemberCommand(
	a *app, verb, summary string, run func(context.Context, client.UserGroupMember) error,
) *cobra.Command {
	var name string
	command := a.online(verb+" USER", summary, oneArgument, func(ctx context.Context, args []string) error {
		return run(ctx, client.UserGroupMember{User: args[0], Group: name})
	})
	command.Flags().StringVarP(&name, "group-name", "g", "", "the group's `name`")
	require(command, "group-name")
	return command
}

// groupRoleCommands are those of "tenants" for groups.
func groupRoleCommands(a *app) []*cobra.Command {
	setter := func(
		verb, summary string, set func(*client.Client, context.Context, client.UserGroupRole) (*client.Tenant, error),
	) *cobra.Command {
		return setRoleCommand(a, verb+" GROUP", summary, "User group",
			func(ctx context.Context, name, tenant, role string) (*client.Tenant, error) {
				return set(a.api, ctx, client.UserGroupRole{Group: name, Tenant: tenant, Role: role})
			})
	}
	remove := func(ctx context.Context, args []string) error {
		m := client.UserGroupRole{Group: args[0], Tenant: a.tenant}
		if m.Tenant == "" {
			return errNoTenant
		} else if err := a.api.RemoveUserGroupRole(ctx, m); err != nil {
			return err
		}
		return conclude(a, m, "Removed user group %s from tenant %s", m.Group, m.Tenant)
	}
	return []*cobra.Command{
		setter("add-user-group", "Give a group a role in the tenant of -t", (*client.Client).AddUserGroupRole),
		setter("update-user-group", "Give a group another role in the tenant of -t", (*client.Client).ChangeUserGroupRole),
		a.online("remove-user-group GROUP", "Take a group out of the tenant of -t", oneArgument, remove),
	}
}
