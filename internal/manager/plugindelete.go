package manager

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// Delete removes a plugin that no blueprint or deployment uses.
func (s *Plugins) Delete(ctx context.Context, who auth.Principal, id string) error {
	// This reads many plans, which the store's one writer must not wait for.
	unpinned, err := store.Read(ctx, s.store, func(v *store.View) ([]string, error) {
		p, err := changeablePlugin(v, who, id)
		if err != nil {
			return nil, err
		}
		return s.unpinnedUsers(v, p)
	})
	if err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		p, err := changeablePlugin(&tx.View, who, id)
		if err != nil {
			return err
		}
		users, err := pinnedUsers(&tx.View, p)
		if err != nil {
			return err
		}
		if users = slices.Concat(users, unpinned); len(users) > 0 {
			slices.Sort(users)
			return fault.New(fault.PluginUsed,
				"%s %s is used by %s: delete those, or move them to a newer version with \"cfy-go plugins update\"",
				p.Package, p.Version, abridge(slices.Compact(users)))
		}
		tx.Plugins().Delete(p)
		return nil
	})
}

func nameUser(p *store.Plugin, noun, tenant, id string) string {
	if tenant != p.Tenant {
		id = tenant + "/" + id
	}
	return noun + " " + id
}

func pinnedUsers(v *store.View, p *store.Plugin) (users []string, err error) {
	tenants, err := v.Tenants().List()
	for _, t := range tenants {
		blueprints, _, badBlueprints := v.Blueprints().Find(store.Where(t.Name, store.PluginField, p.ID))
		deployments, _, badDeployments := v.Deployments().Find(store.Where(t.Name, store.PluginField, p.ID))
		err = cmp.Or(err, badBlueprints, badDeployments)
		for _, b := range blueprints {
			users = append(users, nameUser(p, "blueprint", b.Tenant, b.ID))
		}
		for _, d := range deployments {
			users = append(users, nameUser(p, "deployment", d.Tenant, d.ID))
		}
	}
	return users, err
}

// unpinnedUsers names the deployments that were made before a plugin came, and have a function from it.
func (s *Plugins) unpinnedUsers(v *store.View, p *store.Plugin) (users []string, err error) {
	keys, err := v.Deployments().Keys()
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if key.Tenant != p.Tenant && p.Visibility != store.Global {
			continue
		}
		deployed, err := v.Deployments().Plan(key)
		if err != nil {
			return nil, err
		}
		for name, declared := range deployed.Plugins {
			if declared.Upload != "" || !p.Is(declared.Package) || !s.lacksFunction(deployed, name) {
				continue
			}
			if serving, err := optional(v.Plugins().Serving(key.Tenant, declared)); err != nil {
				return nil, err
			} else if serving != nil && serving.ID == p.ID {
				users = append(users, nameUser(p, "deployment", key.Tenant, key.ID))
			}
		}
	}
	return users, nil
}

// lacksFunction tells whether a plan takes a function from one of its plugins that is not built in.
func (s *Plugins) lacksFunction(p *plan.Plan, plugin string) bool {
	var mapped []plan.Operations
	for _, node := range p.Nodes {
		mapped = append(mapped, node.Operations)
		for _, link := range node.Relationships {
			mapped = append(mapped, link.SourceOperations, link.TargetOperations)
		}
	}
	for _, operations := range mapped {
		for _, op := range operations {
			has := func(builtIn plugins.Plugin) bool { return builtIn.Operations[op.Function] != nil }
			if op.Plugin == plugin && !slices.ContainsFunc(s.builtIn, has) {
				return true
			}
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(p.Workflows)),
		func(w plan.Workflow) bool { return w.Plugin == plugin })
}
