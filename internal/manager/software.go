package manager

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// The limits of what a project makes apart from its stacks. The count is that of later releases of Heat.
const (
	maxSoftwareCount = 4096
	maxSoftwareSize  = 64 << 20
	maxSoftwareName  = 255
)

// Software keeps the software configs and deployments of a project: those that its stacks declare,
// and those that its users make. Their contents may hold secrets, and so are not for readers.
type Software struct{ records }

func readConfig(in store.SoftwareView, id string) (*store.SoftwareConfig, error) {
	config, err := in.Config(id)
	if err == nil && config == nil {
		return nil, fault.New(fault.NotFound, "Software config with id %.80s not found", id)
	}
	return config, err
}

func checkNotReader(who auth.Principal) error {
	if !who.May(auth.Author) {
		return fault.New(fault.Forbidden, "a reader may not see what a software config holds")
	}
	return nil
}

func checkSoftwareRoom(in store.SoftwareView, more store.SoftwareUsage) error {
	usage, err := in.Usage()
	count := max(usage.Configs+more.Configs, usage.Deployments+more.Deployments)
	if count > maxSoftwareCount || usage.Size+more.Size > maxSoftwareSize {
		return fault.New(fault.TooLarge, "a project may make %d software configs and as many deployments, of %d MiB in all",
			maxSoftwareCount, maxSoftwareSize>>20)
	}
	return err
}

func checkSoftwareNames(named map[string]string) error {
	for field, text := range named {
		if len(text) > maxSoftwareName {
			return fault.New(fault.Invalid, "%s may have at most %d bytes", field, maxSoftwareName)
		}
	}
	return nil
}

// Configs lists all from the oldest, without their Content.
func (s *Software) Configs(ctx context.Context, who auth.Principal) ([]plugins.SoftwareConfig, error) {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.SoftwareConfig, error) {
		return v.Software(who.Tenant).Configs()
	})
	censor := s.censorFor(who)
	return mapSlice(all, func(c *store.SoftwareConfig) plugins.SoftwareConfig {
		censor.redact(ctx, c.Owner, &c.Name, &c.Group)
		return c.SoftwareConfig
	}), err
}

// Config returns one.
func (s *Software) Config(ctx context.Context, who auth.Principal, id string) (*plugins.SoftwareConfig, error) {
	if err := checkNotReader(who); err != nil {
		return nil, err
	}
	config, err := store.Read(ctx, s.store, func(v *store.View) (*store.SoftwareConfig, error) {
		return readConfig(v.Software(who.Tenant), id)
	})
	if err != nil {
		return nil, err
	}
	return &config.SoftwareConfig, nil
}

// ConfigsFor lists what a server is to run, in order.
func (s *Software) ConfigsFor(ctx context.Context, who auth.Principal, id string) ([]*plugins.SoftwareConfig, error) {
	if err := checkNotReader(who); err != nil {
		return nil, err
	}
	return store.Read(ctx, s.store, func(v *store.View) ([]*plugins.SoftwareConfig, error) {
		return v.Software(who.Tenant).ConfigsFor(id)
	})
}

// CreateConfig gives a config its id and its defaults, and stores it.
func (s *Software) CreateConfig(ctx context.Context, who auth.Principal, config *plugins.SoftwareConfig) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	} else if err := checkSoftwareNames(map[string]string{"name": config.Name, "group": config.Group}); err != nil {
		return err
	} else if err := completeContent(config.Content); err != nil {
		return err
	}
	config.ID, config.CreatedAt = uuid.NewString(), time.Now()
	record := &store.SoftwareConfig{SoftwareConfig: *config}
	record.Size = sizeOfConfig(record)
	return s.store.Update(ctx, func(tx *store.Tx) error {
		software := tx.Software(who.Tenant)
		if err := checkSoftwareRoom(software.SoftwareView, store.SoftwareUsage{Configs: 1, Size: record.Size}); err != nil {
			return err
		}
		software.PutConfig(record)
		return nil
	})
}

func sizeOfConfig(config *store.SoftwareConfig) int {
	if config.Size > 0 {
		return config.Size
	}
	return len(value.SpacedJSON(config.Document()))
}

// DeleteConfig removes one that no deployment refers to.
func (s *Software) DeleteConfig(ctx context.Context, who auth.Principal, id string) error {
	if err := who.Require(auth.Author); err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		software := tx.Software(who.Tenant)
		config, err := readConfig(software.SoftwareView, id)
		if err != nil {
			return err
		}
		if deployed, err := software.IsDeployed(id); err != nil {
			return err
		} else if deployed {
			return fault.New(fault.Invalid, "Software config with id %s can not be deleted as it is referenced.", id)
		}
		software.DeleteConfig(config.Owner, id)
		return nil
	})
}

// censor takes out of texts the secrets of the stacks that they come from, if its principal only reads.
type censor struct {
	records
	who       auth.Principal
	redactors map[string]func(string) string
}

func (s *Software) censorFor(who auth.Principal) censor {
	return censor{s.records, who, map[string]func(string) string{}}
}

func (c censor) redact(ctx context.Context, stack string, texts ...*string) {
	if stack == "" || c.who.May(auth.Author) {
		return
	}
	if c.redactors[stack] == nil {
		c.redactors[stack] = func(string) string { return value.Redacted } // as its secrets are not known
		if d, err := c.open(ctx, c.who, stack); err == nil {
			c.redactors[stack] = d.Redactor().Text
		}
	}
	for _, text := range texts {
		*text = c.redactors[stack](*text)
	}
}
