package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/download"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// templateFile has a name that Heat's client gives to no file, and reads well in a position.
const templateFile = "(template)"

var (
	templateVersion = regexp.MustCompile(`heat_template_version|(Heat|AWS)TemplateFormatVersion`)
	errNoTemplate   = fault.New(fault.InvalidBlueprint, "Template format version not found.")
)

// StackSource is a template with all that it needs, as Heat's client sends it.
type StackSource struct {
	// Template is fetched from URL if it is "".
	Template, URL string
	// Files are by the names that the template and its environments have for them.
	Files map[string]string
	// Environments are texts, of which a later wins.
	Environments []string
}

// over lays a source over the one that a stack has, whose environments' parameters the caller carries over.
func (s StackSource) over(base StackSource) StackSource {
	if s.Template != "" || s.URL != "" {
		base.Template, base.URL = s.Template, s.URL
	}
	files := map[string]string{}
	maps.Copy(files, base.Files)
	maps.Copy(files, s.Files)
	base.Files, base.Environments = files, append(outlasting(base.Environments, s.Environments), s.Environments...)
	return base
}

// upload packs a source as a blueprint for the deployment of a name.
func (s *compiler) upload(ctx context.Context, who auth.Principal, source StackSource, name string) (Upload, error) {
	files, upload := archive.Files{templateFile: []byte(source.Template)}, Upload{Main: templateFile, For: name}
	if source.Template == "" && source.URL == "" {
		return upload, fault.New(fault.Invalid, "No template specified")
	} else if source.Template == "" {
		confinement, err := s.confinement(ctx, who)
		if err != nil {
			return upload, err
		}
		if files[templateFile], err = download.GetWithin(ctx, confinement, source.URL, yaml.MaxBytes); err != nil {
			return upload, fault.New(fault.Invalid, "Could not retrieve template: %v", err)
		}
	}
	if !templateVersion.Match(files[templateFile]) { // or else the compiler would ask for a blueprint's version
		return upload, errNoTemplate
	}
	for i, text := range source.Environments {
		name := fmt.Sprintf("(environment %d)", i+1)
		files[name], upload.Environments = []byte(text), append(upload.Environments, name)
	}
	sent, err := json.Marshal(source.Files)
	if err != nil {
		return upload, err
	}
	files[dsl.SentFiles] = sent
	zipped, err := files.Zip("stack")
	upload.Content = archive.Bytes(zipped)
	return upload, err
}

// source reverses upload.
func (s *compiler) source(
	ctx context.Context, who auth.Principal, d *store.Deployment,
) (source StackSource, err error) {
	record, stored, err := s.readArchive(ctx, who, d.Blueprint)
	if err != nil {
		return source, err
	}
	files, err := archive.Open(s.store.OpenArchive(stored))
	if err != nil {
		return source, err
	}
	texts := make([]string, 1+len(record.Environments))
	for i, name := range append([]string{record.Main}, record.Environments...) {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return source, err
		}
		texts[i] = string(text)
	}
	source.Template, source.Environments = texts[0], texts[1:]
	sent, err := fs.ReadFile(files, dsl.SentFiles)
	if errors.Is(err, fs.ErrNotExist) { // it has since been given a folder, with "cfy-go apply"
		folder, err := s.portable(ctx, who, d)
		return folder.asSent(), err
	} else if err != nil {
		return source, err
	}
	return source, json.Unmarshal(sent, &source.Files)
}

// Source returns what a stack or its root was last given, with the parameters that were given apart from it.
// It is for those who may change the stack, as nothing tells which values in a shared environment are secret.
func (s *Stacks) Source(ctx context.Context, who auth.Principal, ref StackRef) (StackSource, value.Map, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		return StackSource{}, nil, err
	} else if !who.May(auth.Author) {
		return StackSource{}, nil, fault.New(fault.Forbidden, "a reader may not see a stack's files or environment")
	}
	p := view.Topology().Plan()
	given := showInputs(view.Redactor(), p.Inputs, p.HiddenInputs)
	maps.DeleteFunc(given, func(name string, _ any) bool { return slices.Contains(p.FloatingInputs, name) })
	source, err := s.compiler.source(ctx, who, view.Record())
	return source, given, err
}

// hiding finds the mark of a hidden parameter in a file, as a group's members are compiled only when it is reached.
var hiding = regexp.MustCompile(`\b(hidden|NoEcho)["']?\s*:`)

// Template returns the text of a stack's. A reader gets none that may hold a hidden value.
func (s *Stacks) Template(ctx context.Context, who auth.Principal, ref StackRef) (string, error) {
	view, err := s.view(ctx, who, ref)
	if err != nil {
		return "", err
	}
	source, err := s.compiler.source(ctx, who, view.Record())
	if err != nil {
		return "", err
	}
	text := source.Template
	if view.path != "" {
		nested, err := s.compiler.recompile(ctx, who, view, view.path)
		if err != nil {
			return "", err
		}
		text = cmp.Or(nested.Text, view.groupTemplate())
	}

	p, texts := view.Topology().Plan(), append(slices.Collect(maps.Values(source.Files)), source.Template)
	if !who.May(auth.Author) && (len(p.HiddenInputs)+len(p.HiddenTexts) > 0 ||
		slices.ContainsFunc(texts, hiding.MatchString) || view.Redactor().Text(text) != text) {
		return "", fault.New(fault.Forbidden, "a reader may not see the template of a stack with hidden parameters")
	}
	return text, nil
}
