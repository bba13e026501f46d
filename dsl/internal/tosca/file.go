package tosca

import (
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// file is one TOSCA file with what it defines and imports.
type file struct {
	at      source.Location
	root    *yaml.Node
	version version
	imports []imported
	// prefixed tells that some file imports it under a prefix.
	prefixed bool
	// types has those that the file defines itself, by kind.
	types        [kinds]table[entityType]
	functions    map[string]*function
	repositories map[string]repository
	// main is the file that the compiling began with, or nil in a built-in file.
	main *file
	// loaded has, in the main file, all the files in the order of their first import.
	loaded []*file
}

// imported is a file whose names are used with a prefix, or with none.
type imported struct {
	*file
	prefix string
}

type repository struct {
	url string
	// restricted tells that it states a credential.
	restricted bool
	entry      yaml.Entry
}

// template returns the section that holds the file's service template, which may be absent.
func (f *file) template() yaml.Entry { return either(f.root, "service_template", "topology_template") }

// hasOwnService tells that the file has a service template, and one that is not meant to stand for a node.
func (f *file) hasOwnService() bool {
	return f.template().Value != nil && f.template().Value.Get("substitution_mappings") == nil
}

// readSections checks the top of a file, and notes what it defines.
func (r reader) readSections() {
	allowed := []string{versionKey, "dsl_definitions", "repositories", "imports"}
	for k := range kinds {
		allowed = append(allowed, k.section())
	}
	if r.version == two {
		allowed = append(allowed, "profile", "functions", "service_template")
	}
	r.filled(r.keys(yaml.Entry{Key: "a TOSCA file", Pos: r.root.Pos, Value: r.root}, allowed, "topology_template",
		"namespace", "tosca_default_namespace", "template_name", "template_author", "template_version"))
	if r.version == two {
		r.checkProfileAndAnchors()
	}
	for k := range kinds {
		for _, entry := range r.named(r.root.Find(k.section())) {
			r.types[k].set(entry.Key, &entityType{kind: k, name: entry.Key, entry: entry, in: r.file})
		}
	}
	r.repositories = map[string]repository{}
	for _, entry := range r.named(r.root.Find("repositories")) {
		r.repositories[entry.Key] = r.readRepository(entry)
	}
	r.functions = map[string]*function{}
	for _, entry := range r.named(r.root.Find("functions")) {
		r.functions[entry.Key] = &function{entry: entry}
	}
}

func (r reader) checkProfileAndAnchors() {
	// A profile may come with templates that implement its types.
	if r.Text(r.root.Find("profile")) != "" && r.hasOwnService() {
		r.Errorf(r.template().Pos, "a file that defines a profile cannot have a service template too")
	}
	for _, entry := range r.Entries(r.root.Find("dsl_definitions")) {
		if !entry.Value.Anchored {
			r.Errorf(entry.Pos, "%q in dsl_definitions has no anchor, so nothing can use it", entry.Key).
				Hint = "write " + entry.Key + ": &" + entry.Key
		}
	}
}

func (r reader) readRepository(e yaml.Entry) repository {
	if isText(e.Value) {
		return repository{url: textOf(e.Value), entry: e}
	}
	n := r.keys(e, []string{"url", "credential"})
	if credential := n.Find("credential"); credential.Value != nil {
		r.Withhold(credential.Places()...)
	}
	return repository{r.Text(r.Require(e, "url")), n.Get("credential") != nil, e}
}
