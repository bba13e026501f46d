package cfygo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

// post creates a stack from a request's fields, and returns its path.
func (o *orchestrator) post(user openstacktest.User, request map[string]any) string {
	o.t.Helper()
	var created struct{ Stack struct{ ID string } }
	o.exchange(user, http.MethodPost, "/stacks", request, http.StatusCreated, &created)
	return "/stacks/" + request["stack_name"].(string) + "/" + created.Stack.ID
}

// exchange wants a status, and returns the answer, which it also reads into reply unless that is nil.
func (o *orchestrator) exchange(user openstacktest.User, method, path string, body any, want int, reply any) string {
	o.t.Helper()
	sent, err := json.Marshal(body)
	o.check(err)
	status, text := o.send(o.cloud.IssueToken(user), method, "/v1/"+user.Project+path, string(sent))
	if status != want {
		o.t.Fatalf("%s %s: got %d %s, want %d", method, path, status, text, want)
	} else if reply != nil {
		o.check(json.Unmarshal([]byte(text), reply))
	}
	return text
}

// wantShown wants each part in the answer to a GET.
func (o *orchestrator) wantShown(user openstacktest.User, path string, parts ...string) {
	o.t.Helper()
	text := o.exchange(user, http.MethodGet, path, nil, http.StatusOK, nil)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.t.Errorf("%s lacks %s: %s", path, part, text)
		}
	}
}

const (
	farmTemplate = `
heat_template_version: 2018-08-31
parameters: {count: {type: number, default: 2}}
resources:
  single: {type: member.yaml, properties: {label: alone}, metadata: {role: first}}
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: {get_param: count}, resource_def: {type: member.yaml, properties: {label: n%index%}}}
outputs:
  reference: {value: {get_resource: single}}
`
	memberTemplate = `
heat_template_version: 2018-08-31
description: One member
parameters: {label: {type: string}, size: {type: number, default: 12}}
resources:
  word: {type: OS::Heat::RandomString, properties: {length: {get_param: size}}}
outputs:
  label: {value: {get_param: label}}
  word: {value: {get_attr: [word, value]}}
`
)

func farm() map[string]any {
	return map[string]any{
		"stack_name": "farm", "template": farmTemplate, "files": map[string]string{"member.yaml": memberTemplate},
	}
}

func TestANestedStackShowsWhatItIsMadeFrom(t *testing.T) {
	o := startOrchestrator(t)
	reader := openstacktest.User{Name: "rui", Project: "shop", Roles: []string{"reader"}}
	root := o.post(ana, farm())
	o.settle(o.as(ana), "farm", "CREATE_COMPLETE")

	var list struct {
		Stacks []struct {
			ID   string
			Name string `json:"stack_name"`
		}
	}
	o.exchange(ana, http.MethodGet, "/stacks?show_nested=true&sort_keys=stack_name&sort_dir=asc", nil,
		http.StatusOK, &list)
	if len(list.Stacks) != 5 {
		t.Fatalf("got %v, want the root, the group, its two members and the single one", list.Stacks)
	}
	group, second, single := "/stacks/"+list.Stacks[1].ID, "/stacks/"+list.Stacks[3].ID, "/stacks/"+list.Stacks[4].ID

	o.wantShown(ana, single, `"description":"One member"`, `"label":"alone"`, `"size":"12"`, `"output_value":"alone"`)
	o.wantShown(ana, second, `"label":"n1"`, `"output_value":"n1"`)
	o.wantShown(ana, second+"/template", `"description":"One member"`)
	o.wantShown(ana, second+"/files", "One member")
	o.wantShown(ana, group+"/template", `"1":{`, `"type":"member.yaml"`)
	o.wantShown(ana, root+"/resources/single/metadata", `"role":"first"`)
	o.wantShown(ana, root, `"arn:openstack:heat::shop:stacks/`+list.Stacks[4].Name+"/"+list.Stacks[4].ID)

	o.wantShown(ana, "/stacks/arn:openstack:heat::shop:stacks/any/"+list.Stacks[4].ID+"/resources/word", "RandomString")

	var shown struct {
		Output struct {
			Value string `json:"output_value"`
		}
	}
	o.exchange(ana, http.MethodGet, "/stacks/"+list.Stacks[3].Name+"/"+list.Stacks[3].ID+"/outputs/word", nil,
		http.StatusOK, &shown)
	wantEqual(t, "the length of the word", len(shown.Output.Value), 12)
	for _, path := range []string{second, second + "/resources", root + "/resources?nested_depth=2"} {
		text := o.exchange(reader, http.MethodGet, path, nil, http.StatusOK, nil)
		if strings.Contains(text, shown.Output.Value) {
			t.Errorf("a reader sees the word in %s", text)
		}
	}
}

