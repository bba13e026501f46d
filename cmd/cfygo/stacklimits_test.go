package cfygo

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

func TestAStackKeepsToItsLimitOfResources(t *testing.T) {
	o := startOrchestrator(t, "--heat-max-resources", "8")
	api, root := o.as(ana), o.post(ana, farm())
	o.settle(api, "farm", "CREATE_COMPLETE")

	o.exchange(ana, http.MethodPatch, root, fields{"parameters": fields{"count": 3}}, http.StatusAccepted, nil)
	if reason := o.settle(api, "farm", "UPDATE_FAILED").StatusReason; !strings.Contains(reason, "it may have 8") {
		t.Errorf("the reason is %q", reason)
	}
	huge := farm()
	huge["stack_name"], huge["parameters"] = "huge", map[string]int{"count": 150_000}
	o.exchange(ana, http.MethodPost, "/stacks/preview", huge, http.StatusBadRequest, nil)
	o.exchange(ana, http.MethodPost, "/stacks", huge, http.StatusBadRequest, nil)
	o.exchange(ana, http.MethodPut, root, huge, http.StatusBadRequest, nil)
	wide := "heat_template_version: 2018-08-31\nresources:"
	for _, name := range strings.Split("abcdefghi", "") {
		wide += "\n  r" + name + ": {type: OS::Heat::None}"
	}
	refusal := o.exchange(ana, http.MethodPut, root, map[string]any{"template": wide}, http.StatusBadRequest, nil)
	wantEqual(t, "RequestLimitExceeded", strings.Contains(refusal, "RequestLimitExceeded"), true)
}

func TestSomeTypesAreForAdministrators(t *testing.T) {
	o := startOrchestrator(t)
	admin := openstacktest.User{Name: "root", Project: "shop", Roles: []string{"admin"}}
	flavors := map[string]any{"stack_name": "flavors", "template": `
heat_template_version: 2018-08-31
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {resource_def: {type: OS::Nova::Flavor, properties: {ram: 1, vcpus: 1}}}
`}
	o.exchange(ana, http.MethodPost, "/stacks", flavors, http.StatusForbidden, nil)
	o.exchange(admin, http.MethodPost, "/stacks/preview", flavors, http.StatusOK, nil)
	o.wantShown(ana, "/resource_types?name=OS::Nova::Flavor", `"resource_types":[]`)
	o.wantShown(admin, "/resource_types?name=OS::Nova::Flavor", `["OS::Nova::Flavor"]`)
}

func TestADeletedStackIsFoundByItsID(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	o.remove(api, "web", id)

	o.wantShown(ana, "/stacks/"+id, `"stack_status":"DELETE_COMPLETE"`, `"deletion_time":"`)
	o.wantShown(ana, "/stacks/web/"+id+"/events", `"resource_status":"DELETE_COMPLETE"`)
	o.wantShown(ana, "/stacks?show_deleted=true", id)
	o.wantShown(ana, "/stacks", `"stacks":[]`)
	o.exchange(ana, http.MethodGet, "", nil, http.StatusNotFound, nil)
	o.exchange(ana, http.MethodDelete, "/stacks/web/"+id, nil, http.StatusNotFound, nil)
	stranger := openstacktest.User{Name: "bo", Project: "other", Roles: []string{"admin"}}
	o.exchange(stranger, http.MethodGet, "/stacks/web/"+id, nil, http.StatusNotFound, nil)
}

func TestAnUpdateStopsTheOneBeforeIt(t *testing.T) {
	o := startOrchestrator(t)
	slow := func(seconds int) map[string]any {
		return map[string]any{
			"stack_name": "slow", "disable_rollback": false, "parameters": map[string]int{"seconds": seconds},
			"template": `
heat_template_version: 2018-08-31
parameters: {seconds: {type: number, constraints: [range: {min: 0}]}}
resources:
  kept: {type: OS::Heat::RandomString}
  wait:
    type: OS::Heat::TestResource
    properties: {action_wait_secs: {create: {get_param: seconds}}}
    depends_on: kept
`,
		}
	}
	root := o.post(ana, slow(6000))
	o.exchange(ana, http.MethodPut, root, slow(-1), http.StatusBadRequest, nil)
	lacking := slow(0)
	lacking["template"] = fmt.Sprint(lacking["template"], "  server: {type: OS::Nova::Server, properties: "+
		"{image: nowhere, flavor: m1.tiny, networks: [network: private]}}")
	o.exchange(ana, http.MethodPut, root, lacking, http.StatusBadRequest, nil)
	o.wantShown(ana, root, `"stack_status":"CREATE_IN_PROGRESS"`)

	o.exchange(ana, http.MethodPut, root, slow(5000), http.StatusAccepted, nil)
	o.exchange(ana, http.MethodPut, root, slow(0), http.StatusAccepted, nil)
	o.settle(o.as(ana), "slow", "UPDATE_COMPLETE")
	events := o.exchange(ana, http.MethodGet, root+"/events", nil, http.StatusOK, nil)
	wantEqual(t, "rollbacks", strings.Count(events, "ROLLBACK"), 0)
}

func TestMistakesBeginWithHeatsWords(t *testing.T) {
	o := startOrchestrator(t)
	const head = "heat_template_version: 2018-08-31\n"
	const valued = head + "resources: {a: {type: OS::Heat::Value, properties: {value: {get_param: b}}}}"
	for _, mistake := range [][2]string{
		{"heat_template_version: soon", `The template version is invalid`},
		{head + "resource: {}", `The template section is invalid: resource\n(template):2:1`},
		{head + "resources: {a: {type: OS::Sahara::Cluster}}", `ResourceTypeUnavailable`},
		{head + "resources: {a: {type: OS::Heat::Value}}", `resources.a: : Property value not assigned`},
		{valued, `resources.a.properties.value: : The Parameter (b) was not provided.`},
	} {
		body, words := fields{"stack_name": "bad", "template": mistake[0]}, mistake[1]
		got := o.exchange(ana, http.MethodPost, "/stacks", body, http.StatusBadRequest, nil)
		if !strings.Contains(got, words) {
			t.Errorf("got %s, want %s", got, words)
		}
	}
}
