package manager

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	purgePause = time.Second
	// purgePatience is how long a purge goes on while nothing more disappears.
	purgePatience = 2 * time.Minute
)

// Orphans lists the cloud resources that carry this manager's mark and belong to no instance.
func (a *Access) Orphans(ctx context.Context) ([]client.Orphan, error) {
	found, err := a.findOrphans(ctx)
	return mapSlice(found, describeOrphan), err
}

func (a *Access) findOrphans(ctx context.Context) ([]plugins.Marked, error) {
	found, err := a.executor.Orphans(ctx)
	if _, fatal := errors.AsType[*plugins.FatalError](err); fatal {
		err = fault.New(fault.Invalid, "cannot look for orphans: %v", err)
	}
	return found, err
}

func describeOrphan(m plugins.Marked) client.Orphan {
	return client.Orphan{ID: m.ID, Kind: m.Kind, Name: m.Name, Place: m.Place, Mark: m.Mark, Data: m.Data, Uses: m.Uses}
}

// DeleteOrphans deletes those with the given ids, each once nothing holds it any
// more. It deletes none if one of the ids is not that of an orphan.
func (a *Access) DeleteOrphans(ctx context.Context, request client.OrphanDeletion) ([]client.Orphan, error) {
	doomed, err := a.findOrphans(ctx)
	if err != nil {
		return nil, err
	}
	doomed = slices.DeleteFunc(doomed, func(m plugins.Marked) bool { return !slices.Contains(request.IDs, m.ID) })
	for _, id := range request.IDs {
		if !slices.ContainsFunc(doomed, func(m plugins.Marked) bool { return m.ID == id }) {
			return nil, fault.New(fault.Invalid, "%q is not an orphan, so nothing was deleted", id)
		}
	}
	deleted := mapSlice(doomed, describeOrphan)
	for giveUp := time.Now().Add(purgePatience); ; {
		var obstacles []error
		doomed = slices.DeleteFunc(doomed, func(m plugins.Marked) bool {
			err := m.Delete(ctx)
			if obstacles = append(obstacles, err); err == nil {
				giveUp = time.Now().Add(purgePatience)
			}
			return err == nil
		})
		if len(doomed) == 0 {
			return deleted, nil
		}
		if time.Now().After(giveUp) || ctx.Err() != nil {
			return nil, fault.New(fault.Conflict, "%d of %d orphans are left:\n%v", len(doomed), len(deleted), errors.Join(obstacles...))
		}
		time.Sleep(purgePause)
	}
}
