package cloud

import (
	"context"

	"github.com/gophercloud/gophercloud/v2"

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
		c.userID, c.userName, c.password = "", "", ""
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
