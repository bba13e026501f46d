package cloudify

import (
	"fmt"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/internal/shape"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// versionKey is the key that marks a file as a blueprint.
const versionKey = "tosca_definitions_version"

// version is the minor number of a DSL version.
type version int

const (
	dsl10 version = iota
	dsl11
	dsl12
	dsl13
	dsl14
	dsl15
)

func (v version) String() string { return "cloudify_dsl_" + v.number() }

// number is such as "1_3".
func (v version) number() string { return fmt.Sprintf("1_%d", int(v)) }

// readVersion falls back on the latest version, which draws no further errors.
func (c *compiler) readVersion(root *yaml.Node) {
	if root.Get(versionKey).IsNull() {
		c.Errorf(root.Pos, "the main file needs a %s", versionKey).Hint = fmt.Sprintf("start it with %q",
			versionKey+": "+dsl13.String())
	}
	var known bool
	c.version, known = c.versionOf(root)
	if !known {
		c.version = dsl15
	}
}

func (c *compiler) versionOf(root *yaml.Node) (version, bool) {
	field := root.Find(versionKey)
	var names []string
	for v := range dsl15 + 1 {
		names = append(names, v.String())
	}
	stated, isText := field.Value.AsString()
	found := slices.Index(names, c.Text(field))
	if isText && found < 0 {
		c.Errorf(shape.At(field), "%q is not a known version of the language", stated).Hint = fmt.Sprintf(
			"the versions are %s to %s, tosca_simple_yaml_1_0 to 1_3, and tosca_2_0", dsl10, dsl15)
	}
	return version(found), found >= 0
}

// since returns a field after checking that the blueprint's version has it.
func (c *compiler) since(first version, in *document, field yaml.Entry) yaml.Entry {
	if !field.Value.IsNull() && in.origin == own {
		c.version.require(first, field.Key, field.Pos, c.Report)
	}
	return field
}

func (v version) require(first version, feature string, pos diag.Pos, report *diag.Report) {
	if v < first {
		report.Errorf(pos, "%s needs %s, but the blueprint declares %s", feature, first, v).
			Hint = "raise " + versionKey + " in the main file"
	}
}
