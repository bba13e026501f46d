package cfygo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	goyaml "gopkg.in/yaml.v3"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat"
)

const (
	samplesFile  = "testdata/survival/samples.yaml"
	survivalFile = "testdata/survival/table.tsv"
)

// outcome is what an update did to a resource.
type outcome string

const (
	kept     outcome = "kept"
	replaced outcome = "replaced"
	// refused and failed resources are still there. The first was not touched.
	refused outcome = "refused"
	failed  outcome = "failed"
	// stuck is a replacement that failed, as when the successor needs what the resource holds.
	stuck outcome = "stuck"
	// A skipped property has no sample, and an untried one has one that has yet to run to its end.
	skipped outcome = "skipped"
	untried outcome = "untried"
)

// survivalRow is one line of the table. Its schema is Heat's word for the property.
type survivalRow struct {
	typeName, property, schema string
	heat, ours                 outcome
}

func readSurvival(t *testing.T) (rows []survivalRow) {
	text, err := os.ReadFile(survivalFile)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		f := strings.Fields(line)
		if !strings.HasPrefix(line, "#") {
			rows = append(rows, survivalRow{f[0], f[1], f[2], outcome(f[3]), outcome(f[4])})
		}
	}
	return rows
}

type properties = map[string]any

// sampleBook is the file of samples, which says what its keys mean.
type sampleBook struct {
	Fixtures map[string]any
	Types    map[string]typeSamples
}

type typeSamples struct {
	Unavailable string
	// Newer lists the properties that the Heat of the table does not have yet.
	Newer            []string
	Admin, Last      bool
	Needs            []string
	Base             properties
	DependsOn        []string `yaml:"depends_on"`
	Samples          []sample
	Skipped, Differs map[string]string
}

type sample struct {
	From, To, Also  properties
	Alone, Collides bool
}

func readSamples(t *testing.T) (book sampleBook) {
	text, err := os.ReadFile(samplesFile)
	if err == nil {
		err = goyaml.Unmarshal(text, &book)
	}
	if err != nil {
		t.Fatal(err)
	}
	return book
}

func sampleName(i int) string { return fmt.Sprint("sample", i+1) }

// templates returns those before and after the update, for some of a type's samples.
func (b sampleBook) templates(typeName string, chosen []int, variable func(string) string) (both [2]string) {
	of := b.Types[typeName]
	for side := range both {
		resources := map[string]json.RawMessage{}
		for _, i := range chosen {
			s := of.Samples[i]
			layers := []properties{of.Base, s.From, s.To, s.Also}
			stated := properties{}
			for _, layer := range layers[:2+2*side] {
				maps.Copy(stated, layer)
			}
			maps.DeleteFunc(stated, func(_ string, v any) bool { return v == nil })
			all := b.fixturesOf(layers, of.DependsOn)
			all[sampleName(i)] = properties{
				"type": typeName, "properties": stated, "depends_on": append([]string{}, of.DependsOn...),
			}
			for name, resource := range all {
				text, _ := json.Marshal(resource)
				resources[numbered(name, i)] = json.RawMessage(numbered(string(text), i))
			}
		}
		text, _ := json.Marshal(properties{"heat_template_version": "2021-04-16", "resources": resources})
		both[side] = os.Expand(string(text), variable)
	}
	return both
}

var sampleNumber = regexp.MustCompile(`\$N\b`)

func numbered(text string, i int) string {
	return sampleNumber.ReplaceAllString(text, strconv.Itoa(i+1))
}

var namedResource = regexp.MustCompile(`"get_(?:resource|attr)":\[?"([^"]+)"`)

// fixturesOf returns those that are listed, or that v names at any remove.
func (b sampleBook) fixturesOf(v any, listed []string) map[string]any {
	found, queue := map[string]any{}, slices.Clone(listed)
	visit := func(v any) {
		text, _ := json.Marshal(v)
		for _, match := range namedResource.FindAllStringSubmatch(string(text), -1) {
			queue = append(queue, match[1])
		}
	}
	for visit(v); len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; found[name] == nil {
			found[name] = b.Fixtures[name]
			visit(found[name])
		}
	}
	return found
}

