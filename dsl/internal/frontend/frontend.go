// Package frontend is what package dsl asks of each language.
package frontend

import (
	"context"
	"io/fs"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Language is one front end. All that it knows must end up in a plan, or in its Functions.
type Language interface {
	// Recognizes tells a main file of its own, even one that has mistakes.
	Recognizes(root *yaml.Node) bool
	// Parse checks all that needs no inputs. Its result is usable only if it has reported no error.
	Parse(ctx context.Context, request Request, report *diag.Report) Parsed
	// Files lists those that the request needs, or is nil if it needs its whole folder.
	Files(ctx context.Context, request Request) []string
	// Functions are those that its plans call at run time. No two languages may share a name.
	Functions() expr.Functions
	// HiddenInputs returns, for any file that may be of the language, the hidden inputs that
	// it declares, each with its default or nil.
	HiddenInputs(root *yaml.Node) map[string]*yaml.Node
}

// Archiver is a Language whose archives have their own way to name the main file.
type Archiver interface {
	// Entry returns that file, or "" if the files do not tell.
	Entry(ctx context.Context, files fs.FS) (string, error)
}

// Request is a main file with all that it may reach.
type Request struct {
	// Shallow and MaxResources are as in dsl.Options.
	Shallow      bool
	MaxResources int
	Main         source.Location
	Root         *yaml.Node
	// Environments are in order: later ones win.
	Environments []source.Location
	Types        []plan.TypeFile
	Fetch        source.Fetch
	ImportMap    map[string]string
	// Plugins is nil if no uploaded ones are at hand.
	Plugins plan.Catalog
	// Uploaded is nil, or returns the files of a blueprint that has been uploaded.
	Uploaded func(ctx context.Context, id string) (files fs.FS, main string, err error)
}

// Parsed is a checked main file that waits for its inputs.
type Parsed struct {
	Description string
	Inputs      map[string]plan.Parameter
	InputGroups []plan.InputGroup
	// Imported lists the ids of the uploaded blueprints that it uses.
	Imported []string
	// Uploads has the ids of the uploaded plugins that it uses.
	Uploads []string
	Labels  map[string][]string
	// IsTemplate is as in package dsl.
	IsTemplate bool
	// Plan is safe for concurrent use. Texts are inputs that are yet to be read as their
	// types. It returns a plan even if it lists errors, which can then be checked but not run.
	Plan func(values value.Map, texts map[string]string) (*plan.Plan, diag.List)
	// Stacks is as in package dsl, and nil unless IsTemplate.
	Stacks func(values value.Map) plan.Stacks
}

// Concealer is a Language whose files may have secrets elsewhere than in hidden inputs.
type Concealer interface {
	// Secrets looks through all the documents of a source, of whatever language. It returns the values that
	// are secret, and the names under which any other value is.
	Secrets(documents []*yaml.Node) (values []*yaml.Node, names []string)
}
