package manager

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

const downloadTimeout = 10 * time.Minute

// compiler parses uploads and stored blueprints, with the imports that a principal may reach.
type compiler struct {
	records
	options dsl.Options
	// scratch is as in Config.
	scratch string
	logger  *slog.Logger
	// unpacking has a channel of turns for each tenant.
	unpacking sync.Map
	parsed    parsedBlueprints
}

// candidate is an upload that has compiled and is not stored yet.
type candidate struct {
	record    *store.Blueprint
	parsed    *dsl.Blueprint
	downloads map[string][]byte
	warnings  diag.List
	// catalog is the one that it was parsed with.
	catalog catalog
	// files are read from spool, and zipped is the same for the store, once that has been staged.
	files  fs.FS
	spool  *archive.Spool
	zipped store.Archive
}

// examine returns a candidate that the caller discards.
func (s *compiler) examine(
	ctx context.Context, who auth.Principal, id string, upload Upload,
) (_ *candidate, err error) {
	if err := who.Require(auth.Author); err != nil {
		return nil, err
	}
	if err := checkID("blueprint", id); err != nil {
		return nil, err
	}
	visibility, err := widen(who, "", upload.Visibility)
	if err != nil {
		return nil, err
	}
	done, err := s.awaitTurn(ctx, who)
	if err != nil {
		return nil, err
	}
	defer done()
	unpacked := &archive.Spool{Folder: s.scratch}
	defer unpacked.Close()
	files, digest, err := s.unpack(ctx, who, upload, unpacked)
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk {
		return nil, err
	} else if err != nil {
		return nil, fault.New(fault.InvalidBlueprint, "%v", err)
	}
	record := &store.Blueprint{
		BlueprintKey: blueprintKey(who, id),
		Main:         path.Clean(upload.Main),
		Environments: upload.Environments,
		For:          upload.For,
		Digest:       digest,
		CreatedAt:    time.Now(),
		CreatedBy:    who.User,
		Visibility:   visibility,
	}
	if upload.Main != "" && !files.Has(record.Main) {
		return nil, fault.New(fault.InvalidBlueprint, "the blueprint has no file %q: name its main file, one of %s",
			record.Main, files.Candidates())
	}
	c := &candidate{record: record, downloads: map[string][]byte{}}
	if c.spool, err = files.Zipped("", unpacked.Folder); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.spool.Close()
		}
	}()
	if c.files, err = archive.Open(c.spool.Content()); err != nil {
		return nil, err
	}
	if upload.Main == "" {
		if record.Main, err = dsl.FindMain(ctx, c.files); err != nil {
			return nil, fault.New(fault.InvalidBlueprint, "%v", err)
		}
	}
	if c.catalog, err = s.catalogFor(ctx, who, upload.For); err != nil {
		return nil, err
	}
	options := s.optionsFor(who, c.downloads, c.catalog)
	options.Shallow, options.MaxResources = upload.shallow, upload.maxResources
	c.parsed, c.warnings = dsl.Parse(ctx, sourceOf(record, c.files), options)
	if err := fault.Diagnosed(fault.InvalidBlueprint, scriptsRequired(c.warnings)); err != nil {
		return nil, err
	}
	labels := mergeLabels(c.parsed.Labels, upload.Labels)
	record.Description, record.Labels = c.parsed.Description, labels
	record.Inputs, record.Imported, record.Plugins = c.parsed.Inputs, c.parsed.Imported, c.parsed.Uploads
	if err := labels.check(); err != nil {
		return nil, err
	}
	return c, nil
}

// stage prepares a candidate's files to be stored, unless they are there already under its id.
func (s *compiler) stage(ctx context.Context, c *candidate) error {
	if c.zipped.Size > 0 {
		return nil
	}
	if !c.spool.InMemory() {
		old, err := optional(store.Read(ctx, s.store, func(v *store.View) (*store.Blueprint, error) {
			return v.Blueprints().Get(c.record.BlueprintKey)
		}))
		if err != nil || old != nil && sameFiles(old, c.record) {
			return err
		}
	}
	var err error
	c.zipped, err = s.store.StageArchive(ctx, c.spool.Content())
	return err
}

// discard lets go of all of a candidate, if there is any, that no blueprint has come to have.
func (s *compiler) discard(ctx context.Context, c *candidate) {
	if c == nil {
		return
	}
	c.spool.Close()
	if err := s.store.DiscardArchive(context.WithoutCancel(ctx), c.zipped); err != nil {
		s.logger.Warn("an upload's files are left until the next sweep", "error", err)
	}
}

