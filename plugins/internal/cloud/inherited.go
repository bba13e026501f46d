package cloud

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// inheritance is a field in which an adopted resource differs from what we would
// have asked for. It keeps what it Has for as long as the same is Asked.
type inheritance struct {
	Asked string `json:"asked"`
	Has   string `json:"has"`
}

// inheritedBy covers a name, which the former owner may have chosen, an image, which only a rebuild changes, and a
// description where we would send nothing but our mark.
func (a Adopter) inheritedBy(slot Slot, resource, wish Object) map[string]inheritance {
	inherited := map[string]inheritance{}
	if text, isText := slot.Kind.mark.(inText); isText && wish[text.field] != nil &&
		Unmarked(wish.Text(text.field)) == "" && Unmarked(resource.Text(text.field)) != "" {
		inherited[text.field] = inheritance{wish.Text(text.field), a.stamped(slot, resource).Text(text.field)}
	}
	if _, asked := wish["name"]; asked && resource["name"] != nil && wish.Text("name") != resource.Text("name") {
		inherited["name"] = inheritance{wish.Text("name"), resource.Text("name")}
		if wish["description"] == wish["name"] && resource["description"] == resource["name"] { // as of AWS's volumes
			inherited["description"] = inherited["name"]
		}
	}
	if has := resource.Object("image").ID(); has != "" && wish["imageRef"] != nil && wish["imageRef"] != has {
		inherited["imageRef"] = inheritance{wish.Text("imageRef"), has}
	}
	return inherited
}

// inherit changes a request. What was inherited is never forgotten, so that a rollback brings it back.
func (c claim) inherit(body Object) Object {
	for name, kept := range c.Inherited {
		if body[name] != nil && body.Text(name) == kept.Asked {
			body[name] = kept.Has
		}
	}
	return body
}

// madeFrom returns the id of the Image or the Flavor that a name stood for when the
// resource was made. Since then it may have been deleted, or published anew.
func (a Adopter) madeFrom(ctx context.Context, kind *Kind, nameOrID string) (string, error) {
	booted := a.takeover.server.Object(kind.Name).ID()
	now, err := a.Describe(ctx, kind, nameOrID)
	switch {
	case IsGone(err) || errors.Is(err, errAmbiguous):
		return cmp.Or(booted, nameOrID), nil
	case err != nil || booted == "" || booted == now["id"]:
		return Object(now).ID(), err
	}
	former, err := a.Get(ctx, kind, booted)
	if IsGone(err) || err == nil && kind.NameOf(former) == nameOrID {
		return booted, nil
	}
	return Object(now).ID(), err
}

// These private properties list the ids of rules that a group had when it was adopted, as no mark tells whose they are.
const (
	// foreignRulesKey has those beside its own. They may be resources in their own right, and so are left alone.
	foreignRulesKey = "openstack.foreign_rules"
	// takenRulesKey has those of its own that still carry the mark of a former owner.
	takenRulesKey = "openstack.taken_rules"
)

// noteRules sorts those of an adopted group that are not wanted into Neutron's defaults and foreign ones.
func (a Adopter) noteRules(group Object, wanted []Object, defaultEgress bool) {
	if a.claims.get(Slot{Kind: SecurityGroup}).applied()["rules"] != nil {
		return
	}
	defaults := []any{}
	for _, rule := range neutronRules() {
		if !defaultEgress || hasRule(group.Objects("security_group_rules"), AsObject(rule)) {
			defaults = append(defaults, rule)
		}
	}
	a.Instance.Private[defaultRulesKey] = map[string]any{"id": group.ID(), "rules": defaults}
	private := Object(a.Instance.Private)
	for _, rule := range group.Objects("security_group_rules") {
		if !hasRule(wanted, rule) {
			private[foreignRulesKey] = append(private.List(foreignRulesKey), rule.ID())
		} else if SecurityGroupRule.Mark(rule) != "" {
			private[takenRulesKey] = append(private.List(takenRulesKey), rule.ID())
		}
	}
}

// ownRules has the foreign rules that are now wanted become the group's own.
func (u Updater) ownRules(group Object, wanted []Object) {
	foreign := Object(u.Instance.Private).List(foreignRulesKey)
	for _, rule := range group.Objects("security_group_rules") {
		if i := slices.Index(foreign, any(rule.ID())); i >= 0 && hasRule(wanted, rule) {
			foreign = slices.Delete(slices.Clone(foreign), i, i+1)
			u.Instance.Private[foreignRulesKey] = foreign
		}
	}
}

// controls tells whether a rule of the instance's group is to go if it is not wanted.
func (s subject) controls(rule Object) bool {
	listed := func(key string) bool { return slices.Contains(value.Strings(s.Instance.Private[key]), rule.ID()) }
	mark := SecurityGroupRule.Mark(rule)
	return mark == s.Instance.Mark || mark == "" && !listed(foreignRulesKey) || listed(takenRulesKey)
}

func hasRule(rules []Object, rule Object) bool {
	return slices.ContainsFunc(rules, func(other Object) bool { return showRule(other) == showRule(rule) })
}
