package manager

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	maxTypeFiles = 16
	maxTitle     = 256
	// iconFile may come with a wagon, for Cloudify's console. It is not kept.
	iconFile = "icon.png"
)

// PluginUpload is an archive of one wagon and its plugin.yaml files, as Content or at URL.
type PluginUpload struct {
	Content       *io.SectionReader
	URL           string
	Title         string
	Visibility    store.Visibility
	AllowConfined bool
	// seed, unless "", gives the same wagon the same id at each upload, so that a preview can name it.
	seed string
}

// Upload checks a plugin, and that this manager can run it, and stores it.
func (s *Plugins) Upload(ctx context.Context, who auth.Principal, upload PluginUpload) (Plugin, error) {
	if err := who.Require(auth.Administer); err != nil {
		return Plugin{}, err
	}
	visibility, err := widen(who, "", upload.Visibility)
	if err != nil {
		return Plugin{}, err
	}
	if len(upload.Title) > maxTitle {
		return Plugin{}, fault.New(fault.Invalid, "a plugin's title may have %d bytes", maxTitle)
	}
	b := &bundle{unpacked: archive.Spool{Folder: s.scratch}, wagon: archive.Spool{Folder: s.scratch}}
	defer b.unpacked.Close()
	defer b.wagon.Close()
	err = b.read(ctx, upload)
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk {
		return Plugin{}, err
	} else if err != nil {
		return Plugin{}, fault.New(fault.InvalidPlugin, "%v", err)
	}
	functions, problems := b.checkTypes()
	if err := fault.Diagnosed(fault.InvalidPlugin, problems); err != nil {
		return Plugin{}, err
	}
	p := &store.Plugin{
		Tenant: who.Tenant, ID: uuid.NewString(), Metadata: b.metadata, SHA256: b.sum, Title: upload.Title,
		TypeFiles: slices.Sorted(maps.Keys(b.types)), Functions: functions, AllowConfined: upload.AllowConfined,
		CreatedAt: time.Now(), CreatedBy: who.User, Visibility: visibility,
	}
	if upload.seed != "" {
		p.ID = uuid.NewSHA1(uuid.Nil, []byte(upload.seed+b.sum)).String()
	}
	return showPlugin(p), s.put(ctx, p, b)
}

func (s *Plugins) put(ctx context.Context, p *store.Plugin, b *bundle) error {
	admit := func(v *store.View) error {
		if _, err := v.Tenants().Get(p.Tenant); err != nil { // it may have been deleted meanwhile
			return err
		}
		if _, err := v.Plugins().Get(p.Tenant, p.ID); err == nil { // an earlier upload had the same seed
			return fault.New(fault.Conflict, "%s %s exists already, as plugin %s", p.Package, p.Version, p.ID)
		}
		return checkPluginUnique(v, p)
	}
	if err := s.store.View(ctx, admit); err != nil {
		return err
	}
	staged, err := s.store.StageArchive(ctx, b.wagon.Content())
	defer func() {
		if err := s.store.DiscardArchive(context.WithoutCancel(ctx), staged); err != nil {
			s.logger.Warn("an upload's files are left until the next sweep", "error", err)
		}
	}()
	if err != nil {
		return err
	}
	return s.store.Update(ctx, func(tx *store.Tx) error {
		tx.Plugins().Put(p, staged, b.types)
		return admit(&tx.View)
	})
}

// bundle is an upload taken apart.
type bundle struct {
	unpacked, wagon archive.Spool
	metadata        wagon.Metadata
	sum             string
	// types has the text of each plugin.yaml by its name.
	types map[string]string
}

func (b *bundle) read(ctx context.Context, upload PluginUpload) error {
	if upload.URL != "" {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		if err := download.Save(ctx, plugins.Confinement{}, upload.URL, archive.MaxSize, &b.unpacked); err != nil {
			return err
		}
		upload.Content = b.unpacked.Content()
	}
	files, err := archive.ReadAs("upload", upload.Content, &b.unpacked)
	if err != nil {
		return err
	}
	name, err := b.sort(files)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if err := files.Copy(io.MultiWriter(&b.wagon, sum), name); err != nil {
		return err
	}
	w, err := wagon.Read(b.wagon.Content(), b.wagon.Folder)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer w.Close()
	b.metadata, b.sum = w.Metadata, hex.EncodeToString(sum.Sum(nil))
	if err := w.CheckPlatform(); err != nil {
		return err
	}
	_, err = w.Interpreter(ctx)
	return err
}

// sort reads the YAML files, and returns the name of the wagon.
func (b *bundle) sort(files archive.Tree) (string, error) {
	var others []string
	b.types = map[string]string{}
	for _, name := range files.Names() {
		switch ext := path.Ext(name); {
		case name == iconFile:
		case ext != ".yaml" && ext != ".yml" || path.Dir(name) != ".":
			others = append(others, name)
		case len(b.types) == maxTypeFiles:
			return "", fmt.Errorf("a plugin may have %d YAML files", maxTypeFiles)
		default:
			text, err := files.ReadFile(name, yaml.MaxBytes)
			if err != nil {
				return "", err
			}
			if !utf8.Valid(text) {
				return "", fmt.Errorf("%s is not UTF-8 text", name)
			}
			b.types[name] = string(text)
		}
	}
	switch {
	case files.Has(wagon.MetadataFile) || len(others) == 1 && len(b.types) == 0:
		return "", errors.New("the wagon needs its plugin.yaml: name that with -y")
	case len(others) == 0:
		return "", errors.New("the upload has no wagon")
	case len(others) > 1:
		return "", fmt.Errorf("an upload is one wagon and its YAML files, and this has %s: upload each plugin by itself",
			abridge(others))
	}
	return others[0], nil
}

func (b *bundle) checkTypes() (functions []string, problems diag.List) {
	for _, name := range slices.Sorted(maps.Keys(b.types)) {
		mapped, found := dsl.CheckPluginTypes(b.metadata.Package, name, []byte(b.types[name]))
		functions, problems = append(functions, mapped...), append(problems, found...)
	}
	slices.Sort(functions)
	return slices.Compact(functions), problems
}
