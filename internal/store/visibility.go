package store

import (
	"cmp"
	"errors"
	"slices"
)

// Visibility says who may see a record.
type Visibility string

// Private is for its creator and those who oversee the tenant, Shared for the
// tenant, and Global for all tenants. The zero value means Shared.
const (
	Private Visibility = "private"
	Shared  Visibility = "tenant"
	Global  Visibility = "global"
)

func (v Visibility) String() string { return string(cmp.Or(v, Shared)) }

// privateTo is the indexed field that has the creator of what is private.
const privateTo = "private_to"

// commonTerms are those of all that has an owner and labels.
func commonTerms(creator string, visibility Visibility, labels map[string][]string) []term {
	terms := []term{{"created_by", NameOf(creator)}, {"visibility", visibility.String()}}
	if visibility == Private {
		terms = append(terms, term{privateTo, creator})
	}
	for key, values := range labels {
		for _, value := range values {
			terms = append(terms, term{LabelField, key + ":" + value})
		}
	}
	return terms
}

// LabelField is the indexed field that has each label as KEY:VALUE. A filter on
// it takes one value.
const LabelField = "label"

// globals has the tenant of each global record, by its table and id. No other
// tenant has a record of that id.
var globals = table[string]{"globals", "global record"}

// home returns the key of a tenant's record, or if it has none, of the global one.
func (v *View) home(table, tenant, id string) (string, error) {
	if data, err := v.reader.Get(table, join(tenant, id)); data != nil || err != nil {
		return join(tenant, id), err
	}
	owner, err := globals.get(v, join(table, id))
	if errors.Is(err, ErrNotFound) {
		return join(tenant, id), nil
	}
	return join(owner, id), err
}

// visible reads from t what home finds in the table named first.
func visible[T any](v *View, first string, t table[T], tenant, id string) (record T, err error) {
	key, err := v.home(first, tenant, id)
	if err != nil {
		return record, err
	}
	return t.get(v, key)
}

// listVisible returns a tenant's records in order of id, and then others' global ones.
func listVisible[T any](v *View, t table[T], tenant string) ([]T, error) {
	all, err := t.list(v, under(tenant))
	var keys []string
	if err == nil {
		err = globals.scan(v, under(t.name), "", func(key, owner string) bool {
			if owner != tenant {
				keys = append(keys, join(owner, lastPart(key)))
			}
			return true
		})
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		var record T
		record, err = t.get(v, keys[i])
		all = append(all, record)
	}
	return all, err
}

// publish notes whether a tenant's record is global.
func (tx *Tx) publish(table, tenant, id string, visibility Visibility) {
	if visibility == Global {
		globals.put(tx, join(table, id), tenant)
	} else if owner, err := globals.get(&tx.View, join(table, id)); owner == tenant && err == nil {
		globals.delete(tx, join(table, id))
	} else if !errors.Is(err, ErrNotFound) {
		tx.fail(err)
	}
}

// Sees tells whether a deployment may use a record of its tenant. One that is
// not private has none of its creator's rights, as others can steer it.
func (in DeploymentView) Sees(d *Deployment, visibility Visibility, creator string) (bool, error) {
	if visibility != Private || d.Visibility == Private && d.CreatedBy == creator {
		return true, nil
	}
	return in.Oversees(d)
}

// SeesSecret also grants a secret that d has made, and one of its creator that its
// plan names. Only those who see a secret can make a plan that names it.
func (in DeploymentView) SeesSecret(d *Deployment, named []string, s *Secret) (bool, error) {
	if s.MadeBy != "" && s.MadeBy == d.UID || s.CreatedBy == d.CreatedBy && slices.Contains(named, s.Key) {
		return true, nil
	}
	return in.Sees(d, s.Visibility, s.CreatedBy)
}

// Oversees tells whether a deployment has the rights of a manager of its tenant.
// Only a private one can, as others could steer any other.
func (in DeploymentView) Oversees(d *Deployment) (bool, error) {
	if d.Visibility != Private {
		return false, nil
	}
	u, err := in.v.Users().Owner(d.CreatedBy)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil && u.Oversees(d.Tenant), err
}
