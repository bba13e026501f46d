package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cfy-go/cfy-go/client"
)

// unforced fits a deletion that cannot be forced to deleter.
func unforced(
	remove func(*client.Client, context.Context, string) error,
) func(*client.Client, context.Context, string, bool) error {
	return func(c *client.Client, ctx context.Context, id string, _ bool) error { return remove(c, ctx, id) }
}

func describeRoles[Role any](roles map[string]Role) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		pairs = append(pairs, fmt.Sprint(name, ":", roles[name]))
	}
	return strings.Join(pairs, ", ")
}

// askPassword returns one that was given, or else reads it from standard input,
// which keeps it out of the shell's history and the list of processes.
func (c *console) askPassword(given, prompt string) (string, error) {
	if given != "" {
		return given, nil
	}
	if file, isFile := c.In.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(c.Err, prompt+": ")
		defer fmt.Fprintln(c.Err)
		password, err := term.ReadPassword(int(file.Fd()))
		return string(password), err
	}
	text, err := c.readSecret("-")
	return strings.TrimRight(text, "\r\n"), err
}

func usersCommand(a *app) *cobra.Command {
	list := listing[client.User]{
		noun:    "users",
		sortBy:  "username",
		fetch:   (*client.Client).Users,
		columns: "username role tenants active is_locked last_login_at groups",
		row: func(u client.User) []string {
			return []string{
				u.Name, u.Role, describeRoles(u.TenantRoles.Direct), strconv.FormatBool(u.Active), strconv.FormatBool(u.Locked),
				u.LastLogin.String(), strings.Join(u.Groups, ", "),
			}
		},
	}
	var change client.UserChange
	changer := func(verb, summary string, prepare func() error) *cobra.Command {
		return a.online(verb+" NAME", summary, oneArgument, func(ctx context.Context, args []string) error {
			if err := prepare(); err != nil {
				return err
			}
			user, err := a.api.ChangeUser(ctx, args[0], change)
			if err != nil {
				return err
			}
			return conclude(a, user, "Changed user %s", user.Name)
		})
	}
	act := func(action, summary string) *cobra.Command {
		return changer(action, summary, func() error { change.Action = action; return nil })
	}
	password := changer("set-password", "Set a user's password", func() (err error) {
		change.Password, err = a.askPassword(change.Password, "New password")
		return err
	})
	password.Flags().StringVarP(&change.Password, "password", "p", "",
		"the new `password` (default: read from standard input)")
	password.Flags().StringVar(&change.CurrentPassword, "current-password", "",
		"the present `password`, if you change your own with a token")
	role := changer("set-role", "Make a user an administrator, or an ordinary user", func() error { return nil })
	role.Flags().StringVarP(&change.Role, "security-role", "r", "", "sys_admin or default")
	require(role, "security-role")
	return group("users", "Say who may sign in",
		a.founding(createUserCommand(a)),
		list.command(a),
		getter(a, "user", (*client.Client).User),
		password,
		role,
		act("activate", "Let a user sign in again"),
		act("deactivate", "Shut a user out, tokens and all"),
		act("unlock", "Forget a user's failed sign-ins"),
		deleter(a, "user", "", unforced((*client.Client).DeleteUser)))
}

func createUserCommand(a *app) *cobra.Command {
	var u client.NewUser
	run := func(ctx context.Context, args []string) (err error) {
		u.Name = args[0]
		if u.Subject == "" {
			if u.Password, err = a.askPassword(u.Password, "Password"); err != nil {
				return err
			}
		}
		user, err := a.api.CreateUser(ctx, u)
		if err != nil {
			return err
		}
		return conclude(a, user, "Created user %s", user.Name)
	}
	command := a.online("create NAME", "Add a user, who is in no tenant yet", oneArgument, run)
	command.Flags().StringVarP(&u.Password, "password", "p", "", "the `password` (default: read from standard input)")
	command.Flags().StringVarP(&u.Role, "security-role", "r", client.DefaultRole, "sys_admin or default")
	command.Flags().StringVar(&u.Subject, "oidc-subject", "",
		"the identity provider's `name` for the user, who then needs no password")
	return command
}

