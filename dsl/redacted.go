package dsl

import (
	"context"
	"io/fs"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const redactedNote = "# This copy lacks the values of hidden parameters, and the file's comments.\n"

// Redacted returns new texts, by path, for those of a source's files that give a
// value to a hidden input: as its default, as a property, in an environment or in a file of inputs.
func Redacted(ctx context.Context, src Source) (map[string][]byte, error) {
	documents, err := src.documents(ctx)
	if err != nil {
		return nil, err
	}
	hidden, secret := map[string]bool{}, map[*yaml.Node]bool{}
	for _, root := range documents {
		for _, language := range languages {
			for name, fallback := range language.HiddenInputs(root) {
				hidden[name], secret[fallback] = true, true
			}
		}
	}
	for _, language := range languages {
		if concealer, is := language.(frontend.Concealer); is {
			values, names := concealer.Secrets(slices.Collect(maps.Values(documents)))
			for _, v := range values {
				secret[v] = true
			}
			for _, name := range names {
				hidden[name] = true
			}
		}
	}
	for _, root := range documents {
		declares := slices.ContainsFunc(languages, func(language frontend.Language) bool { return language.Recognizes(root) })
		findGiven(root, hidden, declares, secret)
	}
	redacted := map[string][]byte{}
	for name, root := range documents {
		// An alias shares its anchor's node, so both go.
		if blank(root, secret) {
			text, err := yaml.Encode(root.Value())
			if err != nil {
				return nil, err
			}
			redacted[name] = append([]byte(redactedNote), text...)
		}
	}
	return redacted, nil
}

// documents returns the files that are YAML or JSON, whether or not the source uses them.
func (s Source) documents(ctx context.Context) (map[string]*yaml.Node, error) {
	documents := map[string]*yaml.Node{}
	err := fs.WalkDir(s.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		// A file of inputs may have any name. What is too large or no YAML cannot be one.
		data, _ := source.Location{Files: s.Files, Path: name}.Read(ctx, nil)
		if root := yaml.Parse(name, data, nil, &diag.Report{}); root != nil {
			documents[name] = root
		}
		return ctx.Err()
	})
	return documents, err
}

// findGiven notes the values under the names of hidden inputs, at any depth. In a file that
// declares inputs, a mapping there is a declaration or a function, and no value.
func findGiven(n *yaml.Node, hidden map[string]bool, declares bool, secret map[*yaml.Node]bool) {
	for _, item := range n.Elements() {
		findGiven(item, hidden, declares, secret)
	}
	for _, entry := range n.Pairs() {
		if hidden[entry.Key] && (!declares || entry.Value.Kind != yaml.Mapping) {
			secret[entry.Value] = true
		}
		findGiven(entry.Value, hidden, declares, secret)
	}
}

// blank replaces the secret nodes under n, and tells whether there were any.
func blank(n *yaml.Node, secret map[*yaml.Node]bool) (found bool) {
	if secret[n] && !n.IsNull() {
		*n = yaml.Node{Scalar: value.Redacted}
		return true
	}
	for _, item := range n.Elements() {
		found = blank(item, secret) || found
	}
	for _, entry := range n.Pairs() {
		found = blank(entry.Value, secret) || found
	}
	return found
}
