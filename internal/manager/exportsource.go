package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"path"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// portableSource is a template as Heat's client would send it: with one environment, and each file under
// the very name by which it is asked for.
type portableSource struct {
	template           any
	environment, files map[string]any
}

// portable returns the source of a deployment's present revision.
func (s *compiler) portable(ctx context.Context, who auth.Principal, d *store.Deployment) (portableSource, error) {
	source := portableSource{environment: map[string]any{}, files: map[string]any{}}
	record, stored, badArchive := s.readArchive(ctx, who, d.Blueprint)
	revision, badRevision := store.Read(ctx, s.store, func(v *store.View) (*store.Revision, error) {
		return v.Revisions().Get(d.DeploymentKey, d.Revision)
	})
	if err := cmp.Or(badArchive, badRevision); err != nil {
		return source, err
	}
	folder, badFolder := s.openSource(record, stored)
	later, badLater := openEnvironments(revision.Environments)
	if err := cmp.Or(badFolder, badLater); err != nil {
		return source, err
	}
	if sent, err := fs.ReadFile(folder.Files, dsl.SentFiles); err == nil {
		if err := json.Unmarshal(sent, &source.files); err != nil {
			return source, err
		}
	}
	var err error
	if source.template, err = source.read(folder.Files, folder.Main); err != nil {
		return source, err
	}
	for _, part := range []*dsl.Source{&folder, cmp.Or(later, &dsl.Source{})} {
		for _, name := range part.Environments {
			environment, err := source.read(part.Files, name)
			if err != nil {
				return source, err
			}
			layOver(source.environment, environment)
		}
	}
	delete(source.environment, "parameter_merge_strategies") // the parameters are given as they came out
	return source, nil
}

func (s portableSource) asSent() StackSource {
	source := StackSource{
		Template: value.SpacedJSON(value.Portable(s.template)), Files: map[string]string{},
		Environments: []string{value.SpacedJSON(value.Portable(s.environment))},
	}
	for name, text := range s.files {
		source.Files[name] = value.Text(text)
	}
	return source
}

func layOver(base map[string]any, over any) {
	entries, _ := over.(map[string]any)
	for key, item := range entries {
		inner, hadMapping := base[key].(map[string]any)
		if _, isMapping := item.(map[string]any); isMapping && hadMapping {
			layOver(inner, item)
		} else if item != nil {
			base[key] = item
		}
	}
}

// read returns a document in which each path that is relative to it has become the name of one of the files.
func (s portableSource) read(folder fs.FS, name string) (any, error) {
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return nil, err
	}
	document, err := yaml.Decode(name, text)
	if err != nil {
		return nil, err
	}
	return document, s.gather(folder, path.Dir(name), document, false)
}

func (s portableSource) gather(folder fs.FS, dir string, v any, inRegistry bool) (err error) {
	items, _ := v.([]any)
	for _, item := range items {
		err = cmp.Or(err, s.gather(folder, dir, item, false))
	}
	entries, _ := v.(map[string]any)
	for key, item := range entries {
		written, isText := item.(string)
		nests := key == "type" || key == "Type" || key == "TemplateURL" || inRegistry
		if !isText {
			err = cmp.Or(err, s.gather(folder, dir, item, inRegistry || key == "resource_registry"))
		} else if name := path.Join(dir, written); nests || key == "get_file" {
			if text, absent := fs.ReadFile(folder, name); absent == nil && (!nests || templateVersion.Match(text)) {
				entries[key], err = name, cmp.Or(err, s.add(folder, name, text, nests))
			}
		}
	}
	return err
}

func (s portableSource) add(folder fs.FS, name string, text []byte, isTemplate bool) error {
	if s.files[name] != nil {
		return nil
	}
	if s.files[name] = string(text); !isTemplate {
		return nil
	}
	template, err := s.read(folder, name)
	s.files[name] = value.SpacedJSON(value.Portable(template))
	return err
}

// templateOf returns the nested template that a type stands for, or nil.
func (s portableSource) templateOf(typeName string) any {
	registry, _ := s.environment["resource_registry"].(map[string]any)
	registered, _ := registry[typeName].(string)
	text, _ := s.files[cmp.Or(registered, typeName)].(string)
	template, _ := yaml.Decode(typeName, []byte(text)) // it has been compiled
	return template
}
