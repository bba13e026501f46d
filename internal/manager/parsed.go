package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

// parsedKept bounds the memory that parsed blueprints take.
const parsedKept = 32

// parsedBlueprints holds those that were last used, so that making a deployment parses nothing.
type parsedBlueprints struct {
	mu sync.Mutex // guards recent
	// recent has the one that was used last at its end.
	recent []parsedBlueprint
}

type parsedBlueprint struct {
	edition string
	*dsl.Blueprint
}

func (c *parsedBlueprints) get(edition string) *dsl.Blueprint {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.recent, func(p parsedBlueprint) bool { return p.edition == edition })
	if i < 0 {
		return nil
	}
	found := c.recent[i]
	c.recent = append(slices.Delete(c.recent, i, i+1), found)
	return found.Blueprint
}

func (c *parsedBlueprints) put(edition string, parsed *dsl.Blueprint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent = slices.DeleteFunc(c.recent, func(p parsedBlueprint) bool { return p.edition == edition })
	c.recent = append(c.recent, parsedBlueprint{edition, parsed})
	if len(c.recent) > parsedKept {
		c.recent = slices.Delete(c.recent, 0, 1)
	}
}

// uploadOf tells one upload from all others, whichever manager took it.
func uploadOf(b *store.Blueprint) string {
	return fmt.Sprintln(b.Tenant, b.ID, b.CreatedAt.UnixNano(), fingerprint(b))
}

// editionOf names all that a blueprint is parsed from. It is "" if the caller lacks one that it imports.
func editionOf(v *store.View, b *store.Blueprint, uploaded catalog) (string, error) {
	edition := uploadOf(b) + uploaded.edition()
	for _, id := range b.Imported {
		imported, err := readBlueprint(v, uploaded.who, id)
		if errors.Is(err, store.ErrNotFound) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		edition += uploadOf(imported)
	}
	return edition, nil
}

// parseStored returns a stored blueprint as it is parsed from its files and downloads. A template's
// environments go into its parsing, so with any it is parsed again.
func (s *compiler) parseStored(
	ctx context.Context, who auth.Principal, id string, environments *store.Environments, pins pinOrder,
) (record *store.Blueprint, parsed *dsl.Blueprint, err error) {
	var edition string
	var uploaded catalog
	var files store.Archive
	var downloads map[string][]byte
	err = s.store.View(ctx, func(v *store.View) (err error) {
		if record, err = readBlueprint(v, who, id); err != nil {
			return err
		}
		uploaded, err = readCatalog(v, who)
		uploaded = uploaded.pinning(pins.over, record.Plugins, pins.under)
		if err == nil && environments == nil {
			edition, err = editionOf(v, record, uploaded)
		}
		parsed = s.parsed.get(edition)
		if parsed != nil || err != nil {
			return err
		}
		if files, err = v.Blueprints().Archive(record.BlueprintKey); err == nil {
			downloads, err = v.Blueprints().Downloads(record.BlueprintKey)
		}
		return err
	})
	if parsed != nil || err != nil {
		return record, parsed, err
	}
	source, err := s.openSource(record, files)
	if err != nil {
		return nil, nil, err
	}
	if parsed, err = s.parseWith(ctx, who, source, downloads, environments, uploaded); err != nil {
		return nil, nil, err
	}
	if edition != "" && !files.Heavy() && slices.Equal(parsed.Imported, record.Imported) {
		s.parsed.put(edition, parsed)
	}
	return record, parsed, nil
}
