package manager

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// checkSecretUnneeded names only the deployments that the principal may see, and counts the rest.
func (s *Secrets) checkSecretUnneeded(ctx context.Context, who auth.Principal, secret *store.Secret) error {
	needing, err := s.executor.Needing(ctx, secret)
	if len(needing) == 0 || err != nil {
		return err
	}
	var names, parts []string
	for _, d := range needing {
		if d.Tenant == who.Tenant && who.Sees(d.Visibility, d.CreatedBy) {
			names = append(names, d.ID)
		} else if who.Admin {
			names = append(names, d.Tenant+"/"+d.ID)
		}
	}
	if len(names) > 0 {
		parts = append(parts, abridge(names))
	}
	if unseen := len(needing) - len(names); unseen > 0 {
		parts = append(parts, fmt.Sprintf("%d that you may not see", unseen))
	}
	return fault.New(fault.Needed, "secret %q is needed by deployments: %s. Uninstall those first, "+
		"or delete it with --force", secret.Key, strings.Join(parts, ", and "))
}

// dropLeftSecrets deletes those that their makers have left for others, of which d was the last.
func dropLeftSecrets(tx *store.Tx, d *store.Deployment) error {
	for _, key := range slices.Concat(d.Named, d.Used) {
		secret, err := optional(tx.Secrets().Get(d.Tenant, key))
		if err != nil {
			return err
		} else if secret == nil || !secret.Left {
			continue
		}
		readers, err := tx.Deployments().MayRead(secret)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(readers, func(other *store.Deployment) bool { return other.UID != d.UID }) {
			tx.Secrets().Delete(secret.Tenant, key)
		}
	}
	return nil
}
