package tosca

import (
	"embed"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/source"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

//go:embed normative/*.yaml
var normativeFiles embed.FS

// The built-in files are made when they are first needed, and not changed afterwards.
var simpleTypes, nfvTypes struct {
	once sync.Once
	file *file
}

func simpleProfile() *file {
	simpleTypes.once.Do(func() { simpleTypes.file = builtIn("simple.yaml") })
	return simpleTypes.file
}

func nfvProfile() *file {
	nfvTypes.once.Do(func() { nfvTypes.file = builtIn("nfv.yaml", imported{file: simpleProfile()}) })
	return nfvTypes.file
}

func simpleProfileNames() []string {
	return []string{"org.oasis-open.simple:2.0", "org.oasis-open.tosca.simple:2.0", "org.oasis-open.simple:1.3"}
}

func builtIn(name string, imports ...imported) *file {
	report := &diag.Report{}
	data, _ := normativeFiles.ReadFile("normative/" + name) // a missing file has no types, which any test shows
	f := &file{at: source.Location{Path: "(normative)/" + name}, imports: imports}
	f.root = yaml.Parse(f.at.String(), data, nil, report)
	f.reader(report).readSections()
	for k := range kinds {
		own := f.types[k].clone()
		for _, t := range own.all() {
			for _, alias := range aliases(t.name) {
				if f.types[k].get(alias) == nil {
					f.types[k].byName[alias] = t
				}
			}
		}
	}
	define([]*file{f}, report)
	if problems := report.List(); len(problems) > 0 {
		panic(problems.Error())
	}
	return f
}

// aliases returns the other names of a normative type: its shorthands, and its names in other versions.
func aliases(name string) (others []string) {
	parts := strings.SplitN(name, ".", 3)
	shorthands := []string{parts[2]}
	for _, family := range []string{"network.", "Storage.", "Implementation.", "node.lifecycle.", "relationship."} {
		if rest, found := strings.CutPrefix(parts[2], family); found {
			shorthands = append(shorthands, rest)
			others = append(others, parts[0]+"."+parts[1]+"."+rest)
		}
	}
	for _, shorthand := range shorthands {
		others = append(others, shorthand, "tosca:"+shorthand)
	}
	return append(others, strings.NewReplacer("node.l", "L", "relationship.", "Relationship.").Replace(parts[2]))
}