// TestRulesKeepWhatHeatKeeps holds the rules to what TestCloudSurvival has recorded.
func TestRulesKeepWhatHeatKeeps(t *testing.T) {
	book, plugin, recorded := readSamples(t), heat.New(), map[string]bool{}
	for _, row := range readSurvival(t) {
		recorded[row.typeName+" "+row.property] = true
		of := book.Types[row.typeName]
		i := slices.IndexFunc(of.Samples, func(s sample) bool { return s.To[row.property] != nil })
		var remedy plugins.Remedy
		switch {
		case i >= 0:
			remedy = remedyOfSample(t, plugin, book.templates(row.typeName, []int{i}, placeholder), sampleName(i))
		case plugin.Operations[row.typeName+".create"] == nil:
			continue
		default:
			node := &plan.Node{Operations: plan.Operations{
				"cloudify.interfaces.lifecycle.create": {Function: row.typeName + ".create"},
				"cloudify.interfaces.lifecycle.update": {Function: row.typeName + ".update"},
			}}
			remedy = plugin.Reviser.Remedy(plugins.Change{Node: node, Path: []string{row.property}})
		}
		if row.heat == skipped || row.heat == untried { // its schema speaks for Heat
			row.heat = map[string]outcome{"update_allowed": kept, "immutable": refused}[row.schema]
		}
		if heatKeeps(row.heat) && remedy == plugins.Replace || (row.heat == refused) != (remedy == plugins.Refuse) {
			t.Errorf("%s of %s takes remedy %d, but Heat has it %s", row.property, row.typeName, remedy, row.heat)
		}
	}
	for typeName, schema := range declaredTypes(t, plugin) {
		of, listed := book.Types[typeName]
		if !listed {
			t.Errorf("%s lacks %s", samplesFile, typeName)
		}
		for property := range schema.Properties {
			if !recorded[typeName+" "+property] && of.Unavailable == "" && !slices.Contains(of.Newer, property) {
				t.Errorf("%s lacks %s of %s", survivalFile, property, typeName)
			}
		}
	}
}

func heatKeeps(o outcome) bool { return o == kept || o == refused || o == failed }

// placeholder stands for a variable where no cloud is asked.
func placeholder(name string) string {
	return cmp.Or(map[string]string{"EXTERNAL_ADDRESS": "192.0.2.7"}[name], name)
}

type declaredType struct{ Properties map[string]any }

func declaredTypes(t *testing.T, plugin plugins.Plugin) (types map[string]declaredType) {
	for _, file := range plugin.Types {
		if err := goyaml.Unmarshal([]byte(file.Source), &types); err != nil {
			t.Fatal(err)
		}
	}
	return types
}

// remedyOfSample returns the greatest that the sample's node, or any inside it, takes.
func remedyOfSample(t *testing.T, plugin plugins.Plugin, templates [2]string, name string) (remedy plugins.Remedy) {
	var nodes [2]map[plan.NodeID]*plan.Node
	for side, text := range templates {
		source := dsl.Source{Files: fstest.MapFS{"main.yaml": {Data: []byte(text)}}, Main: "main.yaml"}
		parsed, problems := dsl.Parse(t.Context(), source, dsl.Options{Types: plugin.Types})
		if parsed == nil {
			t.Fatal(problems, text)
		}
		compiled, problems := parsed.Plan(dsl.Inputs{})
		if compiled == nil {
			t.Fatal(problems, text)
		}
		nodes[side] = map[plan.NodeID]*plan.Node{}
		for _, node := range compiled.Nodes {
			nodes[side][node.ID] = node
		}
	}
	for id, was := range nodes[0] {
		node := nodes[1][id]
		if top, _, _ := strings.Cut(string(id), "/"); top != name {
			continue
		} else if node == nil {
			return plugins.Replace
		}
		stated := slices.AppendSeq(slices.Collect(maps.Keys(was.Properties)), maps.Keys(node.Properties))
		for _, property := range stated {
			change := plugins.Change{Node: node, Path: []string{property}}
			change.Old, change.New = was.Properties[property], node.Properties[property]
			if !value.Equal(change.Old, change.New) {
				remedy = max(remedy, plugin.Reviser.Remedy(change))
			}
		}
	}
	return remedy
}
