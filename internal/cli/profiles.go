package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/datadir"
)

// localProfile stands for the user's data folder.
const localProfile = "local"

// signOutPatience lets the profile of a daemon that is gone be deleted.
const signOutPatience = 5 * time.Second

// profile is a daemon, and who one is there. It holds no password.
type profile struct {
	// URL has those of a cluster's managers with commas between.
	URL    string `json:"url"`
	Token  string `json:"token"`
	User   string `json:"username"`
	Tenant string `json:"tenant,omitempty"`
	CAFile string `json:"ca_file,omitempty"`
	// TokenID is set if the token was made for the profile, and so ends with it.
	TokenID string `json:"token_id,omitempty"`
}

// signOut revokes the token that was made for a profile, if any.
func signOut(ctx context.Context, a *app, p *profile) {
	if p == nil || p.TokenID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, signOutPatience)
	defer cancel()
	c, err := p.client()
	if err == nil {
		err = c.DeleteToken(ctx, p.TokenID)
	}
	if err != nil && !client.Unauthorized.Is(err) {
		a.warn("the token %s could not be revoked (%v): use \"cfy-go tokens delete\"", p.TokenID, err)
	}
}

func (p *profile) client() (*client.Client, error) {
	c, err := newClient(p.URL, p.Token, p.CAFile)
	if err == nil {
		c.Tenant = p.Tenant
	}
	return c, err
}

type profiles struct {
	Active string              `json:"active"`
	ByName map[string]*profile `json:"profiles"`
}

func profilesFile() (string, error) {
	base, err := os.UserConfigDir()
	return filepath.Join(base, "cfy-go", "profiles.json"), err
}

func readProfiles() (*profiles, error) {
	all := &profiles{Active: localProfile, ByName: map[string]*profile{}}
	name, homeless := profilesFile()
	data, err := os.ReadFile(name)
	if homeless != nil || errors.Is(err, fs.ErrNotExist) {
		return all, nil //nolint:nilerr // who has no home has no profiles
	} else if err == nil {
		err = json.Unmarshal(data, all)
	}
	if err == nil && (all.ByName == nil || slices.Contains(slices.Collect(maps.Values(all.ByName)), nil)) {
		err = errors.New("a profile is null")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return all, nil
}

func (p *profiles) save() error {
	name, homeless := profilesFile()
	data, err := json.MarshalIndent(p, "", "  ")
	if err = cmp.Or(homeless, err); err == nil {
		err = os.MkdirAll(filepath.Dir(name), 0o700)
	}
	if err != nil {
		return err
	}
	return datadir.WriteFile(name, append(data, '\n'))
}

// find returns nil for the local profile.
func (p *profiles) find(name string) (*profile, error) {
	if found := p.ByName[name]; found != nil || name == localProfile {
		return found, nil
	}
	return nil, fmt.Errorf("there is no profile %q: see \"cfy-go profiles list\"", name)
}

// shownProfile leaves the token out.
type shownProfile struct {
	Name   string `json:"name"`
	Active bool   `json:"active"`
	URL    string `json:"url"`
	User   string `json:"username"`
	Tenant string `json:"tenant"`
}

func (p *profiles) show(name string) shownProfile {
	found := cmp.Or(p.ByName[name], &profile{})
	return shownProfile{name, name == p.Active, found.URL, found.User, found.Tenant}
}

func (a *app) withProfiles(
	use, summary string, args cobra.PositionalArgs, run func(context.Context, *profiles, string) error,
) *cobra.Command {
	return a.offline(use, summary, args, func(ctx context.Context, args []string) error {
		all, err := readProfiles()
		if err != nil {
			return err
		}
		return run(ctx, all, cmp.Or(args...))
	})
}

func profilesCommand(a *app) *cobra.Command {
	return group("profiles", "Remember daemons, and who you are there",

		useProfileCommand(a),
		a.withProfiles("list", "List profiles", cobra.NoArgs, func(_ context.Context, all *profiles, _ string) error {
			shown := []shownProfile{all.show(localProfile)}
			for _, name := range slices.Sorted(maps.Keys(all.ByName)) {
				shown = append(shown, all.show(name))
			}
			return listing[shownProfile]{
				noun: "profiles", columns: "name active url username tenant", row: func(p shownProfile) []string {
					return []string{p.Name, strconv.FormatBool(p.Active), p.URL, p.User, p.Tenant}
				},
			}.print(a, shown, len(shown))
		}),
		a.withProfiles("show-current", "Show the active profile", cobra.NoArgs,
			func(_ context.Context, all *profiles, _ string) error {
				return show(a, all.show(all.Active), nil)
			}),
		a.withProfiles("delete NAME", "Forget a profile, and revoke the token that was made for it", oneArgument,
			func(ctx context.Context, all *profiles, name string) error {
				if found, err := all.find(name); found == nil {
					return cmp.Or(err, usagef("the profile %s cannot be deleted", localProfile))
				}
				signOut(ctx, a, all.ByName[name])
				delete(all.ByName, name)
				if all.Active == name {
					all.Active = localProfile
				}
				if err := all.save(); err != nil {
					return err
				}
				return conclude(a, map[string]string{"name": name}, "Deleted profile %s", name)
			}))
}

// signIn is what "profiles use" is given.
type signIn struct {
	profile
	name, password, lasts string
}

func useProfileCommand(a *app) *cobra.Command {
	var in signIn
	run := func(ctx context.Context, all *profiles, target string) error {
		if known, err := all.find(target); err != nil || known != nil && in.profile != (profile{}) {
			if target, err = signInTo(ctx, a, all, target, in); err != nil {
				return err
			}
		} else if known != nil {
			known.Tenant = cmp.Or(a.tenant, known.Tenant)
		}
		all.Active = target
		if err := all.save(); err != nil {
			return err
		}
		return conclude(a, all.show(target), "Using profile %s", target)
	}
	command := a.withProfiles("use URL[,URL...]|NAME",
		"Sign in to a daemon or to the managers of a cluster, or return to a profile such as local",
		oneArgument, run)
	flags := command.Flags()
	flags.StringVar(&in.name, "profile-name", "", "the profile's `name` (default: the daemon's host)")
	flags.StringVarP(&in.User, "manager-username", "u", "", "sign in as this `user`, and keep a token")
	flags.StringVarP(&in.password, "manager-password", "p", "", "the `password` (default: read from standard input)")
	flags.StringVarP(&in.Token, "manager-token", "T", "", "keep this `token`")
	flags.StringVarP(&in.CAFile, "rest-certificate", "c", "", "the daemon's ca.crt `file`")
	flags.StringVarP(&in.lasts, "expiry", "e", "30d", "the `time` at which the token from a password expires")
	command.MarkFlagsMutuallyExclusive("manager-username", "manager-token")
	return command
}

// daemonURL completes HOST or HOST:PORT as a daemon would serve it.
func daemonURL(target string) (*url.URL, error) {
	_, rest, hasScheme := strings.Cut(target, "://")
	parsed, err := url.Parse("https://" + cmp.Or(rest, target))
	if err != nil || parsed.Hostname() == "" || parsed.User != nil {
		return nil, usagef("give a profile's name, or a daemon's host or URL with no user in it")
	}
	if hasScheme {
		return url.Parse(target)
	}
	if parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback() {
		parsed.Scheme = "http"
	}
	parsed.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "8470"))
	return parsed, nil
}

