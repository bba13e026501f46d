// Package rest sends the HTTP calls that a YAML template lists, checks their
// responses, and picks values out of them.
package rest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/internal/weight"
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
	if calls, err = t.load(ctx, engine.Files()); err != nil {
		return nil, nil, plugins.Fatal(err)
	}
	results = map[string]any{}
	rendering := rendering{t, engine.Files(), &weight.Scale{Limit: weight.MaxProperties}}
	picked := &weight.Scale{Limit: weight.MaxProperties}
	for i := range calls {
		maps.Copy(t.Variables, results)
		if !t.Prerender {
			if calls[i], err = rendering.render(ctx, calls[i]); err != nil {
				return nil, nil, plugins.Fatal(err)
			}
		}
		own, isMap := calls[i].(map[string]any)
		if !isMap {
			return nil, nil, plugins.Fatalf("%s: call %d is not a map", t.File, i+1)
		}
		c := call{settings: maps.Clone(t.Defaults), engine: engine, confinement: t.Confinement, picked: picked}
		maps.Copy(c.settings, own)
		if err := c.run(ctx, results); err != nil {
			return nil, nil, fmt.Errorf("%s: call %d: %w", t.File, i+1, err)
		}
	}
	return results, calls, nil
}

func (t Template) load(ctx context.Context, files fs.FS) ([]any, error) {
	source, err := jinja.ReadFile(files, t.File)
	if err != nil {
		return nil, fmt.Errorf("template_file: %w", err)
	}
	if t.Prerender {
		text, err := jinja.Render(ctx, t.Confinement, files, t.File, string(source), t.Variables)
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

// rendering is that of all of a template's calls.
type rendering struct {
	Template
	files fs.FS
	texts *weight.Scale
}

// render renders each text on its own, so a variable cannot change the shape of
// a call. Only a text that is one {% %} block from end to end gives a value.
func (t rendering) render(ctx context.Context, part any) (_ any, err error) {
	switch part := part.(type) {
	case string:
		if !strings.Contains(part, "{") {
			return part, nil
		}
		text, err := jinja.Render(ctx, t.Confinement, t.files, t.File, part+"\n", t.Variables)
		if err == nil {
			err = t.count(text)
		}
		if err != nil || !strings.HasPrefix(part, "{%") || !strings.HasSuffix(part, "%}") {
			return text, err
		}
		decoded, err := yaml.Decode(t.File, []byte(text))
		if err != nil {
			return decoded, err
		}
		return decoded, t.count(decoded)
	case []any:
		items := make([]any, len(part))
		for i := range part {
			if items[i], err = t.render(ctx, part[i]); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		entries := make(map[string]any, len(part))
		for key, entry := range part {
			name, err := t.render(ctx, key)
			if err != nil {
				return nil, err
			}
			if entries[fmt.Sprint(name)], err = t.render(ctx, entry); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	return part, nil
}

func (t rendering) count(v any) error {
	if err := t.texts.Add(v); err != nil {
		return fmt.Errorf("the calls of %s: %w", t.File, err)
	}
	return nil
}
