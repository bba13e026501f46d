package heat

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins"
)

var rewriteManual = flag.Bool("rewrite-manual", false, "rewrite the manual's reference of resource types")

const referenceIntro = `<!-- "make manual" writes this page from plugins/heat/types and plugins/heat/updates.yaml. -->
# Resource types of templates

These are all the types that a [HOT or CFN template](../heat.md) can use. A row such as ` + "`networks[].port`" + `
is a field of each item of a list. "On change" says what an [update](../day-two.md) does when the property changes:

| On change | Meaning |
|---|---|
| in place | the resource is updated. A server's update policies can ask for a replacement instead |
| replace | a new resource is made, and the old one is deleted |
| stored | nothing runs: the value counts later, or the cloud has no place for it |
| refused | the update is refused, as in Heat |

Groups and nested templates are always updated in place, and each resource inside them follows its own rules.
`

var remedyWords = map[plugins.Remedy]string{
	plugins.Nothing: "stored", plugins.InPlace: "in place", plugins.Replace: "replace", plugins.Refuse: "refused",
}

func TestTheManualListsEveryType(t *testing.T) {
	const path = "../../docs/reference/template-types.md"
	types := map[string]any{}
	for _, file := range typeFiles() {
		declared, err := yaml.Decode("types", []byte(file.Source))
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(types, declared.(map[string]any))
	}
	want := referenceIntro
	for _, name := range slices.Sorted(maps.Keys(types)) {
		declaration, _ := types[name].(map[string]any)
		want += typeSection(name, declaration)
	}
	if *rewriteManual {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != want {
		t.Errorf("%s is out of date: run make manual", path)
	}
}

func typeSection(name string, declaration map[string]any) string {
	var section strings.Builder
	fmt.Fprintf(&section, "\n## %s\n", name)
	if attributes := value.Strings(declaration["attributes"]); len(attributes) > 0 {
		fmt.Fprintf(&section, "Attributes: `%s`.\n\n", strings.Join(attributes, "`, `"))
	}
	properties, _ := declaration["properties"].(map[string]any)
	if len(properties) == 0 {
		return section.String() + "It declares no properties.\n"
	}
	section.WriteString("| Property | Type | Default | Constraints | On change |\n|---|---|---|---|---|\n")
	for _, property := range slices.Sorted(maps.Keys(properties)) {
		if mapped := cloudTypes()[name]; mapped != nil && slices.Contains(mapped.refused, property) {
			fmt.Fprintf(&section, "| `%s` | | | **not supported** | |\n", property)
			continue
		}
		onChange := "in place"
		if remedy, ruled := updateRules()[name][property]; ruled {
			onChange = remedyWords[remedy]
		}
		section.WriteString(propertyRows(property, properties[property], onChange))
	}
	return section.String()
}

// fullSchema also takes the short form of a schema, which is the type alone.
func fullSchema(declared any) map[string]any {
	if schema, ok := declared.(map[string]any); ok {
		return schema
	}
	return map[string]any{"type": declared}
}

// propertyRows returns the row of a property, and those of the fields within it.
func propertyRows(path string, declared any, onChange string) string {
	schema := fullSchema(declared)
	typeName, constraints, fieldsPath := value.Text(schema["type"]), constraintWords(schema), path
	fields, _ := schema["fields"].(map[string]any)
	if schema["items"] != nil {
		item := fullSchema(schema["items"])
		typeName += " of " + value.Text(item["type"])
		constraints = append(constraints, constraintWords(item)...)
		fields, _ = item["fields"].(map[string]any)
		fieldsPath += "[]"
	}
	var fallback string
	if schema["required"] == true {
		fallback = "required"
	} else if schema["default"] != nil {
		fallback = "`" + value.SpacedJSON(schema["default"]) + "`"
	}
	cells := strings.ReplaceAll(strings.Join(constraints, "; "), "|", `\|`)
	rows := fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", path, typeName, fallback, cells, onChange)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		rows += propertyRows(fieldsPath+"."+field, fields[field], "")
	}
	return rows
}

func constraintWords(schema map[string]any) (words []string) {
	if allowed, _ := schema["allowed_values"].([]any); allowed != nil {
		var texts []string
		for _, one := range allowed {
			texts = append(texts, value.Text(one))
		}
		words = append(words, "one of `"+strings.Join(texts, "`, `")+"`")
	}
	for _, measure := range [][2]string{{"range", ""}, {"length", "length "}} {
		bounds, _ := schema[measure[0]].(map[string]any)
		for _, end := range [][2]string{{"min", "at least "}, {"max", "at most "}} {
			if bound := bounds[end[0]]; bound != nil {
				words = append(words, measure[1]+end[1]+value.Text(bound))
			}
		}
	}
	for _, named := range [][2]string{{"allowed_pattern", "matches "}, {"custom_constraint", ""}, {"was", "formerly "}} {
		if text, stated := schema[named[0]].(string); stated {
			words = append(words, named[1]+"`"+text+"`")
		}
	}
	return words
}
