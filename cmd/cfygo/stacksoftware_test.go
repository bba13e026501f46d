package cfygo

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

const (
	ignitedTemplate = `
heat_template_version: 2018-08-31
parameters: {user_data: {type: string}}
resources:
  server:
    type: OS::Nova::Server
    metadata: {role: a+b c}
    properties:
      image: cirros
      flavor: m1.tiny
      networks: [{network: private}]
      user_data_format: SOFTWARE_CONFIG
      user_data: {get_param: user_data}
outputs:
  server: {value: {get_resource: server}}
`
	deployingTemplate = `
heat_template_version: 2018-08-31
parameters:
  server: {type: string}
  config: {type: string}
  password: {type: string, hidden: true, default: not-for-readers}
resources:
  own: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: password}}}
  message: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_param: config}}]}}
  run:
    type: OS::Heat::SoftwareDeployment
    depends_on: [own, message]
    properties:
      server: {get_param: server}
      config: {get_param: config}
      actions: [CREATE, DELETE]
      input_values: {password: {get_param: password}}
outputs:
  facts: {value: [{get_attr: [run, port]}, {get_attr: [message, config]}]}
`
	scriptConfig = `{"name": "setup", "group": "script", "config": "echo not-for-readers-either",
		"outputs": [{"name": "port"}]}`
)

type softwareConfig struct {
	ID, Name, Config string
	Inputs           []struct{ Name, Value string }
}

func (c softwareConfig) input(name string) string {
	for _, input := range c.Inputs {
		if input.Name == name {
			return input.Value
		}
	}
	return ""
}

type softwareDeployment struct {
	ID, Action, Status string
	Config             string         `json:"config_id"`
	Inputs             map[string]any `json:"input_values"`
	Outputs            map[string]any `json:"output_values"`
}

// softwareReply has the fields of all answers about software.
type softwareReply struct {
	Config      softwareConfig       `json:"software_config"`
	Configs     []softwareConfig     `json:"software_configs"`
	Deployment  softwareDeployment   `json:"software_deployment"`
	Deployments []softwareDeployment `json:"software_deployments"`
	Metadata    []softwareConfig
	text        string
}

// software sends a request such as "GET configs", and wants a status.
func (o *orchestrator) software(api *gophercloud.ServiceClient, request, body string, want int) (r softwareReply) {
	o.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	_, project, _ := strings.Cut(api.Endpoint, "/v1/")
	status, text := o.send(api.TokenID, method, "/v1/"+project+"software_"+path, body)
	if r.text = text; status != want {
		o.t.Fatalf("%s: got %d, want %d: %.300s", request, status, want, text)
	} else if text != "" {
		o.check(json.Unmarshal([]byte(text), &r))
	}
	return r
}

func (o *orchestrator) wantNoSoftware(api *gophercloud.ServiceClient) {
	o.t.Helper()
	wantEqual(o.t, "configs", o.software(api, "GET configs", "", 200).text, `{"software_configs":[]}`)
	wantEqual(o.t, "deployments", o.software(api, "GET deployments", "", 200).text, `{"software_deployments":[]}`)
}

// guest does what os-collect-config would.
type guest struct {
	*orchestrator
	stack, id, url string
}