func tenantsCommand(a *app) *cobra.Command {
	list := listing[client.Tenant]{
		noun: "tenants", sortBy: "name", fetch: (*client.Client).Tenants, columns: "name trusted users groups",
		row: func(t client.Tenant) []string {
			return []string{t.Name, strconv.FormatBool(t.Trusted), describeRoles(t.UserRoles.Direct), describeRoles(t.Groups)}
		},
	}
	changer := func(
		use, summary, done string, change func(context.Context, string) (*client.Tenant, error),
	) *cobra.Command {
		return a.online(use, summary, oneArgument, func(ctx context.Context, args []string) error {
			tenant, err := change(ctx, args[0])
			if err != nil {
				return err
			}
			return conclude(a, tenant, done, tenant.Name)
		})
	}
	command := group("tenants", "Keep teams apart",
		list.command(a),
		getter(a, "tenant", (*client.Client).TenantByName),
		a.founding(changer("create NAME", "Add a tenant", "Created tenant %s",
			func(ctx context.Context, name string) (*client.Tenant, error) { return a.api.CreateTenant(ctx, name) })),
		changer("trust NAME", "Let a tenant's blueprints use the daemon's machine and credentials", "Tenant %s is trusted",
			func(ctx context.Context, name string) (*client.Tenant, error) {
				return a.api.TrustTenant(ctx, name, true)
			}),
		changer("confine NAME", "Keep a tenant's blueprints from the daemon's machine and credentials",
			"Tenant %s is confined",
			func(ctx context.Context, name string) (*client.Tenant, error) {
				return a.api.TrustTenant(ctx, name, false)
			}),
		setMemberCommand(a, "add-user", "Give a user a role in the tenant of -t", (*client.Client).AddMember),
		setMemberCommand(a, "update-user", "Give a user another role in the tenant of -t", (*client.Client).ChangeMember),
		a.online("remove-user USER", "Take a user out of the tenant of -t", oneArgument,
			func(ctx context.Context, args []string) error {
				m := client.Membership{User: args[0], Tenant: a.tenant}
				if m.Tenant == "" {
					return errNoTenant
				} else if err := a.api.RemoveMember(ctx, m); err != nil {
					return err
				}
				return conclude(a, m, "Removed user %s from tenant %s", m.User, m.Tenant)
			}),
		deleter(a, "tenant", "", unforced((*client.Client).DeleteTenant)))
	command.AddCommand(groupRoleCommands(a)...)
	return command
}

var errNoTenant = usageError{errors.New("name the tenant with -t")}

func setMemberCommand(
	a *app, verb, summary string, set func(*client.Client, context.Context, client.Membership) (*client.Tenant, error),
) *cobra.Command {
	return setRoleCommand(a, verb+" USER", summary, "User",
		func(ctx context.Context, name, tenant, role string) (*client.Tenant, error) {
			return set(a.api, ctx, client.Membership{User: name, Tenant: tenant, Role: role})
		})
}

// setRoleCommand gives a user or a group a role in the tenant of -t.
func setRoleCommand(
	a *app, use, summary, noun string, set func(ctx context.Context, name, tenant, role string) (*client.Tenant, error),
) *cobra.Command {
	var role string
	command := a.online(use, summary, oneArgument, func(ctx context.Context, args []string) error {
		if a.tenant == "" {
			return errNoTenant
		}
		before, err := a.api.TenantByName(ctx, a.tenant)
		if err != nil {
			return err
		}
		tenant, err := set(ctx, args[0], a.tenant, role)
		if err != nil {
			return err
		}
		if before.Trusted && !tenant.Trusted {
			a.warn("tenant %s is now confined: its blueprints cannot use the daemon's scripts, files or credentials, "+
				"unless you run \"cfy-go tenants trust\"", a.tenant)
		}
		return conclude(a, tenant, "%s %s has the role %s in tenant %s", noun, args[0], role, a.tenant)
	})
	command.Flags().StringVarP(&role, "role", "r", "", "viewer, operations, user or manager")
	require(command, "role")
	return command
}

