package manager

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// Groups keeps sets of deployments that are changed together. For each principal, a group has only the members
// that they may see.
type Groups struct {
	records
	deployments *Deployments
}

var groupRecords = named[*store.DeploymentGroup]{store.DeploymentGroups}

// Group is a set of deployments.
type Group struct {
	ID, Description string
	Labels          Labels
	// Blueprint and Inputs are those of the members that are made for it.
	Blueprint string
	Inputs    value.Map
	// Members is in order of creation, and Standings counts them by how they stand on the whole.
	Members   []string
	Standings map[string]int
	UpdatedAt time.Time
	Origin
}

// GroupChange leaves as it is whatever is zero in it.
type GroupChange struct {
	Description *string
	Visibility  store.Visibility
	// Labels that come or go do so on each member too.
	Labels    Labels
	Blueprint string
	Inputs    *dsl.Inputs
	// Replace has Add take the place of the present members.
	Replace     bool
	Add, Remove Selection
	// Make asks for new deployments, which join the group.
	Make []NewMember
}

func membersQuery(who auth.Principal, group string) store.Query {
	q := store.Where(who.Tenant, store.GroupField, group)
	q.Scopes[0] = who.Scope()
	return q
}

func showGroup(v *store.View, who auth.Principal, g *store.DeploymentGroup) (Group, error) {
	members, badMembers := v.Deployments().IDs(membersQuery(who, g.ID))
	tallies, badTallies := v.Deployments().Tally(membersQuery(who, g.ID), []string{"deployment_status"})
	shown := Group{
		ID: g.ID, Description: g.Description, Labels: g.Labels, Blueprint: g.Blueprint,
		Members: members, Standings: map[string]int{}, UpdatedAt: g.UpdatedAt, Origin: namedOrigin(g.Named),
	}
	for _, t := range tallies {
		shown.Standings[t.Value] = t.Count
	}
	inputs, badInputs := showGroupInputs(v, g)
	shown.Inputs = inputs
	return shown, cmp.Or(badMembers, badTallies, badInputs)
}

// Get returns one group.
func (s *Groups) Get(ctx context.Context, who auth.Principal, id string) (Group, error) {
	return store.Read(ctx, s.store, func(v *store.View) (Group, error) {
		g, err := groupRecords.read(v, who, id)
		if err != nil {
			return Group{}, err
		}
		return showGroup(v, who, g)
	})
}

// Check refuses a group that the principal does not see.
func (s *Groups) Check(ctx context.Context, who auth.Principal, id string) error {
	return s.store.View(ctx, func(v *store.View) error {
		_, err := groupRecords.read(v, who, id)
		return err
	})
}

// List lists the groups.
func (s *Groups) List(ctx context.Context, who auth.Principal) ([]Group, error) {
	return store.Read(ctx, s.store, func(v *store.View) ([]Group, error) {
		all, err := groupRecords.list(v, who)
		shown := make([]Group, len(all))
		for i := 0; i < len(all) && err == nil; i++ {
			shown[i], err = showGroup(v, who, all[i])
		}
		return shown, err
	})
}

// Put is Change that makes the group if it is not there.
func (s *Groups) Put(ctx context.Context, who auth.Principal, id string, c GroupChange) (Group, error) {
	return s.change(ctx, who, c, func(v *store.View) (*store.DeploymentGroup, error) { return groupOrNew(v, who, id) })
}

// Change changes a group and its members. All that it is asked is checked first, the new deployments too.
func (s *Groups) Change(ctx context.Context, who auth.Principal, id string, c GroupChange) (Group, error) {
	return s.change(ctx, who, c, func(v *store.View) (*store.DeploymentGroup, error) {
		return groupRecords.changeable(v, who, id)
	})
}

func groupOrNew(v *store.View, who auth.Principal, id string) (*store.DeploymentGroup, error) {
	g, err := groupRecords.changeable(v, who, id)
	if errors.Is(err, store.ErrNotFound) {
		g = &store.DeploymentGroup{}
		g.Named, err = groupRecords.newHead(v, who, id)
	}
	return g, err
}

func (s *Groups) change(
	ctx context.Context, who auth.Principal, c GroupChange, read func(*store.View) (*store.DeploymentGroup, error),
) (Group, error) {
	var draft *store.DeploymentGroup
	var moves memberMoves
	err := s.store.View(ctx, func(v *store.View) (err error) {
		if draft, err = read(v); err != nil {
			return err
		}
		if err := c.applyTo(v, who, draft); err != nil {
			return err
		}
		moves, err = c.moves(v, who)
		return err
	})
	if err != nil {
		return Group{}, err
	}
	made, err := s.draftMembers(ctx, who, draft, c.Make)
	if err != nil {
		return Group{}, err
	}
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		g, err := read(&tx.View)
		if err != nil {
			return err
		} else if g.Made != draft.Made && len(made) > 0 {
			return fault.New(fault.Conflict, "others have made deployments for group %q meanwhile: try again", g.ID)
		}
		before := g.Labels
		if err := c.applyTo(&tx.View, who, g); err != nil {
			return err
		}
		g.Made += len(made)
		return cmp.Or(moves.apply(tx, who, g, before), groupRecords.put(tx, who, g, ""))
	})
	if err == nil {
		err = s.makeMembers(ctx, who, made)
	}
	if err != nil {
		return Group{}, err
	}
	return s.Get(ctx, who, draft.ID)
}

func (c GroupChange) applyTo(v *store.View, who auth.Principal, g *store.DeploymentGroup) (err error) {
	if c.Visibility == store.Global {
		return fault.New(fault.Invalid, "a group cannot be global, as it acts in one tenant: use private or tenant")
	}
	if g.Visibility, err = widen(who, g.Visibility, c.Visibility); err != nil {
		return err
	}
	if c.Description != nil {
		g.Description = *c.Description
	}
	if c.Labels != nil {
		g.Labels = c.Labels
	}
	if c.Inputs != nil {
		if err := setGroupInputs(v, g, *c.Inputs); err != nil {
			return err
		}
	}
	if c.Blueprint != "" {
		b, err := readBlueprint(v, who, c.Blueprint)
		if err != nil {
			return err
		}
		g.Blueprint = b.ID
		for name, input := range b.Inputs {
			if input.Hidden && !slices.Contains(g.HiddenInputs, name) {
				g.HiddenInputs = append(g.HiddenInputs, name)
			}
		}
	}
	return Labels(g.Labels).check()
}