// daemonURLs completes each of a list with commas, and names the first one's host.
func daemonURLs(targets string) (host, urls string, _ error) {
	var all []string
	for target := range strings.SplitSeq(targets, ",") {
		address, err := daemonURL(strings.TrimSpace(target))
		if err != nil {
			return "", "", err
		}
		host, all = cmp.Or(host, address.Hostname()), append(all, address.String())
	}
	return host, strings.Join(all, ","), nil
}

// signInTo adds or renews a profile whose credentials work, and returns its name.
func signInTo(ctx context.Context, a *app, all *profiles, target string, in signIn) (name string, err error) {
	p := in.profile
	if known := all.ByName[target]; known != nil {
		name, p.URL, p.CAFile, p.Tenant = target, known.URL, cmp.Or(p.CAFile, known.CAFile), known.Tenant
	} else if name, p.URL, err = daemonURLs(target); err != nil {
		return "", err
	}
	name, p.Tenant = cmp.Or(in.name, name), cmp.Or(a.tenant, p.Tenant)
	if name == localProfile || p.User+p.Token == "" {
		return "", usagef("a new profile needs -u or -T, and a name other than %s", localProfile)
	}
	if p.CAFile != "" {
		if p.CAFile, err = filepath.Abs(p.CAFile); err != nil {
			return "", err
		}
	}
	if a.api, err = p.client(); err != nil {
		return "", err
	}
	if p.Token == "" {
		a.api.Username = p.User
		if a.api.Password, err = a.askPassword(in.password, "Password"); err != nil {
			return "", err
		}
		token, err := a.api.CreateToken(ctx, client.NewToken{
			Description: "cfy-go profile " + name, Expires: expiry(in.lasts),
		})
		if err != nil {
			return "", err
		}
		p.Token, p.TokenID = token.Value, token.ID
	}
	self, err := a.api.Self(ctx)
	if err == nil && p.Tenant != "" {
		_, err = a.api.TenantByName(ctx, p.Tenant)
	}
	if err != nil {
		return "", err
	}
	if old := all.ByName[name]; old != nil && old.Token != p.Token {
		signOut(ctx, a, old)
	}
	p.User, all.ByName[name] = self.Name, &p
	return name, nil
}