// awaitTurn bounds the archives that a tenant has unpacked at once, as a small
// request can expand to archive.MaxSize.
func (s *compiler) awaitTurn(ctx context.Context, who auth.Principal) (done func(), err error) {
	const atOnce = 4
	stored, _ := s.unpacking.LoadOrStore(who.Tenant, make(chan struct{}, atOnce))
	turns := stored.(chan struct{})
	select {
	case turns <- struct{}{}:
		return func() { <-turns }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// unpack returns files that last as long as spool, and their digest.
func (s *compiler) unpack(
	ctx context.Context, who auth.Principal, upload Upload, spool *archive.Spool,
) (archive.Tree, string, error) {
	content := upload.Content
	if upload.URL != "" {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		confinement, err := s.confinement(ctx, who)
		if err == nil {
			err = download.Save(ctx, confinement, upload.URL, archive.MaxSize, spool)
		}
		if err != nil {
			return nil, "", err
		}
		content = spool.Content()
	}
	files, err := archive.Read(content, spool)
	if err != nil {
		return nil, "", err
	}
	digest, err := files.Digest()
	return files, digest, err
}

// scriptsRequired makes a missing script an error: what may pass in a file
// that is being edited would here stop an install half-way.
func scriptsRequired(problems diag.List) diag.List {
	problems = slices.Clone(problems)
	for i := range problems {
		if problems[i].Code == diag.MissingScript {
			problems[i].Severity = diag.Error
		}
	}
	return problems
}

func (s *compiler) parseWith(
	ctx context.Context, who auth.Principal, source dsl.Source, downloads map[string][]byte,
	environments *store.Environments, uploaded catalog,
) (_ *dsl.Blueprint, err error) {
	if environments != nil {
		done, err := s.awaitTurn(ctx, who)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	if source.Later, err = openEnvironments(environments); err != nil {
		return nil, err
	}
	parsed, problems := dsl.Parse(ctx, source, s.optionsFor(who, downloads, uploaded))
	return parsed, fault.Diagnosed(fault.InvalidBlueprint, problems)
}

func sourceOf(record *store.Blueprint, files fs.FS) dsl.Source {
	return dsl.Source{Files: files, Main: record.Main, Environments: record.Environments}
}

// openEnvironments returns nil for none.
func openEnvironments(given *store.Environments) (*dsl.Source, error) {
	if given == nil {
		return nil, nil
	}
	files, err := archive.Unpack(given.Archive)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the environments: %v", err)
	}
	zipped, err := files.Zip("")
	if err != nil {
		return nil, err
	}
	tree, err := archive.Open(archive.Bytes(zipped))
	return &dsl.Source{Files: tree, Environments: given.Paths}, err
}

// optionsFor answers imports from downloads first, and adds to it what it must fetch.
func (s *compiler) optionsFor(who auth.Principal, downloads map[string][]byte, uploaded catalog) dsl.Options {
	options, mu := s.options, new(sync.Mutex)
	options.Plugins = uploaded.forCompiler(s.store)
	options.Fetch = func(ctx context.Context, url string) (data []byte, err error) {
		mu.Lock()
		defer mu.Unlock()
		data = downloads[url]
		if data == nil {
			if data, err = s.fetch(ctx, who, url); err == nil {
				downloads[url] = data
			}
		}
		return data, err
	}
	options.Blueprint = func(ctx context.Context, id string) (dsl.Source, error) {
		record, files, err := s.readArchive(ctx, who, id)
		if err != nil {
			return dsl.Source{}, err
		}
		return s.openSource(record, files)
	}
	return options
}

func (s *compiler) confinement(ctx context.Context, who auth.Principal) (plugins.Confinement, error) {
	return store.Read(ctx, s.store, func(v *store.View) (plugins.Confinement, error) {
		return s.executor.Confinement(v, who.Tenant)
	})
}

func (s *compiler) fetch(ctx context.Context, who auth.Principal, url string) ([]byte, error) {
	switch confinement, err := s.confinement(ctx, who); {
	case err != nil:
		return nil, err
	case confinement.Confined():
		return download.ImportWithin(ctx, confinement, url)
	}
	return s.options.Fetch(ctx, url)
}

func (s *compiler) readArchive(
	ctx context.Context, who auth.Principal, id string,
) (record *store.Blueprint, files store.Archive, err error) {
	err = s.store.View(ctx, func(v *store.View) error {
		if record, err = readBlueprint(v, who, id); err == nil {
			files, err = v.Blueprints().Archive(record.BlueprintKey)
		}
		return err
	})
	return record, files, err
}

func (s *compiler) openSource(record *store.Blueprint, stored store.Archive) (dsl.Source, error) {
	files, err := archive.Open(s.store.OpenArchive(stored))
	return sourceOf(record, files), err
}
