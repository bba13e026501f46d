package manager

import (
	"context"
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/wagon"
)

// catalog is the uploaded plugins of a tenant, as one parsing of a blueprint sees them.
type catalog struct {
	who     auth.Principal
	plugins []*store.Plugin
	// pins are lists of ids. The first list that has a version of a package pins that package.
	pins [][]string
}

func readCatalog(v *store.View, who auth.Principal) (catalog, error) {
	all, err := v.Plugins().List(who.Tenant)
	return catalog{who: who, plugins: all}, err
}

func (c catalog) pinning(pins ...[]string) catalog {
	c.pins = pins
	return c
}

// versionsOf has a private plugin too if it is pinned, as whoever chose it for the blueprint saw it.
func (c catalog) versionsOf(pkg string) (versions []*store.Plugin, pinned []string) {
	versions = slices.DeleteFunc(slices.Clone(c.plugins), func(p *store.Plugin) bool { return !p.Is(pkg) })
	for _, ids := range slices.Backward(c.pins) {
		if slices.ContainsFunc(versions, func(p *store.Plugin) bool { return slices.Contains(ids, p.ID) }) {
			pinned = ids
		}
	}
	return slices.DeleteFunc(versions, func(p *store.Plugin) bool {
		return !c.who.Sees(p.Visibility, p.CreatedBy) && !slices.Contains(pinned, p.ID)
	}), pinned
}

// edition is the same for catalogs that answer alike.
func (c catalog) edition() (edition string) {
	for _, p := range c.plugins {
		edition += fmt.Sprintln(p.ID, c.who.Sees(p.Visibility, p.CreatedBy),
			slices.IndexFunc(c.pins, func(ids []string) bool { return slices.Contains(ids, p.ID) }))
	}
	return edition
}

func (c catalog) forCompiler(s *store.Store) plan.Catalog {
	return func(_ context.Context, pkg string) ([]plan.UploadedPlugin, error) {
		versions, pinned := c.versionsOf(pkg)
		return mapSlice(versions, func(p *store.Plugin) plan.UploadedPlugin {
			return plan.UploadedPlugin{
				ID: p.ID, Version: p.Version, Distribution: p.BuiltOn.Distribution, Pinned: slices.Contains(pinned, p.ID),
				Types: func(ctx context.Context, language string) (name, text string, err error) {
					return readTypeFile(ctx, s, p, language)
				},
			}
		}), nil
	}
}

func readTypeFile(ctx context.Context, s *store.Store, p *store.Plugin, language string) (name, text string, _ error) {
	texts, err := store.Read(ctx, s, func(v *store.View) (map[string]string, error) { return v.Plugins().TypeFiles(p) })
	name = wagon.TypeFileFor(p.TypeFiles, language)
	return name, texts[name], err
}

// named returns the plugins that have some ids, and are still there.
func (c catalog) named(ids []string) []*store.Plugin {
	return slices.DeleteFunc(slices.Clone(c.plugins), func(p *store.Plugin) bool { return !slices.Contains(ids, p.ID) })
}

// pinOrder lays a deployment's pins over a blueprint's own, or under them.
type pinOrder struct{ over, under []string }

// catalogFor is the one for an upload. That keeps the versions of the deployment that it is meant for, if any.
func (s *compiler) catalogFor(ctx context.Context, who auth.Principal, deployment string) (catalog, error) {
	return store.Read(ctx, s.store, func(v *store.View) (catalog, error) {
		c, err := readCatalog(v, who)
		if err != nil || deployment == "" {
			return c, err
		}
		d, err := optional(readDeployment(v, who, deployment))
		if d != nil {
			c = c.pinning(d.Plugins)
		}
		return c, err
	})
}
