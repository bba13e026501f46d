package store

import (
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// CloudSecret holds a tenant's credentials for OpenStack, which no plan names.
const CloudSecret = "openstack_config"

const (
	// secretField is the indexed field that has a deployment's Named and Used.
	secretField = "secret"
	// anySecret stands among Named for a key that is known only at run time.
	anySecret = "*"
)

// SecretKeys visits what each get_secret in expressions takes for its key: a text, or a call.
func SecretKeys(expressions any, visit func(key any)) {
	value.Walk(expressions, func(call *value.Call) {
		if path, isPath := call.Args.([]any); call.Name == "get_secret" && !isPath {
			visit(call.Args)
		} else if call.Name == "get_secret" && len(path) > 0 {
			visit(path[0])
		}
	})
}

// NodeExpressions returns those of a node that are not in its relationships.
func NodeExpressions(node *plan.Node) []any {
	return appendInputs([]any{node.Properties}, node.Operations)
}

// RelationshipExpressions returns those of one relationship.
func RelationshipExpressions(r plan.Relationship) []any {
	return appendInputs(appendInputs([]any{r.Properties}, r.SourceOperations), r.TargetOperations)
}

// PublishedExpressions returns those of a plan's outputs and capabilities.
func PublishedExpressions(p *plan.Plan) (expressions []any) {
	for _, section := range []map[string]plan.Output{p.Outputs, p.Capabilities} {
		for _, output := range section {
			expressions = append(expressions, output.Value.V)
		}
	}
	return expressions
}

func appendInputs(expressions []any, operations plan.Operations) []any {
	for _, operation := range operations {
		expressions = append(expressions, operation.Inputs)
	}
	return expressions
}

// name adds a plan's secrets to Named. Those of earlier plans stay, as what they made may be yet to be deleted.
func (d *Deployment) name(p *plan.Plan) {
	named := slices.Concat(d.Named, p.Secrets)
	note := func(key any) {
		if _, isText := key.(string); !isText {
			named = append(named, anySecret)
		}
	}
	SecretKeys(PublishedExpressions(p), note)
	for _, node := range p.Nodes {
		SecretKeys(NodeExpressions(node), note)
		for _, relationship := range node.Relationships {
			SecretKeys(RelationshipExpressions(relationship), note)
		}
	}
	slices.Sort(named)
	d.Named = slices.Compact(named)
}

// MayRead returns the deployments that may need a secret, in each tenant that has it.
func (v *View) MayRead(s *Secret) ([]*Deployment, error) {
	q := Query{
		Scopes: []Scope{{Tenant: s.Tenant}}, Where: []Filter{{secretField, []string{s.Key, anySecret}}}, Size: All,
	}
	if s.Visibility == Global {
		tenants, err := v.Tenants()
		if err != nil {
			return nil, err
		}
		q.Scopes = nil
		for _, t := range tenants {
			q.Scopes = append(q.Scopes, Scope{Tenant: t.Name})
		}
	}
	found, _, err := v.FindDeployments(q)
	return slices.CompactFunc(found, func(a, b *Deployment) bool { return a.UID == b.UID && a.ID == b.ID }), err
}
