package cloud

import (
	"context"
	"errors"
	"net/http"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/cfy-go/cfy-go/plugins"
)

// resolveGrant takes no settings of a blueprint's, which could send the service user's password elsewhere.
func resolveGrant(grant plugins.Grant, configs []Object) (Credentials, error) {
	for _, layer := range flattenedAll(configs) {
		if len(layer) > 0 {
			return Credentials{}, plugins.Fatalf("a stack acts as the user who made it, and takes no other credentials")
		}
	}
	service, err := Resolve()
	if err != nil {
		return Credentials{}, err
	}
	return service.Granted(grant)
}

// Granted returns the credentials with which a service user acts as another. They never have its own rights.
func (c Credentials) Granted(grant plugins.Grant) (Credentials, error) {
	c.projectID, c.projectName, c.otherScope = "", "", gophercloud.AuthScope{TrustID: grant.Trust}
	c.token, c.appID, c.appName, c.appSecret = grant.Token, "", "", ""
	if grant.Token != "" {
		c.userID, c.userName, c.password, c.tokenProject = "", "", "", grant.Project
	} else if grant.Trust == "" {
		return Credentials{}, plugins.Fatalf("the stack has neither a trust nor a token")
	}
	return c, nil
}

// HasPassword tells whether the credentials can take up a trust, as no other way to log in can.
func (c Credentials) HasPassword() bool { return c.password != "" && c.appSecret == "" }

// Provider logs in if need be.
func (c *connection) Provider(ctx context.Context) (*gophercloud.ProviderClient, error) {
	return c.loggedIn(ctx)
}

// takeTrustsToken logs in with a granted token that may not validate itself. It may still read its catalogue.
func takeTrustsToken(ctx context.Context, provider *gophercloud.ProviderClient, credentials Credentials) error {
	provider.SetToken(credentials.token)
	identity, err := openstack.NewIdentityV3(provider, gophercloud.EndpointOpts{})
	if err != nil {
		return err
	}
	token := map[string]any{}
	reply, err := identity.Get(ctx, identity.ServiceURL("auth", "catalog"), &token, nil)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	token["project"] = map[string]any{"id": credentials.tokenProject}
	var result tokens.GetResult
	result.Body, result.Header = map[string]any{"token": token}, http.Header{"X-Subject-Token": {credentials.token}}
	catalog, err := result.ExtractServiceCatalog()
	provider.EndpointLocator = func(wanted gophercloud.EndpointOpts) (string, error) {
		return openstack.V3Endpoint(context.WithoutCancel(ctx), provider, catalog, wanted)
	}
	return errors.Join(err, provider.SetTokenAndAuthResult(result))
}
