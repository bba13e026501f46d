package cloudify

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/plugins"
)

// marker is a secret of one type, as JSON. Each of its parts holds one of its needles.
type marker struct {
	kind, json string
	needles    []string
}

func markers(random *rand.Rand) []marker {
	word := func() string { return fmt.Sprintf("Mk%dq", 1e8+random.IntN(9e8)) }
	a, b, number := word(), word(), fmt.Sprint(1e8+random.IntN(9e8))
	return []marker{
		{"string", fmt.Sprintf("%q", a+`@"/ é,`+b), []string{a, b}},
		{"string", fmt.Sprintf("%q", a+",\n"+b+"\n"), []string{a, b}},
		{"number", number, []string{number}},
		{"number", number + ".5", []string{number}},
		{"boolean", fmt.Sprint(random.IntN(2) == 0), nil},
		{"list", fmt.Sprintf("[%q, %q]", a, b), []string{a, b}},
		{"dict", fmt.Sprintf(`{%q: [%s], "user": %q}`, a+"-as-a-key", number, b), []string{a, b, number}},
	}
}

// steps holds, by function, an expression that makes a text of the text that stands for its $.
type steps map[string]string

var blueprintSteps = steps{
	"concat":         `{concat: [a, $, z]}`,
	"merge":          `{concat: [{merge: [{a: 1}, {b: $}]}]}`,
	"string_find":    `{concat: [{string_find: [$, "1"]}]}`,
	"string_replace": `{string_replace: [$, "k", "-"]}`,
	"string_split":   `{concat: [{string_split: [$, "k"]}]}`,
	"string_lower":   `{string_lower: $}`,
	"string_upper":   `{string_upper: $}`,
}

var templateSteps = steps{
	"str_replace":         `{str_replace: {template: a X z, params: {X: $}}}`,
	"str_replace_strict":  `{str_replace_strict: {template: X, params: {X: {nested: $}}}}`,
	"str_replace_vstrict": `{str_replace_vstrict: {template: X., params: {X: [$]}}}`,
	"list_join":           `{list_join: ["-", [a, $]]}`,
	"str_split":           `{list_join: ["+", {str_split: ["k", $]}]}`,
	"digest":              `{digest: [sha256, $]}`,
	"make_url":            `{make_url: {scheme: db, host: h, username: u, password: $, query: {q: $}}}`,
	"repeat":              `{list_join: ["", {repeat: {for_each: {X: [$]}, template: {X-key: X}}}]}`,
	"map_merge":           `{list_join: ["", [{map_merge: [{a: 1}, {b: $}]}]]}`,
	"map_replace":         `{list_join: ["", [{map_replace: [{a: x}, {keys: {a: $}, values: {x: $}}]}]]}`,
	"yaql":                `{yaql: {expression: "str(len(DOLLAR.data)) + DOLLAR.data.toUpper()", data: $}}`,
	"if":                  `{if: [{not: {equals: [1, 2]}}, $, other]}`,
	"filter":              `{list_join: ["", {filter: [[a], [a, $]]}]}`,
	"list_concat":         `{list_join: ["", {list_concat: [[a], [$]]}]}`,
	"list_concat_unique":  `{list_join: ["", {list_concat_unique: [[a], [$, $]]}]}`,
	"contains":            `{str_replace: {template: X, params: {X: {contains: ["1", $]}}}}`,
}

var cfnSteps = steps{
	"Fn::Replace": `{"Fn::Replace": [{X: $}, a X z]}`,
	"Fn::Join":    `{"Fn::Join": ["-", [a, $]]}`,
	"Fn::Split":   `{"Fn::Join": ["+", {"Fn::Split": ["k", $]}]}`,
	"Fn::Select":  `{"Fn::Select": [1, [a, $]]}`,
	"Fn::Base64":  `{"Fn::Base64": $}`,
	"Fn::If":      `{"Fn::If": [always, $, other]}`,
	"Fn::MemberListToMap": `{"Fn::Select": [k, {"Fn::MemberListToMap": [N, V, [.member.0.N=k, ` +
		`{"Fn::Join": ["", [.member.0.V=, $]]}]]}]}`,
}

// chains returns, for each function, an expression that ends in it after up to two others.
func (s steps) chains(seed uint64, text string) (chains []string) {
	random, names := rand.New(rand.NewPCG(seed, 0)), slices.Sorted(maps.Keys(s))
	for _, last := range names {
		chain := text
		for range random.IntN(3) {
			chain = strings.ReplaceAll(s[names[random.IntN(len(names))]], "$", chain)
		}
		chains = append(chains, strings.ReplaceAll(strings.ReplaceAll(s[last], "$", chain), "DOLLAR", "$"))
	}
	return chains
}