// bootGuest makes the stack "host", whose server has Ignition's user data from a config with no stack.
func (o *orchestrator) bootGuest(api *gophercloud.ServiceClient) guest {
	const ignition = `{"config": "{\"ignition\": {\"version\": \"3.0.0\"}, ` +
		`\"storage\": {\"files\": [{\"path\": \"/a\"}]}}"}`
	config := o.software(api, "POST configs", ignition, 200).Config.ID
	g := guest{orchestrator: o}
	g.stack = o.create(api, stacks.CreateOpts{
		Name: "host", TemplateOpts: templateOf(ignitedTemplate), Parameters: map[string]any{"user_data": config},
	})
	g.id = fmt.Sprint(o.settle(api, "host", "CREATE_COMPLETE").Outputs[0]["output_value"])
	o.software(api, "DELETE configs/"+config, "", 204)

	userData, err := base64.StdEncoding.DecodeString(fmt.Sprint(o.cloud.List("servers")[0]["user_data"]))
	o.check(err)
	var booted struct {
		Storage struct {
			Files []struct {
				Path     string
				Contents struct{ Source string }
			}
		}
	}
	o.check(json.Unmarshal(userData, &booted))
	files := booted.Storage.Files
	wantEqual(o.t, "files", []string{files[0].Path, files[1].Path, files[2].Path},
		[]string{"/a", "/var/lib/heat-cfntools/cfn-init-data", "/var/lib/cloud/data/cfn-init-data"})
	text, err := url.PathUnescape(strings.TrimPrefix(files[2].Contents.Source, "data:,"))
	o.check(err)
	var metadata struct {
		Role      string
		Collector struct{ Request map[string]string } `json:"os-collect-config"`
	}
	o.check(json.Unmarshal([]byte(text), &metadata))
	wantEqual(o.t, "the server's own metadata", metadata.Role, "a+b c")
	g.url = metadata.Collector.Request["metadata_url"]
	return g
}

