package manager

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

const downloadTimeout = 10 * time.Minute

// ValidateBlueprint compiles an upload and stores nothing.
func (a *Access) ValidateBlueprint(ctx context.Context, id string, upload client.Upload) (client.Blueprint, error) {
	c, err := a.examine(ctx, id, upload)
	if err != nil {
		return client.Blueprint{}, err
	}
	defer a.discard(ctx, c)
	described := a.describeBlueprint(c.record)
	described.Warnings = c.warnings
	return described, nil
}

// UploadBlueprint compiles an upload and stores it.
func (a *Access) UploadBlueprint(ctx context.Context, id string, upload client.Upload) (client.Blueprint, error) {
	c, err := a.examine(ctx, id, upload)
	defer a.discard(ctx, c)
	if err == nil && upload.For != "" {
		err = a.checkSamePlan(ctx, c, upload.For)
	}
	if err == nil {
		err = a.stage(ctx, c)
	}
	if err != nil {
		return client.Blueprint{}, err
	}
	stored := c.record
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		old, err := optional(tx.Blueprints().Get(c.record.BlueprintKey))
		switch {
		case old == nil:
			_, badTenant := tx.Tenants().Get(a.tenant) // it may have been deleted meanwhile
			err = cmp.Or(err, badTenant)
		case upload.For == "" || !a.sees(old.Visibility, old.CreatedBy):
			err = fault.New(fault.Conflict, "blueprint %q exists already: delete it, or choose another id", id)
		case sameFiles(old, c.record):
			stored = old
			return nil
		default:
			c.record.CreatedBy = old.CreatedBy
			c.record.Visibility, err = a.widen(cmp.Or(old.Visibility, store.Shared), upload.Visibility)
			err = cmp.Or(a.checkReplaceable(&tx.View, old, upload.For), err)
		}
		tx.Blueprints().Put(c.record, c.zipped, c.downloads)
		return cmp.Or(err, a.checkBlueprintUnique(&tx.View, c.record))
	})
	if err == nil && stored == c.record && c.spool.InMemory() && len(stored.Imported) == 0 {
		a.manager.parsed.put(uploadOf(stored), c.parsed)
	}
	described := a.describeBlueprint(stored)
	described.Warnings = c.warnings
	return described, err
}

// examine returns a candidate that the caller discards.
func (a *Access) examine(ctx context.Context, id string, upload client.Upload) (_ *candidate, err error) {
	if err := checkID("blueprint", id); err != nil {
		return nil, err
	}
	visibility, err := a.widen("", upload.Visibility)
	if err != nil {
		return nil, err
	}
	done, err := a.awaitTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	unpacked := &archive.Spool{Folder: a.manager.config.Scratch}
	defer unpacked.Close()
	files, digest, err := a.unpack(ctx, upload, unpacked)
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk {
		return nil, err
	} else if err != nil {
		return nil, fault.New(fault.InvalidBlueprint, "%v", err)
	}
	record := &store.Blueprint{
		BlueprintKey: a.blueprintKey(id), Main: path.Clean(cmp.Or(upload.MainFile, "blueprint.yaml")), Environments: upload.Environments,
		For: upload.For, Digest: digest, CreatedAt: time.Now(), CreatedBy: a.user, Visibility: visibility,
	}
	if !files.Has(record.Main) {
		return nil, fault.New(fault.InvalidBlueprint, "the blueprint has no file %q: name its main file (-n), one of %s", record.Main, files.Candidates())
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
	c.parsed, c.warnings = dsl.Parse(ctx, sourceOf(record, c.files), a.compiler(c.downloads))
	if err := fault.Diagnosed(fault.InvalidBlueprint, scriptsRequired(c.warnings)); err != nil {
		return nil, err
	}
	labels := newLabelSet(c.parsed.Labels)
	for _, label := range upload.Labels {
		labels.add(label.Key, label.Value)
	}
	record.Description, record.Inputs, record.Imported, record.Labels = c.parsed.Description, c.parsed.Inputs, c.parsed.Imported, labels
	if err := labels.check(); err != nil {
		return nil, err
	}
	return c, nil
}

// fingerprint is the same for uploads that compile and run alike.
func fingerprint(b *store.Blueprint) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", b.Digest, b.Main, b.Environments)))
}

func sameFiles(a, b *store.Blueprint) bool { return fingerprint(a) == fingerprint(b) }

