// Package rest sends the HTTP calls that a YAML template lists, checks their
// responses, and picks values out of them.
package rest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/jinja"
)

// Template is a file of the blueprint with a list rest_calls.
type Template struct {
	File string
	// Prerender renders the file as a whole. Else each call is rendered in its
	// turn, and sees the results of those before it.
	Prerender bool
	Variables map[string]any
	// Defaults are the settings that a call need not repeat, such as hosts.
	Defaults    map[string]any
	Confinement plugins.Confinement
}

// Run returns what the calls saved, and the calls as they were rendered.
func (t Template) Run(ctx context.Context, engine plugins.Engine) (results map[string]any, calls []any, err error) {
	if calls, err = t.load(engine.Files()); err != nil {
		return nil, nil, plugins.Fatal(err)
	}
	results = map[string]any{}
	for i := range calls {
		maps.Copy(t.Variables, results)
		if !t.Prerender {
			if calls[i], err = t.render(engine.Files(), calls[i]); err != nil {
				return nil, nil, plugins.Fatal(err)
			}
		}
		own, isMap := calls[i].(map[string]any)
		if !isMap {
			return nil, nil, plugins.Fatalf("%s: call %d is not a map", t.File, i+1)
		}
		c := call{settings: maps.Clone(t.Defaults), engine: engine, confinement: t.Confinement}
		maps.Copy(c.settings, own)
		if err := c.run(ctx, results); err != nil {
			return nil, nil, fmt.Errorf("%s: call %d: %w", t.File, i+1, err)
		}
	}
	return results, calls, nil
}

func (t Template) load(files fs.FS) ([]any, error) {
	source, err := fs.ReadFile(files, path.Clean(t.File))
	if err != nil {
		return nil, fmt.Errorf("template_file: %w", err)
	}
	if t.Prerender {
		text, err := jinja.Render(t.Confinement, files, t.File, string(source), t.Variables)
		if err != nil {
			return nil, err
		}
		source = []byte(text)
	}
	document, err := yaml.Decode(t.File, source)
	if err != nil {
		return nil, err
	}
	listed, _ := Follow(document, []any{"rest_calls"})
	calls, isList := listed.([]any)
	if !isList && listed != nil {
		return nil, fmt.Errorf("%s: rest_calls must be a list", t.File)
	}
	return append([]any{}, calls...), nil
}

// render renders each text on its own, so a variable cannot change the shape of
// a call. Only a text that is one {% %} block from end to end gives a value.
func (t Template) render(files fs.FS, part any) (_ any, err error) {
	switch part := part.(type) {
	case string:
		if !strings.Contains(part, "{") {
			return part, nil
		}
		text, err := jinja.Render(t.Confinement, files, t.File, part+"\n", t.Variables)
		if err != nil || !strings.HasPrefix(part, "{%") || !strings.HasSuffix(part, "%}") {
			return text, err
		}
		return yaml.Decode(t.File, []byte(text))
	case []any:
		items := make([]any, len(part))
		for i := range part {
			if items[i], err = t.render(files, part[i]); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		entries := make(map[string]any, len(part))
		for key, entry := range part {
			name, err := t.render(files, key)
			if err != nil {
				return nil, err
			}
			if entries[fmt.Sprint(name)], err = t.render(files, entry); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	return part, nil
}
