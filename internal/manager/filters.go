package manager

import (
	"cmp"
	"context"
	"time"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/filter"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Filters keeps sets of rules under names, either for blueprints or for deployments.
type Filters struct {
	records
	stored named[*store.StoredFilter]
	// example has the attributes that rules may name.
	example filter.Subject
}

var deploymentFilters = named[*store.StoredFilter]{store.DeploymentFilters}

func newDeploymentFilters(visible records) *Filters {
	return &Filters{visible, deploymentFilters, deploymentSubject(&store.Deployment{})}
}

func newBlueprintFilters(visible records) *Filters {
	return &Filters{visible, named[*store.StoredFilter]{store.BlueprintFilters}, blueprintSubject(&store.Blueprint{})}
}

// Filter is a set of rules with a name.
type Filter struct {
	ID        string
	Rules     []filter.Rule
	UpdatedAt time.Time
	Origin
}

// FilterChange leaves as it is whatever is zero in it.
type FilterChange struct {
	Rules      []filter.Rule
	Visibility store.Visibility
}

func showFilter(f *store.StoredFilter) Filter {
	return Filter{f.ID, f.Rules, f.UpdatedAt, namedOrigin(f.Named)}
}

// Create stores a filter.
func (s *Filters) Create(ctx context.Context, who auth.Principal, id string, c FilterChange) (Filter, error) {
	return s.change(ctx, who, c, func(v *store.View) (*store.StoredFilter, error) {
		head, err := s.stored.newHead(v, who, id)
		return &store.StoredFilter{Named: head}, err
	})
}

// Change changes a filter. The groups that it has filled keep their members.
func (s *Filters) Change(ctx context.Context, who auth.Principal, id string, c FilterChange) (Filter, error) {
	return s.change(ctx, who, c, func(v *store.View) (*store.StoredFilter, error) {
		return s.stored.changeable(v, who, id)
	})
}

func (s *Filters) change(
	ctx context.Context, who auth.Principal, c FilterChange, read func(*store.View) (*store.StoredFilter, error),
) (shown Filter, err error) {
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		f, err := read(&tx.View)
		if err != nil {
			return err
		}
		err = s.put(tx, who, f, c)
		shown = showFilter(f)
		return err
	})
	return shown, err
}

func (s *Filters) put(tx *store.Tx, who auth.Principal, f *store.StoredFilter, c FilterChange) error {
	if c.Rules != nil {
		f.Rules = c.Rules
	}
	if len(f.Rules) == 0 {
		return fault.New(fault.Invalid, "filter %q has no rule, and would keep everything: give at least one", f.ID)
	}
	return cmp.Or(checkRules(f.Rules, s.example), s.stored.put(tx, who, f, c.Visibility))
}

// Delete removes a filter.
func (s *Filters) Delete(ctx context.Context, who auth.Principal, id string) error {
	return s.store.Update(ctx, func(tx *store.Tx) error {
		f, err := s.stored.changeable(&tx.View, who, id)
		if err == nil {
			s.stored.table.Delete(tx, f)
		}
		return err
	})
}

// Get returns one filter.
func (s *Filters) Get(ctx context.Context, who auth.Principal, id string) (Filter, error) {
	f, err := store.Read(ctx, s.store, func(v *store.View) (*store.StoredFilter, error) {
		return s.stored.read(v, who, id)
	})
	if err != nil {
		return Filter{}, err
	}
	return showFilter(f), nil
}

// List lists the filters.
func (s *Filters) List(ctx context.Context, who auth.Principal) ([]Filter, error) {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.StoredFilter, error) {
		return s.stored.list(v, who)
	})
	return mapSlice(all, showFilter), err
}
