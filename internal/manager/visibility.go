package manager

import (
	"slices"

	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
)

// checkChangeable keeps what other tenants rely on to the administrators.
func checkChangeable(who auth.Principal, noun, id, tenant string, visibility store.Visibility) error {
	if tenant != who.Tenant || visibility == store.Global && !who.Admin {
		return fault.New(fault.Forbidden, "%s %q is global: only an administrator may change it, in tenant %q",
			noun, id, tenant)
	}
	return nil
}

// widen returns the visibility that is wanted of a record. Present is "" for a
// new one. None may narrow, as others may have come to rely on it.
func widen(who auth.Principal, present, wanted store.Visibility) (store.Visibility, error) {
	order := []store.Visibility{store.Private, store.Shared, store.Global}
	switch {
	case wanted == "" || wanted == present:
		return present, nil
	case !slices.Contains(order, wanted):
		return "", fault.New(fault.Invalid, "there is no visibility %q: use private, tenant or global", wanted)
	case slices.Index(order, wanted) < slices.Index(order, present):
		return "", fault.New(fault.WrongState, "the visibility is %s, and cannot be narrowed to %s", present, wanted)
	case wanted == store.Global && !who.Admin:
		return "", fault.New(fault.Forbidden, "only an administrator may make something global")
	}
	return wanted, nil
}

func deploymentVisibility(who auth.Principal, present, wanted store.Visibility) (store.Visibility, error) {
	if wanted == store.Global {
		return "", fault.New(fault.Invalid, "global deployments are not supported: use private or tenant. "+
			"To share a value with other tenants, store it as a global secret")
	}
	return widen(who, present, wanted)
}

// checkUnique refuses to make a record global while another tenant has its id.
func checkUnique[T any](v *store.View, noun, home, id string, read func(tenant string) (*T, error)) error {
	tenants, err := v.Tenants().List()
	for _, t := range tenants {
		if t.Name == home {
			continue
		}
		if rival, err := optional(read(t.Name)); err != nil {
			return err
		} else if rival != nil {
			return fault.New(fault.Conflict, "%s %q cannot be global: tenant %q has one of that name", noun, id, t.Name)
		}
	}
	return err
}

func checkBlueprintUnique(v *store.View, b *store.Blueprint) error {
	if b.Visibility != store.Global {
		return nil
	}
	return checkUnique(v, "blueprint", b.Tenant, b.ID, func(tenant string) (*store.Blueprint, error) {
		return v.Blueprints().Get(store.BlueprintKey{Tenant: tenant, ID: b.ID})
	})
}
