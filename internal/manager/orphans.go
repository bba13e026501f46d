package manager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

const (
	purgePause = time.Second
	// purgePatience is how long a purge goes on while nothing more disappears.
	purgePatience = 2 * time.Minute
)

// Orphans finds the cloud resources that carry this manager's mark and belong to no instance, in any tenant.
type Orphans struct{ executor *workflow.Executor }

// Orphan is one of those, as in plugins.Marked.
type Orphan struct {
	ID, Kind, Name, Place, Mark string
	Data                        string
	Uses                        []string
}

func showOrphan(m plugins.Marked) Orphan {
	return Orphan{ID: m.ID, Kind: m.Kind, Name: m.Name, Place: m.Place, Mark: m.Mark, Data: m.Data, Uses: m.Uses}
}

// List asks each cloud that the manager knows. The warnings name the projects that it could not search.
func (s *Orphans) List(ctx context.Context, who auth.Principal) (_ []Orphan, warnings []string, _ error) {
	found, warnings, err := s.findOrphans(ctx, who)
	return mapSlice(found, showOrphan), warnings, err
}

func (s *Orphans) findOrphans(ctx context.Context, who auth.Principal) ([]plugins.Marked, []string, error) {
	if err := who.Require(auth.Administer); err != nil {
		return nil, nil, err
	}
	found, unsearched, err := s.executor.Orphans(ctx)
	if _, fatal := errors.AsType[*plugins.FatalError](err); fatal {
		err = fault.New(fault.Invalid, "cannot look for orphans: %v", err)
	}
	return found, warnOfUnsearched(unsearched), err
}

// warnOfUnsearched gives each reason once, as most projects of a large cloud may have no stack.
func warnOfUnsearched(unsearched []workflow.Unsearched) (warnings []string) {
	projects := map[string][]string{}
	for _, u := range unsearched {
		projects[u.Reason] = append(projects[u.Reason], u.Project)
	}
	for _, reason := range slices.Sorted(maps.Keys(projects)) {
		warnings = append(warnings,
			fmt.Sprintf("projects not searched (%s): %s", strings.Join(projects[reason], ", "), reason))
	}
	return warnings
}

// Delete deletes those with the given ids, each once nothing holds it any
// more. It deletes none if one of the ids is not that of an orphan.
func (s *Orphans) Delete(ctx context.Context, who auth.Principal, ids []string) ([]Orphan, error) {
	doomed, warnings, err := s.findOrphans(ctx, who)
	if err != nil {
		return nil, err
	}
	doomed = slices.DeleteFunc(doomed, func(m plugins.Marked) bool { return !slices.Contains(ids, m.ID) })
	for _, id := range ids {
		if !slices.ContainsFunc(doomed, func(m plugins.Marked) bool { return m.ID == id }) {
			refusal := fmt.Sprintf("%q is not an orphan, so nothing was deleted", id)
			return nil, fault.New(fault.Invalid, "%s", strings.Join(append([]string{refusal}, warnings...), "\n"))
		}
	}
	deleted := mapSlice(doomed, showOrphan)
	for giveUp := time.Now().Add(purgePatience); ; {
		var obstacles []error
		doomed = slices.DeleteFunc(doomed, func(m plugins.Marked) bool {
			err := m.Delete(ctx)
			obstacles = append(obstacles, err)
			if err == nil {
				giveUp = time.Now().Add(purgePatience)
			}
			return err == nil
		})
		if len(doomed) == 0 {
			return deleted, nil
		}
		if time.Now().After(giveUp) || ctx.Err() != nil {
			return nil, fault.New(fault.Conflict, "%d of %d orphans are left:\n%v",
				len(doomed), len(deleted), errors.Join(obstacles...))
		}
		time.Sleep(purgePause)
	}
}