func (g guest) call(method, url, body string) []byte {
	request, err := http.NewRequestWithContext(g.t.Context(), method, url, strings.NewReader(body))
	g.check(err)
	reply, err := http.DefaultClient.Do(request)
	g.check(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	g.check(err)
	wantEqual(g.t, "status of the guest's "+method, reply.StatusCode, http.StatusOK)
	return text
}

func (g guest) poll() []softwareConfig {
	var polled struct{ Deployments []softwareConfig }
	g.check(json.Unmarshal(g.call(http.MethodGet, g.url, ""), &polled))
	return polled.Deployments
}

func (g guest) await(action string) softwareConfig {
	for ; ; time.Sleep(20 * time.Millisecond) {
		if configs := g.poll(); len(configs) > 0 && configs[0].input("deploy_action") == action {
			return configs[0]
		}
	}
}

func (o *orchestrator) deployTo(api *gophercloud.ServiceClient, server, config string) (id string) {
	return o.create(api, stacks.CreateOpts{
		Name: "app", TemplateOpts: templateOf(deployingTemplate),
		Parameters: map[string]any{"server": server, "config": config},
	})
}

func (o *orchestrator) awaitDeployment(api *gophercloud.ServiceClient) softwareDeployment {
	for ; ; time.Sleep(20 * time.Millisecond) {
		if all := o.software(api, "GET deployments", "", 200).Deployments; len(all) > 0 {
			return all[0]
		}
	}
}

// stopExecution uses the commands, as Heat's cancel with no rollback lets an operation go on for minutes.
func (o *orchestrator) stopExecution(stack string) {
	run := func(args ...string) []byte {
		printed, err := exec.Command("cfy-go", append(args, "--data-dir", o.dir, "-t", "project@shop", "--json")...).Output()
		o.check(err)
		return printed
	}
	var executions []struct{ ID, Status string }
	o.check(json.Unmarshal(run("executions", "list", "-d", stack), &executions))
	for _, execution := range executions {
		if execution.Status == "started" {
			run("executions", "cancel", "--force", execution.ID)
		}
	}
}

func TestAStackDeploysToTheServerOfAnother(t *testing.T) {
	o, ctx := startOrchestrator(t, "--advertise", "127.0.0.1"), t.Context()
	api := o.as(ana)
	g := o.bootGuest(api)
	config := o.software(api, "POST configs", scriptConfig, 200).Config.ID
	id := o.deployTo(api, g.id, config)
	g.await("CREATE")
	o.kill()
	o.start()

	run := o.awaitDeployment(api)
	api = o.as(ana)
	wantEqual(t, "status", run.Status, "IN_PROGRESS")
	derived := o.software(api, "GET deployments/metadata/"+g.id, "", 200).Metadata[0]
	wantEqual(t, "what the server is to run", derived, o.software(api, "GET configs/"+run.Config, "", 200).Config)
	wantEqual(t, "its parts", []string{derived.Name, derived.input("password"), derived.input("deploy_stack_id")},
		[]string{"setup", "not-for-readers", "app/" + id})
	o.software(api, "DELETE configs/"+run.Config, "", 400)
	o.software(api, "PUT deployments/"+run.ID, `{"config_id": "`+config+`"}`, 400)
	g.call(http.MethodPost, derived.input("deploy_signal_id"), `{"port": "80", "deploy_stdout": "not-for-readers"}`)
	facts := o.settle(api, "app", "CREATE_COMPLETE").Outputs[0]["output_value"].([]any)
	wantEqual(t, "output", facts[0], "80")
	wantEqual(t, "the config is a part of the message", strings.Contains(fmt.Sprint(facts[1]), "\necho not-for"), true)
	physicalID := func(name string) string {
		resource, err := stackresources.Get(ctx, api, "app", id, name).Extract()
		o.check(err)
		return resource.PhysicalID
	}
	run = o.software(api, "GET deployments/"+physicalID("run"), "", 200).Deployment
	wantEqual(t, "result", []any{run.Status, run.Outputs["port"]}, []any{"COMPLETE", "80"})
	wantEqual(t, "own config", o.software(api, "GET configs/"+physicalID("own"), "", 200).Config.Config, "not-for-readers")

	reader := o.as(openstacktest.User{Name: "ben", Project: "shop", Roles: []string{"reader"}})
	_, seen := o.send(reader.TokenID, http.MethodGet, "/v1/shop/stacks/app/"+id+"/resources?with_detail=true", "")
	for request, status := range map[string]int{
		"configs": 200, "configs/" + config: 403, "deployments": 200, "deployments/" + run.ID: 200,
		"deployments/metadata/" + g.id: 403,
	} {
		seen += o.software(reader, "GET "+request, "", status).text
	}
	if strings.Contains(seen, "not-for-readers") {
		t.Errorf("a reader has seen %s", seen)
	}

	o.check(stacks.Delete(ctx, api, "app", id).ExtractErr())
	g.call(http.MethodPost, g.await("DELETE").input("deploy_signal_id"), "")
	o.settle(api, "app", "gone")
	wantEqual(t, "what the server is to run", len(g.poll()), 0)
	o.software(api, "DELETE configs/"+config, "", 204)
	o.remove(api, "host", g.stack)
	o.wantNoSoftware(api)
}

func TestSoftwareStaysInItsProject(t *testing.T) {
	o := startOrchestrator(t, "--advertise", "127.0.0.1")
	api, eve := o.as(ana), o.as(openstacktest.User{Name: "eve", Project: "other", Roles: []string{"admin"}})
	g := o.bootGuest(api)
	config := o.software(api, "POST configs", scriptConfig, 200).Config.ID
	onGuest := `{"server_id": "` + g.id + `", "config_id": "` + config + `"}`
	deployment := o.software(api, "POST deployments", onGuest, 200).Deployment.ID

	o.wantNoSoftware(eve)
	for _, request := range []string{
		"GET configs/" + config, "DELETE configs/" + config, "POST deployments",
		"GET deployments/" + deployment, "PUT deployments/" + deployment, "DELETE deployments/" + deployment,
	} {
		o.software(eve, request, onGuest, 404)
	}
	wantEqual(t, "metadata", o.software(eve, "GET deployments/metadata/"+g.id, "", 200).text, `{"metadata":[]}`)
	id := o.deployTo(eve, g.id, config)
	reason := o.settle(eve, "app", "CREATE_FAILED").StatusReason
	wantEqual(t, reason, strings.Contains(reason, "there is no software config"), true)
	change := map[string]any{"config": o.software(eve, "POST configs", `{"config": "intrude"}`, 200).Config.ID}
	o.check(stacks.UpdatePatch(t.Context(), eve, "app", id, stacks.UpdateOpts{Parameters: change}).Err)
	o.awaitDeployment(eve)
	own := o.software(api, "GET deployments/metadata/"+g.id, "", 200).Metadata
	wantEqual(t, "what the server is to run", g.poll(), own)
	wantEqual(t, "its configs", len(g.poll()), 1)
}

func TestAWaitingDeploymentIsSteeredThroughTheAPI(t *testing.T) {
	o, ctx := startOrchestrator(t, "--advertise", "127.0.0.1"), t.Context()
	api := o.as(ana)
	config := o.software(api, "POST configs", scriptConfig, 200).Config.ID

	// As Nova knows no such server, a delete does not wait for it.
	id := o.deployTo(api, "nowhere", config)
	done := `{"status": "COMPLETE", "output_values": {"port": 443}}`
	o.software(api, "PUT deployments/"+o.awaitDeployment(api).ID, done, 200)
	wantEqual(t, "output", o.settle(api, "app", "CREATE_COMPLETE").Outputs[0]["output_value"].([]any)[0], 443.0)
	o.remove(api, "app", id)

	id = o.deployTo(api, "nowhere", config)
	o.software(api, "DELETE deployments/"+o.awaitDeployment(api).ID, "", 204)
	o.settle(api, "app", "CREATE_FAILED")
	o.check(stacks.UpdatePatch(ctx, api, "app", id, stacks.UpdateOpts{}).Err)
	wantEqual(t, "status when it is made again", o.awaitDeployment(api).Status, "IN_PROGRESS")
	o.stopExecution("app")
	o.settle(api, "app", "UPDATE_FAILED")
	wantEqual(t, "status when nothing waits for it", o.awaitDeployment(api).Status, "FAILED")
	o.remove(api, "app", id)
	o.software(api, "DELETE configs/"+config, "", 204)
	o.wantNoSoftware(api)
}

func TestBadSoftwareIsRefusedAndLeavesNothing(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	refuse := func(request, body, message string) {
		t.Helper()
		if reply := o.software(api, request, body, 400).text; !strings.Contains(reply, message) {
			t.Errorf("%.80s: got %s, want %q", body, reply, message)
		}
	}
	for body, message := range map[string]string{
		`{"name": 1}`:      "body is not valid",
		`{"options": [1]}`: "options must be a mapping",
		`{"inputs": "a"}`:  "inputs must be a list",
		`{"inputs": [1]}`:  "with a name",
		`{"inputs": [{"name": "a", "type": []}]}`:          "must be one of",
		`{"outputs": [{"name": "a", "default": 1}]}`:       "unknown key",
		`{"outputs": [{"name": "a", "error_output": 1}]}`:  "true or false",
		`{"name": "` + strings.Repeat("a", 256) + `"}`:     "at most 255 bytes",
		`{"config": "` + strings.Repeat("a", 1<<20) + `"}`: "RequestLimitExceeded",
	} {
		refuse("POST configs", body, message)
	}
	refuse("POST deployments", `{"server_id": "a"}`, "needs a server_id and a config_id")
	refuse("POST deployments", `{"server_id": "a", "config_id": "b", "input_values": []}`, "must be a mapping")
	o.wantNoSoftware(api)

	deploying := func(config string) string {
		return `{"server_id": "a", "config_id": "` + o.software(api, "POST configs", config, 200).Config.ID + `"}`
	}
	refuse("POST deployments", deploying(`{"inputs": [{"name": "deploy_signal_transport", "value": "ZAQAR_SIGNAL"}]}`),
		"ZAQAR_SIGNAL is not supported")
	large := deploying(`{"config": "` + strings.Repeat("a", 1<<20-20) + `"}`)
	for range 62 {
		o.software(api, "POST deployments", large, 200)
	}
	refuse("POST deployments", large, "64 MiB in all")
	all := o.software(api, "GET deployments?server_id=a", "", 200).Deployments
	wantEqual(t, "deployments", len(all), 62)
	o.software(api, "DELETE deployments/"+all[0].ID, "", 204)
	o.software(api, "POST deployments", large, 200)
}
