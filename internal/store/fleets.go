package store

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/filter"
)

// Site is a place at which deployments are.
type Site struct {
	Named
	// Location is "" or a latitude and a longitude.
	Location string `json:"location,omitempty"`
}

// StoredFilter is a set of rules with a name.
type StoredFilter struct {
	Named
	Rules []filter.Rule `json:"rules"`
}

// DeploymentGroup is a set of deployments. Each member names it among its Groups. It is never Global.
type DeploymentGroup struct {
	Named
	Description string `json:"description,omitempty"`
	// Labels are given to each member.
	Labels map[string][]string `json:"labels,omitempty"`
	// Blueprint and the inputs are those of the members that are made for it, and Made counts these.
	Blueprint  string            `json:"blueprint,omitempty"`
	Inputs     value.Map         `json:"inputs,omitempty"`
	TextInputs map[string]string `json:"text_inputs,omitempty"`
	// HiddenInputs are those that any blueprint of the group has declared hidden.
	HiddenInputs []string `json:"hidden_inputs,omitempty"`
	Made         int      `json:"made,omitempty"`
}

// The tables of those records.
var (
	Sites             = NamedTable[*Site]{table[*Site]{"sites", "site"}}
	BlueprintFilters  = NamedTable[*StoredFilter]{table[*StoredFilter]{"blueprint-filters", "filter"}}
	DeploymentFilters = NamedTable[*StoredFilter]{table[*StoredFilter]{"deployment-filters", "filter"}}
	DeploymentGroups  = NamedTable[*DeploymentGroup]{table[*DeploymentGroup]{"deployment-groups", "deployment group"}}
)

// IDs is Find that reads only the index.
func (in DeploymentView) IDs(q Query) ([]string, error) {
	private, err := in.v.index().withheld(deployments.name, q.Scopes)
	if err != nil {
		return nil, err
	}
	return deployments.ids(in.v, q, private)
}

// MembersSeenBy returns the ids of those in a group that a deployment may use, sorted.
func (in DeploymentView) MembersSeenBy(d *Deployment, group string) (ids []string, _ error) {
	g, err := DeploymentGroups.Get(in.v, d.Tenant, group)
	if err != nil {
		return nil, err
	}
	if sees, err := in.Sees(d, g.Visibility, g.CreatedBy); !sees {
		return nil, cmp.Or(err, fmt.Errorf("%s %q %w", DeploymentGroups.Noun(), group, ErrNotFound))
	}
	members, _, err := in.Find(Where(d.Tenant, GroupField, group))
	for i := 0; i < len(members) && err == nil; i++ {
		var sees bool
		if sees, err = in.Sees(d, members[i].Visibility, members[i].CreatedBy); sees {
			ids = append(ids, members[i].ID)
		}
	}
	slices.Sort(ids)
	return ids, err
}

// IDs is Find that reads only the index.
func (in ExecutionView) IDs(q Query) ([]string, error) {
	private, err := in.v.index().ofPrivate(executions.name, q.Scopes)
	if err != nil {
		return nil, err
	}
	return executions.ids(in.v, q, private)
}
