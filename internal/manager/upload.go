package manager

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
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
	"github.com/cfy-go/cfy-go/internal/workflow"
	"github.com/cfy-go/cfy-go/internal/workflow/store"
	"github.com/cfy-go/cfy-go/plugins"
)

const downloadTimeout = 10 * time.Minute

// candidate is an upload that has compiled and is not stored yet.
type candidate struct {
	record    *store.Blueprint
	parsed    *dsl.Blueprint
	zipped    []byte
	files     fs.FS
	downloads map[string][]byte
	warnings  diag.List
}

// ValidateBlueprint compiles an upload and stores nothing.
func (a *Access) ValidateBlueprint(ctx context.Context, id string, upload client.Upload) (client.Blueprint, error) {
	c, err := a.examine(ctx, id, upload)
	if err != nil {
		return client.Blueprint{}, err
	}
	described := a.describeBlueprint(c.record)
	described.Warnings = c.warnings
	return described, nil
}

// UploadBlueprint compiles an upload and stores it.
func (a *Access) UploadBlueprint(ctx context.Context, id string, upload client.Upload) (client.Blueprint, error) {
	c, err := a.examine(ctx, id, upload)
	if err == nil && upload.For != "" {
		err = a.checkSamePlan(ctx, c, upload.For)
	}
	if err != nil {
		return client.Blueprint{}, err
	}
	stored := c.record
	err = a.store.Update(ctx, func(tx *store.Tx) error {
		old, err := optional(tx.Blueprint(c.record.BlueprintKey))
		switch {
		case old == nil:
		case upload.For == "" || !a.sees(old.Visibility, old.CreatedBy):
			err = fault.New(client.Conflict, "blueprint %q exists already: delete it, or choose another id", id)
		case sameFiles(old, c.record):
			stored = old
			return nil
		default:
			c.record.CreatedBy = old.CreatedBy
			c.record.Visibility, err = a.widen(cmp.Or(old.Visibility, store.Shared), upload.Visibility)
			err = cmp.Or(a.checkReplaceable(&tx.View, old, upload.For), err)
		}
		tx.PutBlueprint(c.record, c.zipped, c.downloads)
		return cmp.Or(err, a.checkBlueprintUnique(&tx.View, c.record))
	})
	described := a.describeBlueprint(stored)
	described.Warnings = c.warnings
	return described, err
}

func (a *Access) examine(ctx context.Context, id string, upload client.Upload) (*candidate, error) {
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
	files, err := a.unpack(ctx, upload)
	if err != nil {
		return nil, fault.New(client.InvalidBlueprint, "%v", err)
	}
	record := &store.Blueprint{
		BlueprintKey: a.blueprintKey(id), Main: path.Clean(cmp.Or(upload.MainFile, "blueprint.yaml")), Environments: upload.Environments,
		For: upload.For, Digest: files.Digest(), CreatedAt: time.Now(), CreatedBy: a.user, Visibility: visibility,
	}
	if _, ok := files[record.Main]; !ok {
		return nil, fault.New(client.InvalidBlueprint, "the blueprint has no file %q: name its main file (-n), one of %s", record.Main, files.Candidates())
	}
	c := &candidate{record: record, downloads: map[string][]byte{}}
	if c.zipped, err = files.Zip(""); err != nil {
		return nil, err
	}
	if c.files, err = archive.Open(c.zipped); err != nil {
		return nil, err
	}
	c.parsed, c.warnings = dsl.Parse(ctx, sourceOf(record, c.files), a.compiler(c.downloads))
	if err := fault.Diagnosed(client.InvalidBlueprint, scriptsRequired(c.warnings)); err != nil {
		return nil, err
	}
	labels := newLabelSet(c.parsed.Labels)
	for _, label := range upload.Labels {
		labels.add(label.Key, label.Value)
	}
	record.Description, record.Inputs, record.Imported, record.Labels = c.parsed.Description, c.parsed.Inputs, c.parsed.Imported, labels
	return c, labels.check()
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

func (a *Access) unpack(ctx context.Context, upload client.Upload) (archive.Files, error) {
	data := upload.Archive
	if upload.URL != "" {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		confinement, err := a.confinement(ctx)
		if err != nil {
			return nil, err
		}
		if data, err = download.GetWithin(ctx, confinement, upload.URL, archive.MaxSize); err != nil {
			return nil, err
		}
	}
	return archive.Unpack(data)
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
		return store.Read(ctx, a.store, func(v *store.View) (dsl.Source, error) {
			_, source, err := a.readSource(v, id)
			return source, err
		})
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

func (a *Access) readSource(v *store.View, id string) (*store.Blueprint, dsl.Source, error) {
	record, err := a.readBlueprint(v, id)
	if err != nil {
		return nil, dsl.Source{}, err
	}
	files, err := workflow.BlueprintFiles(v, record.BlueprintKey)
	return record, sourceOf(record, files), err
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
		return fault.New(client.Conflict, "deployment %q was made from another version of this blueprint: change it with \"cfy-go apply\", or choose another id", deployment)
	}
	return nil
}

// samePlan compares what plans do, and not where their files say it.
func samePlan(a, b *plan.Plan) bool {
	first, err := json.Marshal(dsl.Describe(a, nil))
	second, _ := json.Marshal(dsl.Describe(b, nil))
	return err == nil && bytes.Equal(first, second)
}

func written(m value.Map) value.Map { return value.Written(m).(map[string]any) }

func (a *Access) checkReplaceable(v *store.View, b *store.Blueprint, deployment string) error {
	deployments, importers, err := a.usersOf(v, b)
	hidden, badDeployment := a.hides(v, deployment)
	if err = cmp.Or(err, badDeployment); err == nil && (hidden || b.Visibility == store.Global || len(importers) > 0 || !slices.Equal(deployments, []string{deployment})) {
		return fault.New(client.BlueprintInUse, "blueprint %q exists with other files, and does not belong to deployment %q alone", b.ID, deployment)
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
