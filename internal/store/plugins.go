package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/pep440"
	"github.com/cfy-go/cfy-go/internal/wagon"
)

// Plugin describes an uploaded wagon. Only Visibility and AllowConfined ever change.
type Plugin struct {
	Tenant string `json:"tenant"`
	// ID is unique among all tenants.
	ID string `json:"id"`
	wagon.Metadata
	// SHA256 is the wagon's, in hexadecimal.
	SHA256 string `json:"sha256"`
	Title  string `json:"title,omitempty"`
	// TypeFiles names its plugin.yaml files.
	TypeFiles []string `json:"type_files"`
	// Functions are those that the files map.
	Functions []string `json:"functions,omitempty"`
	// AllowConfined is an administrator's word that confined tenants may run those on the manager.
	AllowConfined bool       `json:"allow_confined,omitempty"`
	CreatedAt     time.Time  `json:"created_at"`
	CreatedBy     string     `json:"created_by"`
	Visibility    Visibility `json:"visibility,omitempty"`
}

func (p *Plugin) key() string { return join(p.Tenant, p.ID) }

// Is tells whether the plugin is a version of a package, however that is spelled.
func (p *Plugin) Is(pkg string) bool { return pep440.Normalize(p.Package) == pep440.Normalize(pkg) }

// Release returns the version, which was checked at the upload.
func (p *Plugin) Release() pep440.Version {
	version, _ := pep440.Parse(p.Version)
	return version
}

var (
	uploadedPlugins = table[*Plugin]{"plugins", "plugin"}
	pluginTypes     = table[map[string]string]{"plugin-types", "plugin"}
	wagons          = table[storedWagon]{"wagons", "plugin"}
)

// storedWagon is an Archive with its Inline.
type storedWagon struct {
	Archive
	Small []byte `json:"small,omitempty"`
}

// PluginView reads uploaded plugins.
type PluginView struct{ v *View }

// PluginTx also writes them.
type PluginTx struct {
	PluginView
	tx *Tx
}

// Plugins returns the view of uploaded plugins.
func (v *View) Plugins() PluginView { return PluginView{v} }

// Plugins returns the transaction's part for uploaded plugins.
func (tx *Tx) Plugins() PluginTx { return PluginTx{PluginView{&tx.View}, tx} }

// Get returns a tenant's plugin, or else the global one of that id.
func (in PluginView) Get(tenant, id string) (*Plugin, error) {
	return visible(in.v, uploadedPlugins.name, uploadedPlugins, tenant, id)
}

// All returns the plugins of all tenants, in the order of their upload.
func (in PluginView) All() ([]*Plugin, error) {
	all, err := uploadedPlugins.list(in.v, "")
	slices.SortStableFunc(all, func(a, b *Plugin) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return all, err
}

// List returns a tenant's plugins and others' global ones, in the order of their upload.
func (in PluginView) List(tenant string) ([]*Plugin, error) {
	all, err := in.All()
	return slices.DeleteFunc(all, func(p *Plugin) bool { return p.Tenant != tenant && p.Visibility != Global }), err
}

// TypeFiles returns the texts of a plugin's YAML files, by name.
func (in PluginView) TypeFiles(p *Plugin) (map[string]string, error) {
	return pluginTypes.get(in.v, p.key())
}

// Wagon returns a plugin's, for OpenArchive.
func (in PluginView) Wagon(p *Plugin) (Archive, error) {
	stored, err := wagons.get(in.v, p.key())
	stored.Inline = stored.Small
	return stored.Archive, err
}

// Serving returns the plugin that runs what a tenant's plan declares, or an error that wraps ErrNotFound.
//
// That is the one which was chosen when the plan was compiled. If there was none then, it is the first to have
// been uploaded since that fits, so that in either case no later upload changes what a deployment runs.
func (in PluginView) Serving(tenant string, declared plan.Plugin) (*Plugin, error) {
	if declared.Upload != "" {
		return in.Get(tenant, declared.Upload)
	}
	all, err := in.List(tenant)
	if err != nil {
		return nil, err
	}
	for _, p := range all {
		if p.Visibility != Private && NewestPlugin([]*Plugin{p}, declared.Package, declared.Version) != nil {
			return p, nil
		}
	}
	return nil, fmt.Errorf("plugin %s %w", strings.TrimSpace(declared.Package+" "+declared.Version), ErrNotFound)
}

// NewestPlugin chooses as Cloudify does: the highest version of a package that versions allows, or nil.
// Versions is a version, a range such as ">=2,<3", or "" for any.
func NewestPlugin(among []*Plugin, pkg, versions string) *Plugin {
	allowed, err := pep440.ParseRange(versions)
	if err != nil {
		return nil
	}
	var named []*Plugin
	var releases []pep440.Version
	for _, p := range among {
		if p.Is(pkg) {
			named, releases = append(named, p), append(releases, p.Release())
		}
	}
	if i := allowed.Newest(releases); i >= 0 {
		return named[i]
	}
	return nil
}

// Put stores a new plugin with its wagon, which has been staged, and the texts of its YAML files.
func (in PluginTx) Put(p *Plugin, content Archive, typeFiles map[string]string) {
	in.Change(p)
	if content.Chunks != "" {
		in.tx.fail(in.tx.Blueprints().checkStaged(content))
		staged.delete(in.tx, content.Chunks)
	}
	wagons.put(in.tx, p.key(), storedWagon{content, content.Inline})
	pluginTypes.put(in.tx, p.key(), typeFiles)
}

// Change stores p and leaves its files as they are.
func (in PluginTx) Change(p *Plugin) {
	uploadedPlugins.put(in.tx, p.key(), p)
	in.tx.publish(uploadedPlugins.name, p.Tenant, p.ID, p.Visibility)
}

// Delete removes a plugin with its files.
func (in PluginTx) Delete(p *Plugin) {
	if content, err := in.Wagon(p); content.Chunks != "" {
		chunks.deleteAll(in.tx, under(content.Chunks))
	} else if !errors.Is(err, ErrNotFound) {
		in.tx.fail(err)
	}
	wagons.delete(in.tx, p.key())
	pluginTypes.delete(in.tx, p.key())
	uploadedPlugins.delete(in.tx, p.key())
	in.tx.publish(uploadedPlugins.name, p.Tenant, p.ID, Shared)
}

// Require fails if a plugin that was chosen for a tenant has been deleted since.
func (in PluginView) Require(tenant string, ids []string) (err error) {
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = in.Get(tenant, ids[i])
	}
	return err
}

// GoodPlugins returns those of the deployment's last good revision, to which a rollback would return.
func (d *Deployment) GoodPlugins() []string {
	if d.Unfinished {
		return d.PreviousPlugins
	}
	return d.Plugins
}

func pluginTerms(lists ...[]string) (terms []term) {
	ids := slices.Concat(lists...)
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		terms = append(terms, term{PluginField, id})
	}
	return terms
}
