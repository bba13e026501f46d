package cfygo

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"
)

const signalledTemplate = `
heat_template_version: 2018-08-31
parameters:
  password: {type: string, hidden: true, default: a-hidden-password}
resources:
  note: {type: OS::Heat::TestResource, metadata: {for: {get_param: "OS::stack_name"}, password: {get_param: password}}}
  handle: {type: OS::Heat::WaitConditionHandle}
  wait: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
  server:
    type: OS::Nova::Server
    depends_on: [note, handle]
    properties: {image: cirros, flavor: m1.tiny, networks: [{network: private}], user_data_format: SOFTWARE_CONFIG}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: uptime}}
  run:
    type: OS::Heat::SoftwareDeployment
    properties: {server: {get_resource: server}, config: {get_resource: config}}
  group:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 2, resource: {type: OS::Heat::RandomString}}
  grow:
    type: OS::Heat::ScalingPolicy
    properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
outputs:
  facts: {value: [{get_attr: [run, deploy_stdout]}, {get_attr: [wait, data]}, {get_attr: [group, current_size]}]}
  url: {value: {get_attr: [grow, alarm_url]}}
`

func TestResourcesAreSignalledThroughHeatsAPI(t *testing.T) {
	o := startOrchestrator(t, "--advertise", "127.0.0.1")
	api := o.as(ana)
	id := o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(signalledTemplate)})
	ask := func(method, path, body string, want int) string {
		t.Helper()
		status, reply := o.send(api.TokenID, method, "/v1/shop/stacks/web/"+id+"/resources/"+path, body)
		if status != want {
			t.Fatalf("%s: got %d %s", path, status, reply)
		}
		return reply
	}
	var polled struct {
		Metadata struct{ Deployments []struct{ Config string } }
	}
	for ; len(polled.Metadata.Deployments) == 0; time.Sleep(20 * time.Millisecond) {
		o.check(json.Unmarshal([]byte(ask(http.MethodGet, "server/metadata", "", http.StatusOK)), &polled))
	}
	wantEqual(t, "what the server is to run", polled.Metadata.Deployments[0].Config, "uptime")
	wantEqual(t, "metadata", ask(http.MethodGet, "note/metadata", "", http.StatusOK),
		`{"metadata":{"for":"web","password":"\u003credacted\u003e"}}`)
	ask(http.MethodPatch, "note", `{"mark_unhealthy": true, "reason": "misspelt"}`, http.StatusBadRequest)
	ask(http.MethodPost, "note/signal", "", http.StatusBadRequest)
	ask(http.MethodPost, "handle/signal", "[", http.StatusBadRequest)
	ask(http.MethodPost, "handle/signal", `{"data": "ready"}`, http.StatusOK)
	ask(http.MethodPost, "run/signal", `{"deploy_stdout": "up 3 days"}`, http.StatusOK)
	o.settle(api, "web", "CREATE_COMPLETE")

	ask(http.MethodPost, "grow/signal", "null", http.StatusOK)
	outputs := o.settle(api, "web", "UPDATE_COMPLETE").Outputs
	wantEqual[any](t, "outputs", outputs[0]["output_value"], []any{"up 3 days", `{"1": "ready"}`, 2.0})
	reply, err := http.Post(outputs[1]["output_value"].(string), "application/json", strings.NewReader("{}"))
	o.check(err)
	defer reply.Body.Close()
	wantEqual(t, "status of a signal to the policy's own URL", reply.StatusCode, http.StatusOK)
	o.remove(api, "web", id)
}