func TestPreviewsAndValidationsLookIntoGroups(t *testing.T) {
	o := startOrchestrator(t)
	preview := o.exchange(ana, http.MethodPost, "/stacks/preview", farm(), http.StatusOK, nil)
	wantEqual(t, "random strings", strings.Count(preview, `"resource_type":"OS::Heat::RandomString"`), 3)

	type template struct {
		Parameters       map[string]struct{ Value any }
		NestedParameters map[string]template
	}
	var found template
	o.exchange(ana, http.MethodPost, "/validate?show_nested=true", farm(), http.StatusOK, &found)
	wantEqual(t, "what is passed", found.NestedParameters["single"].Parameters["label"].Value, "alone")
	wantEqual(t, "what is not", found.NestedParameters["single"].Parameters["size"].Value, nil)
	wantEqual(t, "a member's", found.NestedParameters["group"].NestedParameters["0"].Parameters["label"].Value, "n0")

	root := o.post(ana, farm())
	o.settle(o.as(ana), "farm", "CREATE_COMPLETE")
	var changes struct {
		Changes map[string][]struct {
			Type string `json:"resource_type"`
		} `json:"resource_changes"`
	}
	grown := map[string]any{"parameters": map[string]int{"count": 3}}
	o.exchange(ana, http.MethodPatch, root+"/preview?show_nested=true", grown, http.StatusOK, &changes)
	var added []string
	for _, resource := range changes.Changes["added"] {
		added = append(added, resource.Type)
	}
	wantEqual(t, "what is added", added, []string{"member.yaml", "OS::Heat::RandomString"})
}

func TestAPreviewKnowsTheMembersThatAGroupHas(t *testing.T) {
	o := startOrchestrator(t)
	const group = "heat_template_version: 2018-08-31\nresources:\n  group:\n    type: OS::Heat::ResourceGroup\n" +
		"    properties:\n      resource_def: {type: OS::Heat::RandomString}\n"
	const policy = "      removal_policies: [{resource_list: ['0']}]"
	root := o.post(ana, fields{"stack_name": "gap", "template": group + policy})
	o.settle(o.as(ana), "gap", "CREATE_COMPLETE")
	var changes struct {
		Changes map[string][]any `json:"resource_changes"`
	}
	o.exchange(ana, http.MethodPut, root+"/preview?show_nested=true", fields{"template": group}, http.StatusOK, &changes)
	wantEqual(t, "what is added or deleted", len(changes.Changes["added"])+len(changes.Changes["deleted"]), 0)
}

func TestValidationLeavesNestedPropertiesToAPreview(t *testing.T) {
	o := startOrchestrator(t)
	const head = "heat_template_version: 2018-08-31\nresources:\n"
	const wrong = head + "  a: {type: OS::Heat::RandomString, properties: {length: long, colour: red}}"
	nested := fields{"stack_name": "a", "template": head + "  a: {type: inner.yaml}", "files": fields{"inner.yaml": wrong}}
	o.exchange(ana, http.MethodPost, "/validate", nested, http.StatusOK, nil)
	o.exchange(ana, http.MethodPost, "/stacks/preview", nested, http.StatusBadRequest, nil)
	o.exchange(ana, http.MethodPost, "/validate", fields{"template": wrong}, http.StatusBadRequest, nil)
}

func TestAPutFetchesANestedTemplateAnew(t *testing.T) {
	var edition atomic.Int32
	library := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "heat_template_version: 2018-08-31\noutputs: {text: {value: edition-%d}}", edition.Load())
	}))
	t.Cleanup(library.Close)
	o := startOrchestrator(t, "--tenants-may-reach", library.Listener.Addr().String())
	request := fields{"stack_name": "web", "template": `
heat_template_version: 2018-08-31
resources: {inner: {type: "` + library.URL + `/inner.yaml"}}
outputs: {text: {value: {get_attr: [inner, text]}}}`}
	root := o.post(ana, request)
	o.settle(o.as(ana), "web", "CREATE_COMPLETE")

	edition.Add(1)
	for _, step := range [][2]string{{"PATCH", "edition-0"}, {"PUT", "edition-1"}, {"PUT", "edition-1"}} {
		o.exchange(ana, step[0], root, request, http.StatusAccepted, nil)
		o.settle(o.as(ana), "web", "UPDATE_COMPLETE")
		o.wantShown(ana, root, step[1])
	}
}
