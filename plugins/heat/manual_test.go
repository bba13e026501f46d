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
)

var rewriteManual = flag.Bool("rewrite-manual", false, "rewrite the table of types in docs/heat.md")

func typeTable(t *testing.T) string {
	types := map[string]any{}
	for _, file := range typeFiles() {
		declared, err := yaml.Decode("types", []byte(file.Source))
		if err != nil {
			t.Fatal(err)
		}
		maps.Copy(types, mappingOf(declared))
	}
	var table strings.Builder
	table.WriteString("| Type | Attributes | Refused properties |\n|---|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(types)) {
		var refused []string
		if mapped := cloudTypes()[name]; mapped != nil {
			refused = mapped.refused
		}
		attributes := value.Strings(mappingOf(types[name])["attributes"])
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", name, strings.Join(attributes, ", "), strings.Join(refused, ", "))
	}
	return table.String()
}

func TestTheManualListsEveryType(t *testing.T) {
	const path, marker = "../../docs/heat.md", "<!-- go test ./plugins/heat -run Manual -rewrite-manual writes the rest of this page. -->\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, table, _ := strings.Cut(string(page), marker)
	switch want := typeTable(t); {
	case *rewriteManual:
		if err := os.WriteFile(path, []byte(prose+marker+want), 0o600); err != nil {
			t.Fatal(err)
		}
	case table != want:
		t.Error("docs/heat.md is out of date: run go test ./plugins/heat -run Manual -rewrite-manual")
	}
}