var bareDelay = regexp.MustCompile(`^\d+ *[A-Za-z]+`)

// expiry gives a delay the + that the API wants. Only here can it do without, as an expiry is never past.
func expiry(given string) string {
	if bareDelay.MatchString(given) {
		return "+" + given
	}
	return given
}

func tokensCommand(a *app) *cobra.Command {
	list := listing[client.Token]{
		noun:    "tokens",
		sortBy:  "created_at",
		fetch:   (*client.Client).Tokens,
		columns: "id username description expiration_date last_used",
		row: func(t client.Token) []string {
			return []string{t.ID, t.User, t.Description, cmp.Or(t.Expires.String(), "never"), t.LastUsed.String()}
		},
	}
	var request client.NewToken
	runCreate := func(ctx context.Context, _ []string) error {
		request.Expires = expiry(request.Expires)
		token, err := a.api.CreateToken(ctx, request)
		if err != nil {
			return err
		}
		return conclude(a, token, "%s", token.Value)
	}
	create := a.online("create", "Print a new token of yours, which is shown only once", cobra.NoArgs, runCreate)
	create.Flags().StringVarP(&request.Expires, "expiry", "e", "",
		"a `time` in UTC, or a delay such as 10h or 30d (default: never)")
	create.Flags().StringVarP(&request.Description, "description", "d", "", "what it is for")
	return group("tokens", "Let programs act as you",
		create,
		list.command(a),
		getter(a, "token", (*client.Client).TokenByID),
		deleter(a, "token", "", unforced((*client.Client).DeleteToken)))
}

func auditCommand(a *app) *cobra.Command {
	list := listing[client.AuditEntry]{
		noun:    "entries",
		sortBy:  "created_at",
		filters: []filter{{"creator_name", "creator-name", "c"}},
		fetch:   (*client.Client).Audit,
		columns: "created_at creator_name address tenant_name operation ref_object detail status",
		row: func(e client.AuditEntry) []string {
			return []string{e.Time.String(), e.User, e.Address, e.Tenant, e.Method, e.Path, e.Detail, strconv.Itoa(e.Status)}
		},
	}
	var before string
	runTruncate := func(ctx context.Context, _ []string) error {
		truncated, err := a.api.TruncateAudit(ctx, before)
		if err != nil {
			return err
		}
		return conclude(a, truncated, "Deleted %d entries", truncated.Deleted)
	}
	truncate := a.online("truncate", "Delete the older entries", cobra.NoArgs, runTruncate)
	truncate.Flags().StringVarP(&before, "before", "b", "", "a date or a `time` in UTC")
	require(truncate, "before")
	return group("auditlog", "Read who changed what", list.command(a), truncate)
}

func registerVisibility(command *cobra.Command, visibility *string) {
	command.Flags().StringVarP(visibility, "visibility", "l", "", "who sees it: private, tenant (the default) or global")
}

func setVisibilityCommand(
	a *app, noun string, set func(ctx context.Context, id, visibility string) (any, error),
) *cobra.Command {
	var visibility string
	run := func(ctx context.Context, args []string) error {
		changed, err := set(ctx, args[0], visibility)
		if err != nil {
			return err
		}
		return conclude(a, changed, "The visibility of %s %s is %s", noun, args[0], visibility)
	}
	command := a.online("set-visibility ID", "Let more people see a "+noun, oneArgument, run)
	registerVisibility(command, &visibility)
	require(command, "visibility")
	return command
}
