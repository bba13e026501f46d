package cloudify

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/pep440"
)

// uploads chooses among the plugins that a manager has. A blueprint gets one version of each
// package that it imports, so the choice waits until its files have all been read.
type uploads struct {
	catalog plan.Catalog
	// waiting are the imports that have been met and not answered.
	waiting []pluginImport
	// chosen is by the normal name of a package, and has nil for one that no upload answers.
	chosen map[string]*plan.UploadedPlugin
	// awaited has, for those, the versions that a later upload must be among.
	awaited map[string]string
}

type pluginImport struct {
	request
	// document has no location yet.
	document document
}

// followUploads answers the imports that wait.
func (l *loader) followUploads(ctx context.Context) {
	waiting := l.uploads.waiting
	l.uploads.waiting = nil
	for _, one := range waiting {
		before, name := l.Failures(), pep440.Normalize(one.pkg)
		if _, decided := l.uploads.chosen[name]; !decided {
			others := func(other pluginImport) bool { return pep440.Normalize(other.pkg) != name }
			l.uploads.chosen[name] = l.chooseUpload(ctx, slices.DeleteFunc(slices.Clone(waiting), others))
		}
		if upload := l.uploads.chosen[name]; upload != nil && !l.overLimit {
			l.readUpload(ctx, one, upload)
		}
		l.incomplete = l.incomplete || l.Failures() > before
	}
}

// chooseUpload returns the version that all imports of one package allow. Only a built-in one may lack it.
func (l *loader) chooseUpload(ctx context.Context, imports []pluginImport) *plan.UploadedPlugin {
	first := imports[0]
	pos, needed := first.document.statement.Pos, first.document.origin == uploaded
	all, err := l.uploads.versionsOf(ctx, first.pkg)
	if err != nil {
		l.Errorf(pos, "cannot import %s: %v", first.pkg, err)
		return nil
	}
	var required, preferred pep440.Range
	var versions, distributions []string
	fitting := slices.Clone(all)
	for _, one := range imports {
		allowed, err := one.allowed()
		if err != nil && needed {
			l.Errorf(one.document.statement.Pos, "cannot import %s: %v", one.pkg, err)
			return nil
		}
		if preferred = append(preferred, allowed...); !one.byURL {
			required = append(required, allowed...)
			versions, distributions = append(versions, one.versions), append(distributions, one.distribution)
		}
		fitting = slices.DeleteFunc(fitting, func(p plan.UploadedPlugin) bool { return !one.takes(p.Distribution) })
	}
	chosen := choose(fitting, preferred, required)
	l.uploads.awaited[pep440.Normalize(first.pkg)] = joinDistinct(versions)
	if chosen == nil && needed {
		l.reportNoUpload(first, joinDistinct(append(versions, distributions...)), all)
	}
	return chosen
}

func joinDistinct(texts []string) string {
	return strings.Trim(strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), ","), ",")
}

func (u *uploads) versionsOf(ctx context.Context, pkg string) ([]plan.UploadedPlugin, error) {
	if u.catalog == nil {
		return nil, nil
	}
	return u.catalog(ctx, pkg)
}

// choose returns the newest version in the first range that has any, and a pinned one before all others.
func choose(versions []plan.UploadedPlugin, ranges ...pep440.Range) *plan.UploadedPlugin {
	pinned := slices.DeleteFunc(slices.Clone(versions), func(p plan.UploadedPlugin) bool { return !p.Pinned })
	for _, among := range [][]plan.UploadedPlugin{pinned, versions} {
		releases := make([]pep440.Version, len(among))
		for i, p := range among {
			releases[i], _ = pep440.Parse(p.Version) // it was checked at the upload
		}
		for _, allowed := range ranges {
			if i := allowed.Newest(releases); i >= 0 {
				return &among[i]
			}
		}
	}
	return nil
}

func (l *loader) reportNoUpload(one pluginImport, demands string, others []plan.UploadedPlugin) {
	d := l.Errorf(one.document.statement.Pos, "the plugin %s is not built in, and has not been uploaded", one.pkg)
	d.Code = diag.MissingPlugin
	d.Hint = fmt.Sprintf("upload %s with \"cfy-go plugins upload WAGON -y plugin.yaml\"",
		strings.TrimSpace(one.pkg+" "+demands))
	if len(others) > 0 {
		var versions []string
		for _, p := range others {
			versions = append(versions, strings.TrimSpace(p.Version+" "+p.Distribution))
		}
		d.Message = fmt.Sprintf("no uploaded version of the plugin %s fits %s: the manager has %s",
			one.pkg, demands, strings.Join(versions, ", "))
	} else if near := diag.Suggest(one.pkg, slices.Values(packagesOf(l.Types))); strings.HasSuffix(near, "?") {
		d.Hint += "; " + near
	}
}

func (l *loader) readUpload(ctx context.Context, one pluginImport, upload *plan.UploadedPlugin) {
	d, pos := one.document, one.document.statement.Pos
	allowed, _ := one.allowed()
	if d.origin == uploaded && choose([]plan.UploadedPlugin{*upload}, allowed) == nil {
		if !one.byURL { // it is in another plugin's file, and so came after the choice
			l.Errorf(pos, "%s %s is imported already, and does not fit %s", one.pkg, upload.Version, one.versions)
			return
		}
		l.Warnf(pos, "%s %s stands in for version %s, which this URL names", one.pkg, upload.Version, one.versions)
	}
	name, text, err := upload.Types(ctx, l.version.number())
	if err != nil {
		l.Errorf(pos, "cannot import %s %s: %v", one.pkg, upload.Version, err)
		return
	}
	d.pkg = pep440.Normalize(one.pkg)
	// It has no files beside it, so a path in it can only be one of the blueprint's.
	d.location = source.Location{Files: embed.FS{}, Label: "plugin:" + d.pkg + "/" + upload.Version + "/", Path: name}
	l.useUpload(upload)
	l.add(&d, []byte(text))
}

func (b *Blueprint) useUpload(upload *plan.UploadedPlugin) {
	if at, known := slices.BinarySearch(b.Uploads, upload.ID); !known {
		b.Uploads = slices.Insert(b.Uploads, at, upload.ID)
	}
}

// bindUpload ties a declaration to the upload that runs its functions, if there is one.
func (c *compiler) bindUpload(ctx context.Context, d *definition, declared *plan.Plugin) {
	name := pep440.Normalize(declared.Package)
	var upload *plan.UploadedPlugin
	switch {
	case d.in.pkg != "" && (name == d.in.pkg || name == "" && !declared.Preinstalled):
		upload, declared.Version = c.uploads.chosen[d.in.pkg], c.uploads.awaited[d.in.pkg]
	case d.in.origin != builtIn && name != "" && !declared.Preinstalled:
		versions, err := c.uploads.versionsOf(ctx, declared.Package)
		if err != nil {
			c.Errorf(d.Pos, "cannot look for %s among the uploaded plugins: %v", declared.Package, err)
		}
		if allowed, err := pep440.ParseRange(declared.Version); err == nil {
			upload = choose(versions, allowed)
		}
	}
	if upload != nil {
		declared.Upload, declared.Version = upload.ID, upload.Version
		c.useUpload(upload)
	}
}
