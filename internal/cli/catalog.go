package cli

import (
	"context"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/pep440"
	"github.com/cfy-go/cfy-go/internal/wagon"
)

// catalogPatience is how long a command that can do without a manager waits for one.
const catalogPatience = 5 * time.Second

// catalog shows a command that compiles here the plugins of its manager, if it has one.
type catalog struct {
	*connection
	// asked tells that plugins holds the manager's answer, or that there was none.
	asked   bool
	plugins []client.Plugin
}

// versionsOf implements plan.Catalog.
func (c *catalog) versionsOf(ctx context.Context, pkg string) (versions []plan.UploadedPlugin, _ error) {
	if !c.asked && c.worthAsking(pkg) {
		c.asked = true
		if err := c.list(ctx); err != nil {
			c.warn("the uploaded plugins are left out: %v", err)
		}
	}
	for _, p := range c.plugins {
		if pep440.Normalize(p.Package) != pep440.Normalize(pkg) {
			continue
		}
		versions = append(versions, plan.UploadedPlugin{
			ID: p.ID, Version: p.Version, Distribution: p.Distribution,
			Types: func(ctx context.Context, language string) (string, string, error) {
				text, err := c.api.PluginYAML(ctx, p.ID, language)
				return wagon.TypeFileFor(p.TypeFiles, language), string(text), err
			},
		})
	}
	return versions, nil
}

// worthAsking keeps a blueprint that needs only built-in plugins from locking a store that was not named.
func (c *catalog) worthAsking(pkg string) bool {
	if remote, err := c.remote(); remote != nil || err != nil {
		return true
	}
	config, err := c.managerConfig(slog.LevelWarn)
	if err != nil {
		return false
	}
	if _, running := config.Dir.Daemon(); running {
		return true
	}
	builtIn := slices.ContainsFunc(c.Plugins.Types(), func(file plan.TypeFile) bool { return file.Package == pkg })
	_, err = config.Dir.StoreSize()
	return err == nil && (c.dataDir != "" || !builtIn)
}

func (c *catalog) list(ctx context.Context) error {
	if err := c.connect(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, catalogPatience)
	defer cancel()
	page, err := c.api.Plugins(ctx, url.Values{"_get_all_results": {"true"}})
	if client.NotFound.Is(err) { // a daemon of a release that takes no plugins
		return nil
	} else if err == nil {
		c.plugins = page.Items
	}
	return err
}
