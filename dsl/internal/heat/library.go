package heat

import (
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// library is the built-in resource types by name.
type library map[string]*resourceType

// resourceType is one entry of a plugin's type file; see plan.ResourceTypes.
type resourceType struct {
	name       string
	properties any
	attributes []any
	// updates tells that the type takes some changes in place.
	updates bool
	// open types have attributes beyond those that they list.
	open bool
	// stateless types leave nothing to delete.
	stateless bool
	snapshots bool
	// checked types can be updated in place, checked and healed.
	checked bool
}

// lastLibrary spares each expansion the reading of the same texts. Compilations
// share it, and so never modify a resourceType.
var lastLibrary struct {
	sync.Mutex
	texts []string
	types library
}

func readLibrary(files []plan.TypeFile, report *diag.Report) library {
	var texts []string
	for _, file := range files {
		if file.Package == plan.ResourceTypes {
			texts = append(texts, file.Source)
		}
	}
	lastLibrary.Lock()
	defer lastLibrary.Unlock()
	if lastLibrary.types != nil && slices.Equal(lastLibrary.texts, texts) {
		return lastLibrary.types
	}
	failures := report.Failures()
	types := parseLibrary(texts, report)
	if report.Failures() == failures {
		lastLibrary.texts, lastLibrary.types = slices.Clone(texts), types
	}
	return types
}

func parseLibrary(texts []string, report *diag.Report) library {
	types := library{}
	for _, text := range texts {
		for _, entry := range yaml.Parse("built-in resource types", []byte(text), nil, report).Pairs() {
			body, _ := entry.Value.Value().(map[string]any)
			t := &resourceType{
				name: entry.Key, properties: body["properties"], updates: body["updates"] == true,
				open: body["any_attribute"] == true, stateless: body["stateless"] == true, snapshots: body["snapshots"] == true,
				checked: body["checked"] == true,
			}
			t.attributes, _ = body["attributes"].([]any)
			types[entry.Key] = t
		}
	}
	return types
}
