package cli

import (
	"context"
	"log/slog"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/daemon"
)

// teamFlags are those of a daemon that people share.
type teamFlags struct {
	open       []string
	oidc       auth.OIDCConfig
	secretFile string
}

func (f *teamFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringSliceVar(&f.open, "tenants-may-reach", nil,
		"a local `IP:PORT` or CIDR that confined tenants may connect to")
	flags.StringVar(&f.oidc.Issuer, "oidc-issuer", "", "the `URL` of an OpenID Connect provider that signs users in")
	flags.StringVar(&f.oidc.ClientID, "oidc-client-id", "", "the `id` that the provider has for this daemon")
	flags.StringVar(&f.secretFile, "oidc-client-secret-file", "", "a `file` with the secret for that id, if it has one")
	flags.StringVar(&f.oidc.PublicURL, "oidc-public-url", "", "the `URL` at which browsers reach this daemon")
	flags.StringVar(&f.oidc.Claim, "oidc-claim", "sub",
		"the `claim` that a user's --oidc-subject must equal, such as email")
	flags.StringVar(&f.oidc.GroupsClaim, "oidc-groups-claim", "groups", "the `claim` that lists a user's groups")
	flags.StringSliceVar(&f.oidc.Scopes, "oidc-scope", nil, "a further `scope` to ask the provider for, such as groups")
}

func (f *teamFlags) apply(config *daemon.Config) (err error) {
	for _, entry := range f.open {
		_, notNetwork := netip.ParsePrefix(entry)
		if _, notEndpoint := netip.ParseAddrPort(entry); notNetwork != nil && notEndpoint != nil {
			return usagef("--tenants-may-reach: %q is neither IP:PORT nor a CIDR", entry)
		}
	}
	config.OpenAddresses = strings.Join(f.open, " ")
	if f.oidc.Issuer+f.oidc.ClientID+f.oidc.PublicURL == "" {
		return nil
	}
	if config.OIDC, err = auth.NewOIDC(f.oidc, f.secretFile); err != nil {
		return usageError{err}
	}
	return nil
}

func keysCommand(a *app) *cobra.Command {
	runRotate := func(ctx context.Context, _ []string) error {
		config, err := a.managerConfig(slog.LevelWarn)
		if err != nil {
			return err
		}
		if a.storeURL == "" {
			if _, err := config.Dir.StoreSize(); err != nil { // or the key of another folder's store would be lost
				return err
			}
		}
		records, err := daemon.RotateKey(ctx, config)
		if err != nil {
			return err
		}
		return conclude(a, map[string]int{"records": records}, "Sealed %d records under a new key. Back the key file up anew",
			records)
	}
	rotate := a.offline("rotate", "Seal all records under a new key, while no daemon runs", cobra.NoArgs, runRotate)
	a.registerStore(rotate)
	return group("key", "Look after the key that seals the store", rotate)
}