// subject is the files of a deployment, with the secret that is stored for it, if any.
type subject struct {
	files        map[string]string
	inputs       string
	secret       string
	environments []string
}

// language writes a subject that passes m through each function, both before and during the run.
type language func(seed uint64, m marker, hidden bool) subject

func hot(seed uint64, m marker, hidden bool) subject {
	asText := `{str_replace: {template: X, params: {X: {get_param: m}}}}`
	chains := slices.Concat(templateSteps.chains(seed, asText), templateSteps.chains(seed+1, `{get_attr: [late, output]}`))
	all := "[{get_param: m}, " + strings.Join(chains, ", ") + "]"
	kind := strings.NewReplacer("list", "comma_delimited_list", "dict", "json").Replace(m.kind)
	return subject{environments: []string{"env.yaml"}, files: map[string]string{
		"env.yaml": "parameter_defaults: {m: " + m.json + "}\n",
		"member.yaml": `
heat_template_version: wallaby
parameters: {all: {type: json}, text: {type: string}}
resources:
  kept: {type: OS::Heat::Value, properties: {value: [{get_param: [all, 0]}, {str_split: [k, {get_param: text}]}]}}
  meta: {type: OS::Heat::Value, properties: {value: {resource_facade: metadata}}}
outputs: {kept: {value: {get_attr: [kept, value]}}}`,
		"blueprint.yaml": fmt.Sprintf(`
heat_template_version: wallaby
parameters: {m: {type: %s, hidden: %t}}
resources:
  late: {type: OS::Heat::TestResource, properties: {value: %[3]s}}
  all: {type: OS::Heat::Value, properties: {value: %[4]s}}
  yaml: {type: OS::Heat::CloudConfig, properties: {cloud_config: {é: {get_param: m}, text: %[3]s}}}
  mime: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: yaml}}]}}
  nested: {type: member.yaml, properties: {all: %[4]s, text: %[3]s}, metadata: {m: {get_param: m}}}
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: 2, resource_def: {type: member.yaml, properties: {all: %[4]s, text: %[3]s}}}
outputs:
  it: {value: [{get_attr: [all, value]}, {get_attr: [nested, kept]}, {get_attr: [group, kept]}]}
`, kind, hidden, asText, all),
	}}
}

func cfn(seed uint64, m marker, hidden bool) subject {
	asText := `{"Fn::Replace": [{X: {Ref: m}}, X]}`
	switch m.kind {
	case "list":
		asText = `{"Fn::Join": [",", {Ref: m}]}`
	case "dict":
		asText = `{"Fn::Select": [user, {Ref: m}]}`
	}
	chains := slices.Concat(cfnSteps.chains(seed, asText), cfnSteps.chains(seed+1, `{"Fn::GetAtt": [late, output]}`))
	kinds := map[string]string{
		"string": "String", "number": "Number", "boolean": "Boolean", "list": "CommaDelimitedList", "dict": "Json",
	}
	return subject{inputs: `{"m": ` + m.json + `}`, files: map[string]string{"blueprint.yaml": fmt.Sprintf(`
AWSTemplateFormatVersion: "2010-09-09"
Parameters: {m: {Type: %s, NoEcho: %t}}
Conditions: {always: {"Fn::Equals": [1, 1]}}
Resources:
  late: {Type: OS::Heat::TestResource, Properties: {value: %s}}
  all: {Type: OS::Heat::Value, Properties: {value: [{Ref: m}, %s]}}
Outputs: {it: {Value: {"Fn::GetAtt": [all, value]}}}
`, kinds[m.kind], hidden, asText, strings.Join(chains, ", "))}}
}

const echoingBlueprint = `
tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml]
plugins: {echo: {executor: central_deployment_agent, install: false}}
node_types:
  Echo:
    derived_from: cloudify.nodes.Root
    properties: {it: {default: ""}}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: {implementation: echo.echo, inputs: {it: {default: {get_property: [SELF, it]}}}}
inputs: {m: {default: %s, hidden: %t}}
node_templates:
  first: {type: Echo, properties: {it: %s}}
  second:
    type: Echo
    properties:
      it:
      - {get_attribute: [first, it]}
      - {get_attributes_list: [first, it]}
      - {concat: [{get_attribute: [first, it, 0]}]}
    relationships: [{type: cloudify.relationships.depends_on, target: first}]
labels: {tag: {values: [{concat: [%s]}]}}
deployment_settings: {display_name: {concat: [app-, %[4]s]}}
outputs: {it: {value: [{get_attribute: [second, it]}, {get_label: tag}]}}
capabilities: {it: {value: {get_attribute: [second, it]}}}
`

