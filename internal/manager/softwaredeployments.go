package manager

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

func readSoftwareDeployment(in store.SoftwareView, id string) (*store.SoftwareDeployment, error) {
	deployment, err := in.Deployment(id)
	if err == nil && deployment == nil {
		return nil, fault.New(fault.NotFound, "Deployment with id %.80s not found", id)
	}
	return deployment, err
}

// Deployments lists from the oldest those of a server, or with "" all.
func (s *Software) Deployments(
	ctx context.Context, who auth.Principal, server string,
) ([]plugins.SoftwareDeployment, error) {
	return s.show(ctx, who, func(in store.SoftwareView) ([]*store.SoftwareDeployment, error) {
		return in.Deployments(server)
	})
}

// Deployment returns one.
func (s *Software) Deployment(ctx context.Context, who auth.Principal, id string) (plugins.SoftwareDeployment, error) {
	found, err := s.show(ctx, who, func(in store.SoftwareView) ([]*store.SoftwareDeployment, error) {
		deployment, err := readSoftwareDeployment(in, id)
		return []*store.SoftwareDeployment{deployment}, err
	})
	if err != nil {
		return plugins.SoftwareDeployment{}, err
	}
	return found[0], nil
}

func (s *Software) show(
	ctx context.Context, who auth.Principal, read func(store.SoftwareView) ([]*store.SoftwareDeployment, error),
) ([]plugins.SoftwareDeployment, error) {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.SoftwareDeployment, error) {
		all, err := read(v.Software(who.Tenant))
		for i := 0; i < len(all) && err == nil; i++ {
			err = markAbandoned(v, &all[i].SoftwareDeployment)
		}
		return all, err
	})
	if err != nil {
		return nil, err
	}
	censor := s.censorFor(who)
	return mapSlice(all, func(d *store.SoftwareDeployment) plugins.SoftwareDeployment {
		if !who.May(auth.Author) {
			d.Inputs, d.Outputs = withoutValues(d.Inputs), withoutValues(d.Outputs)
			if d.Status == plugins.SoftwareFailed && len(d.Outputs) > 0 { // the reason quotes them
				d.Reason = "Deployment failed."
			}
		}
		censor.redact(ctx, d.Owner, &d.Server, &d.Reason)
		return d.SoftwareDeployment
	}), nil
}

// markAbandoned shows as failed one that nothing waits for any more. That is not stored, as its execution may resume.
func markAbandoned(v *store.View, d *plugins.SoftwareDeployment) error {
	if d.Status != plugins.SoftwareInProgress || d.Execution == "" {
		return nil
	}
	execution, err := optional(v.Executions().Get(store.ExecutionID(d.Execution)))
	if execution == nil || execution.Status.Final() {
		d.Status, d.Reason = plugins.SoftwareFailed, "Deployment cancelled."
	}
	return err
}

func withoutValues(values value.Map) value.Map {
	for name := range values {
		values[name] = value.Redacted
	}
	return values
}

// CreateDeployment has a server of the project run a config as it is. It returns the id.
func (s *Software) CreateDeployment(
	ctx context.Context, who auth.Principal, asked plugins.SoftwareDeployment,
) (string, error) {
	if err := who.Require(auth.Author); err != nil {
		return "", err
	} else if asked.Server == "" || asked.Config == "" {
		return "", fault.New(fault.Invalid, "a software deployment needs a server_id and a config_id")
	}
	asked.ID, asked.CreatedAt = uuid.NewString(), time.Now()
	return asked.ID, s.store.Update(ctx, func(tx *store.Tx) error {
		return putSoftwareDeployment(tx.Software(who.Tenant), &store.SoftwareDeployment{SoftwareDeployment: asked})
	})
}

// UpdateDeployment takes what is not empty in a change, but for the server. A stack that waits for the
// deployment goes on once its status is COMPLETE or FAILED.
func (s *Software) UpdateDeployment(ctx context.Context, who auth.Principal, change plugins.SoftwareDeployment) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		software := tx.Software(who.Tenant)
		d, err := readSoftwareDeployment(software.SoftwareView, change.ID)
		if err != nil {
			return err
		} else if d.Owner != "" && cmp.Or(change.Config, d.Config) != d.Config {
			return fault.New(fault.WrongState, "the config of this deployment is changed by an update of stack %s", d.Owner)
		}
		d.Config, d.Action = cmp.Or(change.Config, d.Config), cmp.Or(change.Action, d.Action)
		d.Status, d.Reason, d.UpdatedAt = cmp.Or(change.Status, d.Status), cmp.Or(change.Reason, d.Reason), time.Now()
		if len(change.Inputs) > 0 {
			d.Inputs = change.Inputs
		}
		if len(change.Outputs) > 0 {
			d.Outputs = change.Outputs
		}
		return putSoftwareDeployment(software, d)
	})
}

func putSoftwareDeployment(software store.SoftwareTx, d *store.SoftwareDeployment) error {
	named := map[string]string{"server_id": d.Server, "action": d.Action, "status": string(d.Status)}
	if err := checkSoftwareNames(named); err != nil {
		return err
	}
	config, err := readConfig(software.SoftwareView, d.Config)
	if err != nil {
		return err
	} else if err := checkTransport(config.Content); err != nil {
		return err
	}
	if d.Owner == "" {
		// The config counts again, as the server's metadata has it once for each deployment.
		values := []any{map[string]any(d.Inputs), map[string]any(d.Outputs), d.Reason}
		size := sizeOfConfig(config) + len(value.SpacedJSON(values))
		more := store.SoftwareUsage{Size: size - d.Size}
		if d.Size == 0 {
			more.Deployments = 1
		}
		if err := checkSoftwareRoom(software.SoftwareView, more); err != nil {
			return err
		}
		d.Size = size
	}
	software.PutDeployment(d)
	return nil
}

// DeleteDeployment removes one from its server's metadata. A stack that waits for it fails, unless it is being deleted.
func (s *Software) DeleteDeployment(ctx context.Context, who auth.Principal, id string) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		software := tx.Software(who.Tenant)
		if _, err := readSoftwareDeployment(software.SoftwareView, id); err != nil {
			return err
		}
		software.DeleteDeployment(id)
		return nil
	})
}