// awaitTurn bounds the archives that a tenant has unpacked at once, as a small
// request can expand to archive.MaxSize.
func (a *Access) awaitTurn(ctx context.Context) (done func(), err error) {
	const atOnce = 4
	stored, _ := a.manager.unpacking.LoadOrStore(a.tenant, make(chan struct{}, atOnce))
	turns := stored.(chan struct{})
	select {
	case turns <- struct{}{}:
		return func() { <-turns }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// unpack returns files that last as long as spool, and their digest.
func (a *Access) unpack(ctx context.Context, upload client.Upload, spool *archive.Spool) (archive.Tree, string, error) {
	content := cmp.Or(upload.Content, archive.Bytes(upload.Archive))
	if upload.URL != "" {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		confinement, err := a.confinement(ctx)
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

// compiler answers imports from downloads first, and adds to it what it must fetch.
func (a *Access) compiler(downloads map[string][]byte) dsl.Options {
	options, mu := a.manager.config.Compiler, new(sync.Mutex)
	options.Fetch = func(ctx context.Context, url string) (data []byte, err error) {
		mu.Lock()
		defer mu.Unlock()
		if data = downloads[url]; data == nil {
			if data, err = a.fetch(ctx, url); err == nil {
				downloads[url] = data
			}
		}
		return data, err
	}
	options.Blueprint = func(ctx context.Context, id string) (dsl.Source, error) {
		record, files, err := a.readArchive(ctx, id)
		if err != nil {
			return dsl.Source{}, err
		}
		return a.openSource(record, files)
	}
	return options
}

func (a *Access) confinement(ctx context.Context) (plugins.Confinement, error) {
	return store.Read(ctx, a.store, func(v *store.View) (plugins.Confinement, error) { return a.executor.Confinement(v, a.tenant) })
}

func (a *Access) fetch(ctx context.Context, url string) ([]byte, error) {
	switch confinement, err := a.confinement(ctx); {
	case err != nil:
		return nil, err
	case confinement.Confined():
		return download.ImportWithin(ctx, confinement, url)
	}
	return a.manager.config.Compiler.Fetch(ctx, url)
}

func (a *Access) readArchive(ctx context.Context, id string) (record *store.Blueprint, files store.Archive, err error) {
	err = a.store.View(ctx, func(v *store.View) error {
		if record, err = a.readBlueprint(v, id); err == nil {
			files, err = v.Blueprints().Archive(record.BlueprintKey)
		}
		return err
	})
	return record, files, err
}

func (a *Access) openSource(record *store.Blueprint, stored store.Archive) (dsl.Source, error) {
	files, err := archive.Open(a.store.OpenArchive(stored))
	return sourceOf(record, files), err
}

// checkSamePlan refuses files that would have made a deployment otherwise.
// Scripts may differ, so that a mended one is used when an install is repeated.
func (a *Access) checkSamePlan(ctx context.Context, c *candidate, deployment string) error {
	current, err := optional(a.open(ctx, deployment))
	if current == nil || current.Record().Blueprint != c.record.ID {
		return err
	}
	old := current.Topology().Plan()
	fresh, problems := c.parsed.Plan(dsl.Inputs{Values: written(old.Inputs)})
	if problems.Err() != nil || !samePlan(old, fresh) {
		return fault.New(fault.Conflict, "deployment %q was made from another version of this blueprint: change it with \"cfy-go apply\", or choose another id", deployment)
	}
	return nil
}

// samePlan compares what plans do, and not where their files say it.
func samePlan(a, b *plan.Plan) bool {
	first, err := json.Marshal(plan.Describe(a, nil))
	second, _ := json.Marshal(plan.Describe(b, nil))
	return err == nil && bytes.Equal(first, second)
}

func written(m value.Map) value.Map { return value.Written(m).(map[string]any) }

func (a *Access) checkReplaceable(v *store.View, b *store.Blueprint, deployment string) error {
	deployments, importers, err := a.usersOf(v, b)
	hidden, badDeployment := a.hides(v, deployment)
	if err = cmp.Or(err, badDeployment); err == nil && (hidden || b.Visibility == store.Global || len(importers) > 0 || !slices.Equal(deployments, []string{deployment})) {
		return fault.New(fault.BlueprintShared, "blueprint %q exists with other files, and does not belong to deployment %q alone", b.ID, deployment)
	}
	return err
}

func abridge(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