func hiddenInput(seed uint64, m marker, hidden bool) subject {
	all := "[{get_input: m}, " + strings.Join(blueprintSteps.chains(seed, `{concat: [{get_input: m}]}`), ", ") + "]"
	return subject{
		files: map[string]string{"blueprint.yaml": fmt.Sprintf(echoingBlueprint, m.json, hidden, all, "{get_input: m}")},
	}
}

func storedSecret(_ uint64, m marker, hidden bool) subject {
	part := m.json
	if hidden {
		part = "{get_secret: [KEY, m]}"
	}
	all := strings.ReplaceAll("[$, "+blueprintSteps["concat"]+", "+blueprintSteps["merge"]+"]", "$", part)
	return subject{
		secret: `{"m": ` + m.json + `}`,
		files:  map[string]string{"blueprint.yaml": fmt.Sprintf(echoingBlueprint, "0", false, all, part)},
	}
}

// echo stores and prints what it is given, as a careless script would.
var echo = plugins.Plugin{Name: "echo", Confinable: true, Operations: map[string]plugins.Operation{
	"echo": func(_ context.Context, call *plugins.Call) (any, error) {
		call.Self.Runtime["it"] = call.Inputs["it"]
		for _, text := range value.Strings(call.Inputs["it"]) {
			for line := range strings.Lines(text) {
				call.Engine.Log(slog.LevelInfo, line)
			}
		}
		return nil, nil
	},
}}

func (r *rig) installSubject(id string, s subject) {
	r.Helper()
	files := archive.Files{}
	for name, text := range s.files {
		files[name] = []byte(strings.ReplaceAll(text, "KEY", id))
	}
	if s.secret != "" {
		r.expect(200, "user", "PUT /secrets/"+id, fmt.Sprintf(`{"value": %q, "is_hidden_value": true}`, s.secret))
	}
	r.expectOf(201, r.uploadFiles("user", id, files, client.Upload{Environments: s.environments}))
	r.expect(201, "user", "PUT /deployments/"+id, `{"blueprint_id": "`+id+`", "inputs": `+cmp.Or(s.inputs, "{}")+`}`)
	r.install("user", id)
}

// allOf returns each reply that a viewer can get of a deployment, but for its outputs and capabilities.
func (r *rig) allOf(id string) (replies []string) {
	for _, path := range []string{
		"/deployments", "/deployments/ID", "/deployments/ID/revisions", "/deployment-updates", "/blueprints/ID",
		"/nodes?deployment_id=ID", "/node-instances?deployment_id=ID", "/executions?deployment_id=ID",
		"/events?deployment_id=ID&type=cloudify_event&type=cloudify_log", "/deployments/ID/layout",
	} {
		replies = append(replies, r.expect(200, "viewer", "GET "+strings.ReplaceAll(path, "ID", id), ""))
	}
	zipped := r.expect(200, "viewer", "GET /blueprints/"+id+"/archive", "")
	files, err := zip.NewReader(strings.NewReader(zipped), int64(len(zipped)))
	r.must(err)
	for _, file := range files.File {
		text, err := fs.ReadFile(files, file.Name)
		r.must(err)
		replies = append(replies, string(text))
	}
	return replies
}

// valuesOf returns the properties and the runtime properties that a viewer sees, by node.
func (r *rig) valuesOf(id string) string {
	values := map[string]any{}
	for _, node := range decode[client.List[client.Node]](r,
		r.expect(200, "viewer", "GET /nodes?deployment_id="+id, "")).Items {
		values[string(node.ID)] = node.Properties
	}
	listed := r.expect(200, "viewer", "GET /node-instances?deployment_id="+id, "")
	for _, instance := range decode[client.List[client.NodeInstance]](r, listed).Items {
		values[string(instance.NodeID)+" runtime"] = []any{
			instance.Runtime["it"], instance.Runtime["value"], instance.Runtime["output"], instance.Runtime["config"],
		}
	}
	text, err := json.MarshalIndent(values, "", " ")
	r.must(err)
	return strings.ReplaceAll(string(text), `"`+id+`"`, "ID")
}

func (r *rig) outputOf(as, id string) string {
	return value.SpacedJSON(decode[client.Outputs](r,
		r.expect(200, as, "GET /deployments/"+id+"/outputs", "", `!"errors"`)).Outputs)
}

