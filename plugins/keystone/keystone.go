// Package keystone asks OpenStack's identity service who a caller is, and gets the right to act as them.
// It logs in as the service user, which the process's OS_* variables or clouds.yaml name.
//
// Its Go names are not promised to users.
package keystone

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/trusts"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	// memory is for how long a token that has been revoked may still be accepted.
	memory        = 30 * time.Second
	maxRemembered = 10_000
)

// ErrRejected is for a token that is wrong, has expired or has been revoked.
var ErrRejected = errors.New("the token is not valid")

// Caller is whom a token stands for.
type Caller struct {
	UserID, UserName string
	// Project is an id. It is "" for a token that is not scoped to one.
	Project string
	Roles   []string

	token string
	until time.Time
}

// Client is safe for concurrent use. Its zero value is ready, and asks nothing until it is asked.
type Client struct {
	pool cloud.Pool

	mu      sync.Mutex // guards the fields below
	service *cloud.Credentials
	known   map[[sha256.Size]byte]Caller
}

// credentials are read once they can be, as each request needs them.
func (c *Client) credentials() (cloud.Credentials, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.service == nil {
		service, err := cloud.Resolve()
		if err != nil {
			return service, err
		}
		c.service = &service
	}
	return *c.service, nil
}

// Check tells what is wrong with the service user's settings.
// It sends nothing, so a daemon starts while Keystone is down.
func (c *Client) Check() error {
	service, err := c.credentials()
	if err == nil && !service.HasPassword() {
		err = errors.New("OS_* and clouds.yaml give no user with a password, and only such a one can take up a trust")
	}
	return err
}

func (c *Client) serviceUser(ctx context.Context) (*gophercloud.ProviderClient, error) {
	service, err := c.credentials()
	if err != nil {
		return nil, err
	}
	return c.pool.Client(service).Provider(ctx)
}

// OwnToken logs in as the process's own user, in a project, or with "" in that of its settings.
func OwnToken(ctx context.Context, project string) (string, error) {
	credentials, err := cloud.Resolve(cloud.Object{"project_id": project})
	if err != nil {
		return "", err
	}
	provider, err := new(cloud.Pool).Client(credentials).Provider(ctx)
	if err != nil {
		return "", err
	}
	return provider.Token(), nil
}

// as returns a client that sends a caller's token to the service user's Keystone.
func as(service *gophercloud.ProviderClient, token string) (*gophercloud.ServiceClient, error) {
	provider := &gophercloud.ProviderClient{
		IdentityBase: service.IdentityBase, IdentityEndpoint: service.IdentityEndpoint,
		HTTPClient: service.HTTPClient, UserAgent: service.UserAgent, TokenID: token,
	}
	return openstack.NewIdentityV3(provider, gophercloud.EndpointOpts{})
}

