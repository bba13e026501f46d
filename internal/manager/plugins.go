package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/plugins"
)

// Plugins keeps the wagons that administrators have uploaded.
type Plugins struct {
	records
	builtIn plugins.Set
	// scratch is as in Config.
	scratch string
	logger  *slog.Logger
}

// Plugin is an uploaded version of a package.
type Plugin struct {
	ID, Title string
	wagon.Metadata
	SHA256    string
	TypeFiles []string
	// AllowConfined tells that confined tenants may run it on the manager.
	AllowConfined bool
	Origin
}

// PluginChange leaves as it is whatever is zero in it.
type PluginChange struct {
	// Visibility can only widen.
	Visibility    store.Visibility
	AllowConfined *bool
	// Owner is a user's name.
	Owner string
}

func showPlugin(p *store.Plugin) Plugin {
	return Plugin{
		ID: p.ID, Title: cmp.Or(p.Title, p.Package), Metadata: p.Metadata, SHA256: p.SHA256, TypeFiles: p.TypeFiles,
		AllowConfined: p.AllowConfined, Origin: originOf(p.Tenant, p.Visibility, p.CreatedAt, p.CreatedBy),
	}
}

func readPlugin(v *store.View, who auth.Principal, id string) (*store.Plugin, error) {
	p, err := v.Plugins().Get(who.Tenant, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && !who.Sees(p.Visibility, p.CreatedBy) {
		return nil, fmt.Errorf("%w: name it by the id that \"cfy-go plugins list\" shows", absent("plugin", id))
	}
	return p, err
}

func (s *Plugins) record(ctx context.Context, who auth.Principal, id string) (*store.Plugin, error) {
	return store.Read(ctx, s.store, func(v *store.View) (*store.Plugin, error) { return readPlugin(v, who, id) })
}

// Get returns one plugin.
func (s *Plugins) Get(ctx context.Context, who auth.Principal, id string) (Plugin, error) {
	p, err := s.record(ctx, who, id)
	if err != nil {
		return Plugin{}, err
	}
	return showPlugin(p), nil
}

// List returns what any of the principals may see, in the order of upload.
func (s *Plugins) List(ctx context.Context, among []auth.Principal) ([]Plugin, error) {
	all, err := store.Read(ctx, s.store, func(v *store.View) ([]*store.Plugin, error) { return v.Plugins().All() })
	return mapSlice(slices.DeleteFunc(all, func(p *store.Plugin) bool {
		return !slices.ContainsFunc(among, func(who auth.Principal) bool {
			return p.Visibility == store.Global || p.Tenant == who.Tenant && who.Sees(p.Visibility, p.CreatedBy)
		})
	}), showPlugin), err
}

// Wagon returns a plugin's, as it was uploaded, and its file name.
func (s *Plugins) Wagon(ctx context.Context, who auth.Principal, id string) (string, *io.SectionReader, error) {
	p, err := s.record(ctx, who, id)
	if err != nil {
		return "", nil, err
	}
	stored, err := store.Read(ctx, s.store, func(v *store.View) (store.Archive, error) { return v.Plugins().Wagon(p) })
	return p.FileName(), s.store.OpenArchive(stored), err
}

// TypeFile returns a plugin's plugin.yaml for a version of the language, such as "1_4", or with "" for the latest.
func (s *Plugins) TypeFile(ctx context.Context, who auth.Principal, id, language string) (name, text string, _ error) {
	p, err := s.record(ctx, who, id)
	if err != nil {
		return "", "", err
	}
	return readTypeFile(ctx, s.store, p, language)
}

// Bundle returns a plugin in the form that Upload takes. The caller closes it.
func (s *Plugins) Bundle(ctx context.Context, who auth.Principal, id string) (*archive.Spool, error) {
	name, content, err := s.Wagon(ctx, who, id)
	if err != nil {
		return nil, err
	}
	texts, err := store.Read(ctx, s.store, func(v *store.View) (map[string]string, error) {
		p, err := readPlugin(v, who, id)
		if err != nil {
			return nil, err
		}
		return v.Plugins().TypeFiles(p)
	})
	if err != nil {
		return nil, err
	}
	files := archive.Tree{}
	files.Add(name, content)
	for name, text := range texts {
		files.Add(name, archive.Bytes([]byte(text)))
	}
	return files.Zipped("", s.scratch)
}

func changeablePlugin(v *store.View, who auth.Principal, id string) (*store.Plugin, error) {
	if err := who.Require(auth.Administer); err != nil {
		return nil, err
	}
	p, err := readPlugin(v, who, id)
	if err != nil {
		return nil, err
	}
	return p, checkChangeable(who, "plugin", id, p.Tenant, p.Visibility)
}

// Change sets who sees or owns a plugin, or whether confined tenants may run it on the manager.
func (s *Plugins) Change(
	ctx context.Context, who auth.Principal, id string, c PluginChange,
) (changed Plugin, err error) {
	err = s.store.Update(ctx, func(tx *store.Tx) error {
		p, err := changeablePlugin(&tx.View, who, id)
		if err != nil {
			return err
		}
		if p.Visibility, err = widen(who, cmp.Or(p.Visibility, store.Shared), c.Visibility); err != nil {
			return err
		}
		if p.CreatedBy, err = ownerAfter(&tx.View, who, p.CreatedBy, c.Owner); err != nil {
			return err
		}
		if c.AllowConfined != nil {
			p.AllowConfined = *c.AllowConfined
		}
		tx.Plugins().Change(p)
		changed = showPlugin(p)
		return checkPluginUnique(&tx.View, p)
	})
	return changed, err
}

// checkPluginUnique lets no tenant see two uploads of one version.
func checkPluginUnique(v *store.View, p *store.Plugin) error {
	all, err := v.Plugins().All()
	for _, rival := range all {
		together := rival.Tenant == p.Tenant || rival.Visibility == store.Global || p.Visibility == store.Global
		if together && rival.ID != p.ID && rival.Is(p.Package) && rival.Release().Compare(p.Release()) == 0 {
			return fault.New(fault.Conflict, "%s %s exists already, as plugin %s of tenant %q",
				rival.Package, rival.Version, rival.ID, rival.Tenant)
		}
	}
	return err
}
