package workflow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
	"github.com/cfy-go/cfy-go/workflow/model/lifecycle"
)

// Needing returns the deployments that need a secret.
func (e *Executor) Needing(ctx context.Context, secret *store.Secret) (needing []*store.Deployment, err error) {
	candidates, err := store.Read(ctx, e.config.Store, func(v *store.View) ([]*store.Deployment, error) {
		return v.Deployments().MayRead(secret)
	})
	for _, candidate := range candidates {
		d, err := e.Open(ctx, candidate.DeploymentKey)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		if err == nil && d.needs(ctx, secret.Key) {
			needing = append(needing, d.record)
		}
	}
	return needing, err
}

// needs is false once the deployment has been uninstalled.
func (d *Deployment) needs(ctx context.Context, key string) (needed bool) {
	records := append(d.topology.Records(), d.topology.Retired()...)
	remains := func(record *model.Instance) bool { return record.State != lifecycle.Deleted }
	if len(records) > 0 && !d.record.Busy() && !slices.ContainsFunc(records, remains) {
		return false
	}
	needed = slices.Contains(d.topology.Plan().Secrets, key) || slices.Contains(d.record.Used, key)
	search := func(expressions []any, subject plan.Subject) {
		store.SecretKeys(expressions, func(expression any) {
			if !needed {
				named, _ := dsl.Evaluate(expression, subject, d.scope(ctx)) // what has no value yet names no secret
				needed = named == key
			}
		})
	}
	search(d.topology.Plan().Published(), plan.Subject{})
	for _, record := range records {
		node := d.topology.NodeOf(record.ID)
		search(node.Expressions(), plan.Subject{Self: record.ID})
		for _, link := range record.Links {
			search(node.Relationships[link.Relationship].Expressions(),
				plan.Subject{Source: record.ID, Target: link.Target})
		}
	}
	return needed
}

// operationSecrets is the secret store as an operation has it. It notes what the
// deployment has come to need, and deletes nothing that another one needs.
type operationSecrets struct {
	secrets
	inv *invocation
}

// stored returns nil for a secret that is missing or kept from the deployment, and tells whether it is among its Used.
func (s operationSecrets) stored(ctx context.Context, key string) (seen *store.Secret, used bool, err error) {
	err = s.executor.config.Store.View(ctx, func(v *store.View) error {
		secret, err := v.Secrets().Get(s.record.Tenant, key)
		if err != nil {
			return err
		}
		if sees, err := v.Deployments().SeesSecret(s.record, s.topology.Plan().Secrets, secret); !sees {
			return err
		}
		d, err := v.Deployments().Get(s.record.DeploymentKey)
		seen, used = secret, err == nil && slices.Contains(d.Used, key)
		return err
	})
	if errors.Is(err, store.ErrNotFound) {
		err = nil
	}
	return seen, used, err
}

// Get misses a secret that the deployment has deleted, though that is kept for others.
func (s operationSecrets) Get(ctx context.Context, key string) (string, error) {
	secret, used, err := s.stored(ctx, key)
	if err != nil {
		return "", err
	} else if secret != nil && secret.Left && secret.MadeBy == s.record.UID {
		return "", missingSecretError{key}
	}
	text, err := s.secrets.Get(ctx, key)
	// The other plugins read a secret once, or only look whether its key is free.
	readsAgain := key == store.CloudSecret || s.inv.plugin != nil && s.inv.plugin.Name == "script"
	if err == nil && readsAgain && !used && !s.inv.preflight {
		err = s.noteUse(ctx, key, true)
	}
	return text, err
}

func (s operationSecrets) Set(ctx context.Context, key, text string) error {
	hide := s.inv.taints().holdsHidden(text)
	s.inv.taints().Conceal(text)
	if err := s.set(ctx, key, text, hide); err != nil {
		return err
	}
	return s.noteUse(ctx, key, true)
}

func (s operationSecrets) Delete(ctx context.Context, key string) error {
	secret, _, err := s.stored(ctx, key)
	var others []*store.Deployment
	if secret != nil && err == nil {
		others, err = s.executor.Needing(ctx, secret)
		others = slices.DeleteFunc(others, func(d *store.Deployment) bool { return d.UID == s.record.UID })
	}
	switch {
	case secret == nil || err != nil:
	case len(others) > 0:
		err = s.leave(ctx, key)
	default:
		err = s.secrets.Delete(ctx, key)
	}
	if err != nil {
		return err
	}
	return s.noteUse(ctx, key, false)
}

func (s operationSecrets) leave(ctx context.Context, key string) error {
	err := s.executor.config.Store.Update(ctx, func(tx *store.Tx) error {
		secret, err := s.changeable(tx, key)
		if err == nil {
			secret.Left, secret.MadeBy = true, s.record.UID
			tx.Secrets().Put(secret)
		}
		return err
	})
	if err == nil {
		const warning = "The secret %q stays until the other deployments that need it are deleted"
		s.inv.callbacks().Log(slog.LevelWarn, fmt.Sprintf(warning, key))
	}
	return err
}

func (s operationSecrets) noteUse(ctx context.Context, key string, used bool) error {
	return s.executor.config.Store.Update(ctx, func(tx *store.Tx) error {
		d, err := tx.Deployments().Get(s.record.DeploymentKey)
		if err != nil || slices.Contains(d.Used, key) == used {
			return err
		}
		d.Used = slices.DeleteFunc(d.Used, func(other string) bool { return other == key })
		if used {
			d.Used = append(d.Used, key)
		}
		tx.Deployments().Put(d)
		return nil
	})
}
