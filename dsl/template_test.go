package dsl_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

const hot = "heat_template_version: 2021-04-16\n"

func resourceTypes(t testing.TB) (options dsl.Options) {
	paths, err := filepath.Glob("../plugins/heat/types/*.yaml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no resource types: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		options.Types = append(options.Types, dsl.TypeFile{Package: plan.ResourceTypes, Source: string(text)})
	}
	return options
}

func TestTemplateFunctions(t *testing.T) {
	options := resourceTypes(t)
	const parameters = "parameters: {list: {type: comma_delimited_list, default: 'a,b'}, " +
		"map: {type: json, default: {k: [1, 2.0]}}}\n"
	for expression, want := range map[string]string{
		`{get_param: [list, 1]}`:      `"b"`,
		`{get_param: [map, missing]}`: `""`,
		`{str_replace: {template: $a $ab, params: {$a: $ab, $ab: {get_param: map}}}}`:    `"$ab {\"k\": [1, 2.0]}"`,
		`{list_join: ['-', {get_param: list}, [c]]}`:                                     `"a-b-c"`,
		`{str_split: [':', 'x:y', 1]}`:                                                   `"y"`,
		`{repeat: {for_each: {P: [z, y], H: {get_param: list}}, template: H.P}}`:         `["a.z", "b.z", "a.y", "b.y"]`,
		`{map_merge: [{a: 1, b: 1}, {b: 2}]}`:                                            `{"a": 1, "b": 2}`,
		`{map_replace: [{a: 1}, {keys: {a: b}}]}`:                                        `{"b": 1}`,
		`{list_concat_unique: [[1, 2], [2, 3]]}`:                                         `[1, 2, 3]`,
		`{filter: [[1], [1, 2]]}`:                                                        `[2]`,
		`{make_url: {scheme: http, host: '::1', port: 80, path: /a, query: {q: x y}}}`:   `"http://[::1]:80/a?q=x+y"`,
		`[{if: [{contains: [c, {get_param: list}]}, in]}, {if: [{not: false}, yes, 0]}]`: `[true]`,
		`{yaql: {expression: '$.data.k.where($ > 1).len()', data: {get_param: map}}}`:    `1`,

		`{digest: [md5, '']}`: `"d41d8cd98f00b204e9800998ecf8427e"`,
	} {
		p := mustCompile(t, hot+parameters+"outputs: {o: {value: "+expression+"}}", options, dsl.Inputs{})
		if got := value.SpacedJSON(p.Outputs["o"].Value.V); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestYAQL(t *testing.T) {
	options := resourceTypes(t)
	for expression, want := range map[string]string{
		`$.data.rightSplit(":", 1)`:                              `["host:80/a", "b"]`,
		`$.data.rightSplit(separator => "/", maxSplits => 1)[1]`: `"a:b"`,
		`regex("(.*?)/(x)?(.*)").split($.data)`:                  `["", "host:80", null, "a:b", ""]`,
		`regex("[0-9]+").search($.data)`:                         `"80"`,
		`regex("z").search($.data)`:                              `null`,
		`regex("[ab]").searchAll($.data)`:                        `["a", "b"]`,
		`regex("(\\w):(\\w)").replace($.data, "\\2$\\1", 1)`:     `"hos8$t0/a:b"`,
		`"{1}{{{0}}}".format(true, null)`:                        `"null{true}"`,
		`[" a ".trimLeft(), "xax".trimRight("x")]`:               `["a ", "xa"]`,
		`dict(a => 1, b => 2).deleteAll([a, c])`:                 `{"b": 2}`,
		`[1, 2, 2].toSet().difference([1]).union(3.repeat(2))`:   `[2, 3]`,
		`[].first(default => 7)`:                                 `7`,
	} {
		p := mustCompile(t, hot+"outputs: {o: {value: {yaql: {data: 'host:80/a:b', expression: '"+expression+"'}}}}", options,
			dsl.Inputs{})
		if got := value.SpacedJSON(p.Outputs["o"].Value.V); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}

func TestAConditionThatIsDecidedReadsNoMoreParameters(t *testing.T) {
	p := mustCompile(t, hot+`parameters: {role: {type: json, default: {}}}
conditions: {wanted: {or: [true, {get_param: [role, wanted]}]}}
resources: {a: {type: OS::Heat::None, condition: wanted}}`, resourceTypes(t), dsl.Inputs{})
	if p.Node("a") == nil {
		t.Error("the resource is left out")
	}
}

func TestCFNTakesTheShortFormsOfFunctions(t *testing.T) {
	const body = `
Parameters: {Size: {Type: String, Default: small}}
Conditions: {Small: !Equals [!Ref Size, small]}
Resources: {Word: {Type: OS::Heat::Value, Properties: {value: !Ref Size}}}
Outputs: {Said: {Value: !Join ['-', [!GetAtt Word.value, !If [Small, s, l]]]}}`
	p := mustCompile(t, "AWSTemplateFormatVersion: 2010-09-09"+body, resourceTypes(t), dsl.Inputs{})
	if got := p.Outputs["Said"].Value.V; got != "small-s" {
		t.Errorf("got %v", got)
	}
	if _, problems := compile(t, sourceOf(hot+"outputs: {o: {value: !Ref a}}"), resourceTypes(t),
		dsl.Inputs{}); !strings.Contains(
		problems.Error(),
		"YAML tag !Ref",
	) {
		t.Errorf("in HOT, got %v", problems)
	}
}

func TestAllOfATemplatesMistakesAreListedWithTheirPlaces(t *testing.T) {
	_, problems := compile(t, sourceOf(hot+`resources:
  a: {type: OS::Nova::Sever}
  b: {type: OS::Heat::RandomString, properties: {lenght: 3}}
  c: {type: OS::Heat::Value, properties: {value: {get_attr: [b, valeu]}}}
  d: {type: OS::Heat::None, depends_on: nobody}
  e: {type: OS::Heat::Value, properties: {value: {get_file: gone.sh}}}
`), resourceTypes(t), dsl.Inputs{})
	wanted := []string{
		"main.yaml:3:13", "OS::Nova::Server", "main.yaml:4:50", "length",
		"main.yaml:5:51", "main.yaml:6:41", "main.yaml:7:61",
	}
	for _, want := range wanted {
		if !strings.Contains(problems.Error(), want) {
			t.Errorf("no %q in:\n%v", want, problems)
		}
	}
}

func TestCFNCompilesWithConditionsAndMappings(t *testing.T) {
	p := mustCompile(t, `{"AWSTemplateFormatVersion": "2010-09-09",
	"Parameters": {"Size": {"Type": "String", "Default": "small"}},
	"Mappings": {"Sizes": {"small": {"Length": 4}}},
	"Conditions": {"Big": {"Fn::Equals": [{"Ref": "Size"}, "big"]}},
	"Resources": {
		"Extra": {"Type": "OS::Heat::None", "Condition": "Big"},
		"Word": {"Type": "OS::Heat::RandomString",
			"Properties": {"length": {"Fn::FindInMap": ["Sizes", {"Ref": "Size"}, "Length"]}}}}}`,
		resourceTypes(t), dsl.Inputs{})
	if len(p.Nodes) != 1 || p.Nodes[0].Properties["length"] != int64(4) {
		t.Errorf("got %v", document(t, p)["nodes"])
	}
}

func TestReadsSeesThroughNestedTemplatesAndConfigs(t *testing.T) {
	p := mustCompile(t, hot+`resources:
  script: {type: OS::Heat::SoftwareConfig}
  inner: {type: inner.yaml}
  mime: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: script}, filename: {get_attr: [inner, word]}}]}}
-- inner.yaml --
`+hot+`resources: {random: {type: OS::Heat::RandomString}}
outputs: {word: {value: {list_join: ['', [x, {get_attr: [random, value]}]]}}}`, resourceTypes(t), dsl.Inputs{})
	got := dsl.Reads(map[string]any(p.Node("mime").Properties))
	slices.Sort(got)
	if !slices.Equal(got, []plan.NodeID{"inner/random", "script"}) {
		t.Errorf("got %v", got)
	}
}

func TestAGroupsPropertiesChangeWithTheFilesOfItsMembers(t *testing.T) {
	group := func(script string) map[string]any {
		return mustCompile(
			t,
			hot+"resources: {g: {type: OS::Heat::ResourceGroup, properties: {resource_def: {type: m.yaml}}}}\n-- m.yaml --\n"+
				hot+"outputs: {o: {value: {get_file: s.sh}}}\n-- s.sh --\n"+script,
			resourceTypes(t),
			dsl.Inputs{},
		).Node("g").
			Properties
	}
	if one := group("one"); !value.Equal(one, group("one")) || value.Equal(one, group("two")) {
		t.Error("the properties must differ if, and only if, a file does")
	}
}

func TestATemplateThatExplodesMeetsALimit(t *testing.T) {
	repeat := func(count int, format string) string {
		var b strings.Builder
		for i := range count {
			fmt.Fprintf(&b, format, i, i+1)
		}
		return b.String()
	}
	const group = "{type: OS::Heat::ResourceGroup, properties: {count: %d, resource_def: %s}}"
	const none = "{type: OS::Heat::None}"
	hundred := "[" + strings.Repeat("x,", 100) + "]"
	for name, archive := range map[string]string{
		"self":             hot + "resources: {a: {type: main.yaml}, b: {type: main.yaml}}",
		"self in a group":  hot + "resources: {a: " + fmt.Sprintf(group, 2, "{type: main.yaml}") + "}",
		"group":            hot + "resources: {a: " + fmt.Sprintf(group, 1_000_000_000, none) + "}",
		"groups of groups": hot + "resources: {a: " + fmt.Sprintf(group, 9000, fmt.Sprintf(group, 9000, none)) + "}",
		"doubling text": hot + "resources:\n  v60: {type: OS::Heat::Value, properties: {value: text}}\n" +
			repeat(60, "  v%d: {type: OS::Heat::Value, properties: {value: {list_join: "+
				"['', [{get_attr: [v%[2]d, value]}, {get_attr: [v%[2]d, value]}]]}}}\n"),
		"repeat": hot + "resources: {a: {type: OS::Heat::Value, properties: {value: {repeat: {template: t, for_each: {" +
			repeat(6, "k%d%d: "+hundred+",") + "}}}}}}",
		"yaql": hot + "resources: {a: {type: OS::Heat::Value, properties: {value: {yaql: {data: " + hundred +
			", expression: \"let(l => $.data) -> $l.select($l.select($l.select($l.select($l))))\"}}}}}",
	} {
		t.Run(name, func(t *testing.T) {
			if p, problems := compile(t, sourceOf(archive), resourceTypes(t), dsl.Inputs{}); p != nil ||
				!strings.Contains(problems.Error(), "limit") {
				t.Errorf("got %.500v", problems)
			}
		})
	}
}
