package store

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// CloudSecret holds a tenant's credentials for OpenStack, which no plan names.
const CloudSecret = "openstack_config"

const (
	// secretField is the indexed field that has a deployment's Named and Used.
	secretField = "secret"
	// anySecret stands among Named for a key that is known only at run time.
	anySecret = "*"
)

// SecretKeys visits the key of each secret that expressions read: a text, or a call.
func SecretKeys(expressions any, visit func(key any)) {
	for _, reference := range dsl.References(expressions) {
		if reference.Referent == plan.StoredSecret && len(reference.Path) > 0 {
			visit(reference.Path[0])
		}
	}
}

// name adds a plan's secrets to Named. Those of earlier plans stay, as what they made may be yet to be deleted.
func (d *Deployment) name(p *plan.Plan) {
	named := slices.Concat(d.Named, p.Secrets)
	note := func(key any) {
		if _, isText := key.(string); !isText {
			named = append(named, anySecret)
		}
	}
	SecretKeys(p.Expressions(), note)
	slices.Sort(named)
	d.Named = slices.Compact(named)
}

// MayRead returns the deployments that may need a secret, in each tenant that has it.
func (in DeploymentView) MayRead(s *Secret) ([]*Deployment, error) {
	q := Query{
		Scopes: []Scope{{Tenant: s.Tenant}}, Where: []Filter{{secretField, []string{s.Key, anySecret}}}, Size: All,
	}
	if s.Visibility == Global {
		tenants, err := in.v.Tenants().List()
		if err != nil {
			return nil, err
		}
		q.Scopes = nil
		for _, t := range tenants {
			q.Scopes = append(q.Scopes, Scope{Tenant: t.Name})
		}
	}
	found, _, err := in.Find(q)
	return slices.CompactFunc(found, func(a, b *Deployment) bool { return a.UID == b.UID && a.ID == b.ID }), err
}