// Validate has a token vouch for itself where it can, so the service user needs a role only for those of trusts.
func (c *Client) Validate(ctx context.Context, token string) (Caller, error) {
	key := sha256.Sum256([]byte(token))
	c.mu.Lock()
	caller := c.known[key]
	c.mu.Unlock()
	if time.Now().Before(caller.until) {
		return caller, nil
	}
	caller, err := c.ask(ctx, token)
	if err != nil {
		return Caller{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.known) >= maxRemembered {
		maps.DeleteFunc(c.known, func(_ [sha256.Size]byte, old Caller) bool { return time.Now().After(old.until) })
	}
	if c.known == nil || len(c.known) >= maxRemembered {
		c.known = map[[sha256.Size]byte]Caller{}
	}
	c.known[key] = caller
	return caller, nil
}

type tokenBody struct {
	Expires time.Time      `json:"expires_at"`
	User    tokens.User    `json:"user"`
	Project tokens.Project `json:"project"`
	Roles   []tokens.Role  `json:"roles"`
}

func (c *Client) ask(ctx context.Context, token string) (Caller, error) {
	service, err := c.serviceUser(ctx)
	if err != nil {
		return Caller{}, err
	}
	identity, err := as(service, token)
	if err != nil {
		return Caller{}, err
	}
	var body tokenBody
	err = tokens.Get(ctx, identity, token).ExtractInto(&body)
	if isStatus(err, http.StatusUnauthorized, http.StatusNotFound, http.StatusBadRequest) {
		return Caller{}, ErrRejected
	} else if isStatus(err, http.StatusForbidden) {
		err = askAsService(ctx, service, token, &body)
	}
	if err != nil {
		return Caller{}, fmt.Errorf("validate a token: %w", err)
	}
	caller := Caller{UserID: body.User.ID, UserName: body.User.Name, Project: body.Project.ID, token: token}
	for _, role := range body.Roles {
		caller.Roles = append(caller.Roles, role.Name)
	}
	if caller.until = time.Now().Add(memory); body.Expires.Before(caller.until) {
		caller.until = body.Expires
	}
	return caller, nil
}

// askAsService is for the token of a trust that impersonates. To Keystone's policy its bearer
// is the trustor and its subject the trustee, so it may not look at itself.
func askAsService(ctx context.Context, service *gophercloud.ProviderClient, token string, body *tokenBody) error {
	identity, err := openstack.NewIdentityV3(service, gophercloud.EndpointOpts{})
	if err == nil {
		err = tokens.Get(ctx, identity, token).ExtractInto(body)
	}
	switch {
	case isStatus(err, http.StatusNotFound):
		return ErrRejected
	case isStatus(err, http.StatusForbidden):
		return fmt.Errorf("for that of a trust, the service user needs the role service: %w", err)
	}
	return err
}

func isStatus(err error, statuses ...int) bool {
	for _, status := range statuses {
		if gophercloud.ResponseCodeIs(err, status) {
			return true
		}
	}
	return false
}

// Grant has a caller trust the service user with their roles in their project, unless the present grant says just
// that. Where Keystone forbids it, as it does for an application credential, the grant is the caller's token.
func (c *Client) Grant(ctx context.Context, caller Caller, present plugins.Grant) (plugins.Grant, error) {
	service, err := c.serviceUser(ctx)
	if err != nil {
		return plugins.Grant{}, err
	}
	login, isV3 := service.GetAuthResult().(tokens.CreateResult)
	trustee, err := login.ExtractUser()
	if !isV3 || err != nil || trustee == nil {
		return plugins.Grant{}, errors.Join(errors.New("the service user has no id in Keystone v3"), err)
	}
	identity, err := as(service, caller.token)
	if err != nil {
		return plugins.Grant{}, err
	}
	wish := trusts.CreateOpts{
		TrustorUserID: caller.UserID, TrusteeUserID: trustee.ID, ProjectID: caller.Project, Impersonation: true,
		AllowRedelegation: true, // as a remote stack needs a trust of its own
	}
	for _, name := range caller.Roles {
		wish.Roles = append(wish.Roles, trusts.Role{Name: name})
	}
	if present.Trust != "" { // it may be another's, or be gone, as after a restore
		if trust, err := trusts.Get(ctx, identity, present.Trust).Extract(); err == nil && fulfils(trust, wish) {
			return present, nil
		}
	}
	switch trust, err := trusts.Create(ctx, identity, wish).Extract(); {
	case isStatus(err, http.StatusForbidden, http.StatusNotFound):
		return plugins.Grant{Token: caller.token, Project: caller.Project}, nil
	case isStatus(err, http.StatusUnauthorized):
		return plugins.Grant{}, ErrRejected
	case err != nil:
		return plugins.Grant{}, fmt.Errorf("make a trust: %w", err)
	default:
		return plugins.Grant{Trust: trust.ID}, nil
	}
}

func fulfils(trust *trusts.Trust, wish trusts.CreateOpts) bool {
	names := func(roles []trusts.Role) map[string]bool {
		set := map[string]bool{}
		for _, role := range roles {
			set[role.Name] = true
		}
		return set
	}
	return trust.TrustorUserID == wish.TrustorUserID && trust.TrusteeUserID == wish.TrusteeUserID &&
		maps.Equal(names(trust.Roles), names(wish.Roles))
}

// Revoke deletes a grant's trust, as the user who gave it. A token is left to expire.
func (c *Client) Revoke(ctx context.Context, grant plugins.Grant) error {
	if grant.Trust == "" {
		return nil
	}
	service, err := c.credentials()
	if err != nil {
		return err
	}
	trustor, err := service.Granted(grant)
	if err != nil {
		return err
	}
	provider, err := new(cloud.Pool).Client(trustor).Provider(ctx)
	if err != nil {
		return err
	}
	identity, err := as(provider, provider.Token())
	if err != nil {
		return err
	}
	return cloud.IgnoreGone(trusts.Delete(ctx, identity, grant.Trust).ExtractErr())
}