func TestNoFunctionShowsASecretToAViewer(t *testing.T) {
	const seed = 20
	random := rand.New(rand.NewPCG(seed, 0))
	first, second := markers(random), markers(random)
	second[4].json = fmt.Sprint(first[4].json == "false")
	for name, write := range map[string]language{"HOT": hot, "CFN": cfn, "input": hiddenInput, "secret": storedSecret} {
		for i, m := range first {
			t.Run(name+"/"+m.kind, func(t *testing.T) {
				t.Parallel()
				r, seed := newTeam(t), seed+2*uint64(i)
				r.installSubject("one", write(seed, m, true))
				r.installSubject("two", write(seed, second[i], true))
				replies := r.allOf("one")
				if name == "secret" {
					r.expect(200, "user", "PATCH /secrets/one", `{"value": "{\"m\": \"another\"}"}`)
					replies = append(replies, r.outputOf("viewer", "one"),
						r.expect(200, "viewer", "GET /deployments/one/capabilities", ""))
					r.expect(200, "user", "PATCH /secrets/one", fmt.Sprintf(`{"value": %q}`, write(seed, m, true).secret))
				}
				for _, reply := range replies {
					for _, needle := range m.needles {
						if at := strings.Index(strings.ToLower(reply), strings.ToLower(needle[2:])); at >= 0 {
							t.Errorf("a viewer gets %s in: %s", needle, reply[max(0, at-200):min(len(reply), at+100)])
						}
					}
				}
				// A digest or a length would hold no needle, and still tell two secrets apart.
				if one, two := r.valuesOf("one"), r.valuesOf("two"); one != two {
					t.Errorf("what a viewer sees depends on the secret:\n%s\n%s", one, two)
				}
				r.installSubject("open", write(seed, m, false))
				if hidden, open := r.outputOf("user", "one"), r.outputOf("user", "open"); hidden != open {
					t.Errorf("hiding a value changes the output from\n%s\nto\n%s", open, hidden)
				}
			})
		}
	}
}

func TestAPlainValueThatEqualsASecretIsShown(t *testing.T) {
	r := newTeam(t)
	const inputs = `{"password": "admin", "user": "admin"}`
	r.installSubject("app", subject{inputs: inputs, files: map[string]string{"blueprint.yaml": `
heat_template_version: wallaby
parameters: {password: {type: string, hidden: true}, user: {type: string}}
resources:
  admin: {type: OS::Heat::Value, properties: {value: {user: {get_param: user}, password: {get_param: password}}}}
  late: {type: OS::Heat::TestResource, properties: {value: {get_param: user}}}
  home: {type: OS::Heat::Value, properties: {value: {list_join: [/, [home, {get_attr: [late, output]}]]}}}
  url:
    type: OS::Heat::Value
    properties: {value: {make_url: {host: db, username: {get_param: user}, password: {get_param: password}}}}
`}})
	hidden := `"password":"\u003credacted\u003e"`
	for _, path := range []string{"/deployments/app", "/nodes?deployment_id=app", "/node-instances?deployment_id=app"} {
		reply := strings.NewReplacer("<", `\u003c`, ">",
			`\u003e`).Replace(r.expect(200, "viewer", "GET "+path, "", `"user":"admin"`))
		if !strings.Contains(reply, hidden) {
			t.Errorf("%s lacks %s: %s", path, hidden, reply)
		}
	}
	r.expect(200, "viewer", "GET /node-instances?deployment_id=app", "", "home/admin", `"output":"admin"`, "//admin:",
		"!:admin@")
	r.expect(200, "viewer", "GET /events?deployment_id=app", "", "!redacted")
}

func TestAHiddenValueStaysHiddenWhenAnotherTakesItsKey(t *testing.T) {
	r := newTeam(t)
	r.installSubject("app", storedSecret(0, marker{json: `"first-value"`}, true))
	r.expect(204, "user", "DELETE /secrets/app?force=true", "")
	r.expect(200, "colleague", "PUT /secrets/app", `{"value": "{\"m\": 1}", "is_hidden_value": true}`)
	r.expect(200, "colleague", "GET /deployments/app/capabilities", "", "redacted", "!first-value")
	r.expect(200, "manager", "GET /deployments/app/capabilities", "", "first-value")
}

func TestHidingAnInputChangesNothingThatIsPlanned(t *testing.T) {
	r := newTeam(t)
	var steps [2][]string
	for i, hidden := range []bool{false, true} {
		id := fmt.Sprint(hidden)
		r.expect(201, "user", "PUT /blueprints/"+id, r.zip(fmt.Sprintf(`
tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml]
inputs: {agent: {default: {install_method: init_script}, hidden: %t}}
node_templates: {host: {type: cloudify.nodes.Compute, properties: {agent_config: {get_input: agent}}}}`, hidden)))
		r.expect(201, "user", "PUT /deployments/"+id, `{"blueprint_id": "`+id+`"}`)
		reply := r.expect(201, "user", "POST /executions",
			`{"workflow_id": "install", "dry_run": true, "deployment_id": "`+id+`"}`)
		for _, step := range decode[client.Execution](r, reply).Graph.Steps {
			steps[i] = append(steps[i], step.Operation)
		}
	}
	if len(steps[0]) < 2 || !slices.Equal(steps[0], steps[1]) {
		t.Errorf("a plain input gives %v, and a hidden one %v", steps[0], steps[1])
	}
}
