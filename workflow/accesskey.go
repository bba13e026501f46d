package workflow

import (
	"context"
	"encoding/base64"
	"net/url"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// SignedPath is where the signal listener takes signed requests. It is fixed in heat-cfntools.
const SignedPath = "/v1/"

// OpenSignedMailbox implements plugins.Signals. The key's id spells the mailbox's
// address, and its secret is the mailbox's token.
func (inv mailboxes) OpenSignedMailbox(ctx context.Context, name, receiver string) (plugins.AccessKey, error) {
	address, err := inv.OpenMailbox(ctx, name, receiver)
	if err != nil {
		return plugins.AccessKey{}, err
	}
	key := inv.run.execution.Deployment
	id := base64.RawURLEncoding.EncodeToString([]byte(key.Tenant + "/" + key.ID + "/" + name))
	return plugins.AccessKey{ID: id, Secret: path.Base(address)}, nil
}

// MailboxOfKey returns the address in the id of an access key, which proves nothing.
func MailboxOfKey(id string) (deployment store.DeploymentKey, name string) {
	address, _ := base64.RawURLEncoding.DecodeString(id) // a damaged one leads to no mailbox
	tenant, rest, _ := strings.Cut(string(address), "/")
	deploymentID, name, _ := strings.Cut(rest, "/")
	return store.DeploymentKey{Tenant: tenant, ID: deploymentID}, name
}

// SignedEndpoint implements plugins.Signals.
func (inv mailboxes) SignedEndpoint(ctx context.Context) (string, error) {
	base, err := inv.listen(ctx)
	if err != nil {
		return "", err
	}
	u, err := url.Parse(base)
	if err != nil {
		return "", err
	}
	u.Path = SignedPath
	return u.String(), nil
}
