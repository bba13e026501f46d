package tosca

import (
	"maps"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/service"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

const versionKey = "tosca_definitions_version"

// version tells apart the grammars. Those of 1.0 to 1.3 are read as one, since files in use mix them.
type version int

const (
	// early is 1.0 to 1.2, and earlyForNFV the same with the types for network functions.
	early version = iota
	earlyForNFV
	simple
	two
)

func versions() map[string]version {
	return map[string]version{
		"tosca_simple_yaml_1_0": early, "tosca_simple_yaml_1_1": early, "tosca_simple_yaml_1_2": early,
		"tosca_simple_yaml_1_3": simple, "tosca_2_0": two, "tosca_simple_profile_for_nfv_1_0_0": earlyForNFV,
	}
}

// fault reports a mistake that the tools of the early versions let pass, so that published files have it.
// Such a file can still be checked and drawn, but not deployed.
func (v version) fault(report *diag.Report, pos diag.Pos, format string, args ...any) *diag.Diagnostic {
	if v < simple {
		return service.Obstacle(report, pos, format, args...)
	}
	return report.Errorf(pos, format, args...)
}

// versionURL and a number such as 1.3 are another name for a version.
const versionURL = "http://docs.oasis-open.org/tosca/ns/simple/yaml/"

func isTOSCA(root *yaml.Node) bool {
	stated, _ := root.Get(versionKey).AsString()
	return strings.HasPrefix(strings.ToLower(stated), "tosca") || strings.HasPrefix(stated, versionURL)
}

// versionOf takes a file that states none for one of its importer's.
func versionOf(root *yaml.Node, importer version, r shape.Reader) version {
	field := root.Find(versionKey)
	if field.Value == nil && importer != two {
		return importer
	} else if field.Value.IsNull() {
		r.Errorf(root.Pos, "the file needs a %s", versionKey)
		return importer
	}
	stated := r.Text(field)
	if number, isURL := strings.CutPrefix(stated, versionURL); isURL {
		stated = "tosca_simple_yaml_" + strings.ReplaceAll(number, ".", "_")
	}
	v, known := versions()[strings.Replace(stated, "yaml_1_0_0", "yaml_1_0", 1)]
	if !known {
		r.Errorf(shape.At(field), "%q is not a known version of TOSCA", stated).Hint = diag.Suggest(stated,
			maps.Keys(versions()))
	} else if v == two && root.Entries[0].Key != versionKey {
		r.Errorf(field.Pos, "%s must be the first key of the file", versionKey)
	}
	return v
}
