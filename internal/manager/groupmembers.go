package manager

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/filter"
	"github.com/cfy-go/cfy-go/internal/store"
)

// maxMembers bounds a group, as all its members are changed in one transaction.
const maxMembers = 100_000

// Selection is the deployments that any of its parts finds.
type Selection struct {
	IDs []string
	// Filter is a stored one.
	Filter string
	Rules  []filter.Rule
	Group  string
}

// find refuses a filter that matches nothing, which is more often a mistake than not.
func (s Selection) find(v *store.View, who auth.Principal) (map[string]bool, error) {
	found := map[string]bool{}
	for _, id := range s.IDs {
		if _, err := readDeployment(v, who, id); err != nil {
			return nil, err
		}
		found[id] = true
	}
	filters := [][]filter.Rule{s.Rules}
	if s.Filter != "" {
		stored, err := deploymentFilters.read(v, who, s.Filter)
		if err != nil {
			return nil, err
		}
		filters = append(filters, stored.Rules)
	}
	for _, rules := range filters {
		if err := addMatches(v, who, rules, found); err != nil {
			return nil, err
		}
	}
	if s.Group == "" {
		return found, nil
	}
	_, badGroup := groupRecords.read(v, who, s.Group)
	members, err := v.Deployments().IDs(membersQuery(who, s.Group))
	for _, id := range members {
		found[id] = true
	}
	return found, cmp.Or(badGroup, err)
}

func addMatches(v *store.View, who auth.Principal, rules []filter.Rule, found map[string]bool) error {
	if len(rules) == 0 {
		return nil
	}
	matches, _, err := findDeployments(v, store.Query{Scopes: []store.Scope{who.Scope()}, Size: store.All}, rules)
	if len(matches) == 0 && err == nil {
		return fault.New(fault.Invalid, "no deployment matches the filter: %s",
			strings.Join(mapSlice(rules, filter.Rule.String), " and "))
	}
	for _, d := range matches {
		found[d.ID] = true
	}
	return err
}

// memberMoves is who joins a group and who leaves it.
type memberMoves struct {
	add, remove map[string]bool
	replace     bool
	// made counts the new deployments that are yet to join.
	made int
}

func (c GroupChange) moves(v *store.View, who auth.Principal) (memberMoves, error) {
	add, badAdd := c.Add.find(v, who)
	remove, badRemove := c.Remove.find(v, who)
	return memberMoves{add, remove, c.Replace, len(c.Make)}, cmp.Or(badAdd, badRemove)
}

// apply also has those who stay follow the group's labels, which were others before.
func (m memberMoves) apply(tx *store.Tx, who auth.Principal, g *store.DeploymentGroup, before Labels) error {
	present, err := tx.Deployments().IDs(membersQuery(who, g.ID))
	if err != nil {
		return err
	}
	came, went := Labels(g.Labels).without(before), before.without(g.Labels)
	joining, size := maps.Clone(m.add), m.made
	maps.DeleteFunc(joining, func(id string, _ bool) bool { return m.remove[id] })
	for _, id := range present {
		delete(joining, id)
		if m.remove[id] || m.replace && !m.add[id] {
			err = changeMember(tx, who, id, func(d *store.Deployment) { leaveGroup(d, g.ID) })
		} else if size++; len(came)+len(went) > 0 {
			err = changeMember(tx, who, id, func(d *store.Deployment) {
				d.Labels = mergeLabels(Labels(d.Labels).without(went), came)
			})
		}
		if err != nil {
			return err
		}
	}
	if size += len(joining); size > maxMembers {
		return fault.New(fault.Invalid, "group %q would have %d deployments, and the most is %d", g.ID, size, maxMembers)
	}
	for _, id := range slices.Sorted(maps.Keys(joining)) {
		if err := changeMember(tx, who, id, func(d *store.Deployment) { joinGroup(d, g) }); err != nil {
			return err
		}
	}
	return nil
}

func changeMember(tx *store.Tx, who auth.Principal, id string, change func(*store.Deployment)) error {
	d, err := readDeployment(&tx.View, who, id)
	if err != nil {
		return err
	}
	had := d.Labels
	change(d)
	if d.Labels, err = relabel(had, d.Labels); err != nil {
		return fault.New(fault.Invalid, "deployment %q: %v", id, err)
	}
	tx.Deployments().Put(d)
	return nil
}

func joinGroup(d *store.Deployment, g *store.DeploymentGroup) {
	d.Groups = slices.Compact(slices.Sorted(slices.Values(append(d.Groups, g.ID))))
	d.Labels = mergeLabels(d.Labels, g.Labels)
}

// leaveGroup leaves the deployment the labels that the group gave it. The group's readers need it no more.
func leaveGroup(d *store.Deployment, group string) {
	for id := range d.Consumers {
		undepend(id, d, readsGroup+group)
	}
	d.Groups = slices.DeleteFunc(d.Groups, func(id string) bool { return id == group })
}

// without returns those of l that others lacks.
func (l Labels) without(others Labels) Labels {
	left := Labels{}
	for key, values := range l {
		for _, text := range values {
			if !slices.Contains(others[key], text) {
				left.Add(key, text)
			}
		}
	}
	return left
}

// joinNamedGroups has a new deployment join the groups that it names, and makes those that are not there.
func joinNamedGroups(tx *store.Tx, who auth.Principal, d *store.Deployment) error {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(d.Groups))) {
		g, err := groupOrNew(&tx.View, who, name)
		if err == nil && g.UpdatedAt.IsZero() {
			err = groupRecords.put(tx, who, g, "")
		}
		if err != nil {
			return err
		}
		joinGroup(d, g)
	}
	return Labels(d.Labels).check()
}
