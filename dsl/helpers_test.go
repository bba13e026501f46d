package dsl_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const header = "tosca_definitions_version: cloudify_dsl_1_5\nimports: [cloudify/types/types.yaml]\n"

var fileMarker = regexp.MustCompile(`(?m)^-- (.+) --\n`)

// sourceOf reads a txtar archive whose first, unnamed part is main.yaml.
func sourceOf(archive string) dsl.Source {
	texts := fileMarker.Split(archive, -1)
	files := fstest.MapFS{"main.yaml": {Data: []byte(texts[0])}}
	for i, marker := range fileMarker.FindAllStringSubmatch(archive, len(texts)-1) {
		files[marker[1]] = &fstest.MapFile{Data: []byte(texts[i+1])}
	}
	return dsl.Source{Files: files, Main: "main.yaml"}
}

func compile(t testing.TB, src dsl.Source, options dsl.Options, inputs dsl.Inputs) (*plan.Plan, diag.List) {
	t.Helper()
	b, problems := dsl.Parse(t.Context(), src, options)
	if b == nil {
		return nil, problems
	}
	p, more := b.Plan(inputs)
	return p, append(problems, more...)
}

func mustCompile(t testing.TB, archive string, options dsl.Options, inputs dsl.Inputs) *plan.Plan {
	t.Helper()
	p, problems := compile(t, sourceOf(archive), options, inputs)
	if p == nil {
		t.Fatal(problems)
	}
	return p
}

func counter() func() string {
	last := 0
	return func() string {
		last++
		return strconv.Itoa(last)
	}
}

// document returns the plan as "blueprints compile --json" prints it, but with
// the nodes by id, and each node's number of instances under "count".
func document(t testing.TB, p *plan.Plan) map[string]any {
	t.Helper()
	instances, err := plan.Expand(p, counter())
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := json.Marshal(plan.Describe(p, instances))
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := value.ParseJSON(encoded)
	if err != nil {
		t.Fatal(err)
	}
	doc, nodes, counts := decoded.(map[string]any), map[string]any{}, map[plan.NodeID]int64{}
	for _, instance := range instances {
		counts[instance.Node]++
	}
	for i, node := range doc["nodes"].([]any) {
		node.(map[string]any)["count"] = counts[p.Nodes[i].ID]
		nodes[string(p.Nodes[i].ID)] = node
	}
	doc["nodes"] = nodes
	return doc
}

// at follows a path of keys and indexes that are separated by spaces.
func at(v any, path string) any {
	for step := range strings.FieldsSeq(path) {
		switch holder := v.(type) {
		case map[string]any:
			v = holder[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index >= len(holder) {
				return nil
			}
			v = holder[index]
		default:
			return nil
		}
	}
	return v
}
