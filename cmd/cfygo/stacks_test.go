package cfygo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackevents"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"

	"github.com/cfy-go/cfy-go/internal/api/heat"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

const networkTemplate = `
heat_template_version: 2018-08-31
parameters:
  name: {type: string, default: front}
  password: {type: string, hidden: true, default: not-for-readers}
  fail: {type: boolean, default: false}
resources:
  net:
    type: OS::Neutron::Net
    properties: {name: {get_param: name}}
  subnet:
    type: OS::Neutron::Subnet
    properties: {network: {get_resource: net}, cidr: 10.1.0.0/24}
  probe:
    type: OS::Heat::TestResource
    depends_on: subnet
    properties: {fail: {get_param: fail}, value: {get_param: name}}
outputs:
  name: {value: {get_attr: [net, name]}}
`

func networkStack(parameters map[string]any) stacks.CreateOpts {
	return stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(networkTemplate), Parameters: parameters}
}

func (o *orchestrator) networkNamed(name string) (id string) {
	for _, network := range o.cloud.List("networks") {
		if network["name"] == name {
			id = fmt.Sprint(network["id"])
		}
	}
	return id
}

func TestAStacksLife(t *testing.T) {
	o, ctx := startOrchestrator(t), t.Context()
	api := o.as(ana)
	id := o.create(api, networkStack(map[string]any{"password": "a-hidden-password"}))
	stack := o.settle(api, "web", "CREATE_COMPLETE")
	wantEqual(t, "parameters", stack.Parameters, map[string]string{
		"name": "front", "password": "******", "fail": "False",
		"OS::stack_id": id, "OS::stack_name": "web", "OS::project_id": "shop",
	})
	wantEqual(t, "output", stack.Outputs[0]["output_value"], "front")
	net, err := stackresources.Get(ctx, api, "web", id, "net").Extract()
	o.check(err)
	wantEqual(t, "id of net", net.PhysicalID, o.networkNamed("front"))
	wantEqual(t, "users of net", net.RequiredBy, []any{"subnet"})

	o.check(stacks.UpdatePatch(ctx, api, "web", id, stacks.UpdateOpts{Parameters: map[string]any{"name": "back"}}).Err)
	o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "id after the update", o.networkNamed("back"), net.PhysicalID)

	pages, err := stackevents.ListResourceEvents(api, "web", id, "net", nil).AllPages(ctx)
	o.check(err)
	events, err := stackevents.ExtractResourceEvents(pages)
	o.check(err)
	var statuses []string
	for _, event := range events {
		statuses = append(statuses, event.ResourceStatus)
	}
	wantEqual(t, "events", statuses, []string{
		"CREATE_IN_PROGRESS", "CREATE_COMPLETE", "UPDATE_IN_PROGRESS", "UPDATE_COMPLETE",
	})

	mark := stackresources.MarkUnhealthyOpts{MarkUnhealthy: true}
	o.check(stackresources.MarkUnhealthy(ctx, api, "web", id, "net", mark).Err)
	o.check(stacks.UpdatePatch(ctx, api, "web", id, stacks.UpdateOpts{}).Err)
	o.settle(api, "web", "UPDATE_COMPLETE")
	if replacement := o.networkNamed("back"); replacement == net.PhysicalID || replacement == "" {
		t.Errorf("the unhealthy network %s has become %q", net.PhysicalID, replacement)
	}

	o.remove(api, "web", id)
	wantEqual(t, "who has changed the cloud", o.cloud.Actors(), []string{"ana"})
}

func TestAStackOutlivesTheDaemonAndItsCallersToken(t *testing.T) {
	o := startOrchestrator(t)
	held := o.cloud.Inject(openstacktest.Fault{Match: "POST .*/networks$", Effect: openstacktest.HoldReply})
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	<-held.Hit()
	o.kill()
	o.cloud.RevokeToken(api.TokenID)
	held.Release()

	o.start()
	api = o.as(ana)
	o.settle(api, "web", "CREATE_COMPLETE")
	wantEqual(t, "networks, with the cloud's own two", len(o.cloud.List("networks")), 3)
	o.remove(api, "web", id)
	wantEqual(t, "who has changed the cloud", o.cloud.Actors(), []string{"ana"})
}

func TestAStackWithNoTrustGoesOnWithANewToken(t *testing.T) {
	o := startOrchestrator(t)
	held := o.cloud.Inject(openstacktest.Fault{Match: "POST .*/networks$", Effect: openstacktest.HoldReply})
	robot := ana
	robot.Restricted = true
	api := o.as(robot)
	id := o.create(api, networkStack(nil))
	<-held.Hit()
	stored, err := os.ReadFile(filepath.Join(o.dir, "store.db"))
	if o.check(err); strings.Contains(string(stored), api.TokenID) {
		t.Error("the store holds the token in clear")
	}
	o.cloud.RevokeToken(api.TokenID)
	held.Release()

	api = o.as(robot)
	o.settle(api, "web", "CREATE_FAILED")
	o.check(stacks.UpdatePatch(t.Context(), api, "web", id, stacks.UpdateOpts{}).Err)
	o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "networks, with the cloud's own two", len(o.cloud.List("networks")), 3)
	o.remove(api, "web", id)
	wantEqual(t, "who has changed the cloud", o.cloud.Actors(), []string{"ana"})
}

// Magnum follows its stacks with such a token.
func TestTheTokenOfATrustIsAccepted(t *testing.T) {
	o := startOrchestrator(t)
	trustee := ana
	trustee.Impersonated = true
	api := o.as(trustee)
	id := o.create(api, networkStack(nil))
	o.settle(api, "web", "CREATE_COMPLETE")
	o.remove(api, "web", id)
	wantEqual(t, "who has changed the cloud", o.cloud.Actors(), []string{"ana"})
}

func TestAFailedStackIsRolledBack(t *testing.T) {
	o := startOrchestrator(t)
	api, request := o.as(ana), networkStack(map[string]any{"fail": true})
	request.DisableRollback = new(false)
	id := o.create(api, request)
	o.settle(api, "web", "ROLLBACK_COMPLETE")
	wantEqual(t, "the network after a create", o.networkNamed("front"), "")
	o.remove(api, "web", id)

	request.Parameters = nil
	id = o.create(api, request)
	o.settle(api, "web", "CREATE_COMPLETE")
	net := o.networkNamed("front")
	change := stacks.UpdateOpts{Parameters: map[string]any{"name": "back", "fail": true}}
	o.check(stacks.UpdatePatch(t.Context(), api, "web", id, change).Err)
	wantEqual(t, "parameter", o.settle(api, "web", "ROLLBACK_COMPLETE").Parameters["name"], "front")
	wantEqual(t, "the network after an update", o.networkNamed("front"), net)
	o.remove(api, "web", id)
}

func TestADeleteStopsACreate(t *testing.T) {
	o := startOrchestrator(t)
	held := o.cloud.Inject(openstacktest.Fault{Match: "POST .*/subnets$", Effect: openstacktest.HoldReply})
	defer held.Release()
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	<-held.Hit()
	o.want(http.StatusConflict, api, http.MethodPost, "/web/"+id+"/actions", fields{"check": nil})
	o.remove(api, "web", id)
}

func TestAStackWhoseDeleteFailedIsDeletedAgain(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	o.settle(api, "web", "CREATE_COMPLETE")
	o.cloud.Inject(openstacktest.Fault{Match: "DELETE .*/networks/", Status: http.StatusForbidden})
	o.check(stacks.Delete(t.Context(), api, "web", id).ExtractErr())
	o.settle(api, "web", "DELETE_FAILED")
	if o.networkNamed("front") == "" {
		t.Error("the network has gone")
	}
	o.remove(api, "web", id)
}

func TestNestedStacksKeepTheirIDs(t *testing.T) {
	o, ctx := startOrchestrator(t), t.Context()
	api := o.as(ana)
	body, err := json.Marshal(map[string]any{
		"stack_name": "farm",
		"files":      map[string]string{"file:///home/ana/member.yaml": networkTemplate},
		"template": `
heat_template_version: 2018-08-31
parameters: {count: {type: number, default: 1}}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: {get_param: count}, resource_def: {type: "file:///home/ana/member.yaml"}}
`,
	})
	o.check(err)
	status, reply := o.send(api.TokenID, http.MethodPost, "/v1/shop/stacks", string(body))
	if status != http.StatusCreated {
		t.Fatal(reply)
	}
	id := o.settle(api, "farm", "CREATE_COMPLETE").ID
	list := func() (lines []string) {
		pages, err := stackresources.List(api, "farm", id, stackresources.ListOpts{Depth: 2}).AllPages(ctx)
		o.check(err)
		resources, err := stackresources.ExtractResources(pages)
		o.check(err)
		for _, r := range resources {
			lines = append(lines, r.ParentResource+"/"+r.Name+" "+r.PhysicalID)
		}
		return lines
	}
	before := list()
	wantEqual(t, "resources", len(before), 5)
	group := o.settle(api, strings.TrimPrefix(before[0], "/group "), "CREATE_COMPLETE")
	if err := stacks.Delete(ctx, api, group.Name, group.ID).Err; !gophercloud.ResponseCodeIs(err, http.StatusBadRequest) {
		t.Errorf("deleting a nested stack gave %v", err)
	}

	o.check(stacks.UpdatePatch(ctx, api, "farm", id, stacks.UpdateOpts{Parameters: map[string]any{"count": 2}}).Err)
	o.settle(api, "farm", "UPDATE_COMPLETE")
	added := slices.DeleteFunc(list(), func(line string) bool { return slices.Contains(before, line) })
	wantEqual(t, "resources that are new or have another id", len(added), 4)

	// Magnum reads the first, and its autoscaler the second.
	member, err := stackresources.Get(ctx, api, group.Name, group.ID, "1").Extract()
	o.check(err)
	wantEqual(t, "attributes of a nested template", member.Attributes, map[string]any{"name": "front"})
	output := o.settle(api, group.ID, "UPDATE_COMPLETE").Outputs[0]
	wantEqual(t, "a group's output", output["output_key"], "refs_map")
	reference := fmt.Sprint(output["output_value"].(map[string]any)["1"])
	wantEqual(t, "the end of a member's reference", filepath.Base(reference), member.PhysicalID)
	o.remove(api, "farm", id)
}

func TestBadStacksAreRefusedAndLeaveNothing(t *testing.T) {
	o := startOrchestrator(t, "--heat-max-stacks", "1")
	api := o.as(ana)
	onLoopback := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("the daemon has fetched from loopback")
	}))
	defer onLoopback.Close()
	private := filepath.Join(t.TempDir(), "private.yaml")
	o.check(os.WriteFile(private, []byte(networkTemplate), 0o600))
	const head = `"template": "heat_template_version: 2018-08-31\n`
	refuse := func(fields string, status int, message string) {
		t.Helper()
		got, reply := o.send(api.TokenID, http.MethodPost, "/v1/shop/stacks", `{"stack_name": "bad", `+fields+`}`)
		if got != status || !strings.Contains(reply, message) {
			t.Errorf("%s: got %d %s, want %d with %q", fields, got, reply, status, message)
		}
	}
	for fields, message := range map[string]string{
		`"template": `:                                                        "body is not valid",
		`"template": "resources: {}"`:                                         "Template format version not found",
		`"tags": []`:                                                          "No template specified",
		`"template_url": "file://` + private + `"`:                            "Could not retrieve template",
		`"template_url": "` + onLoopback.URL + `"`:                            "Could not retrieve template",
		head + `resources: {a: {type: OS::No::Such}}"`:                        "(template):2:23",
		head + `resources: {a: {type: 'file://` + private + `'}}"`:            "(template):2:",
		head + `outputs: {a: {value: {get_file: '` + onLoopback.URL + `'}}}"`: "(template):2:",
		head + `parameters: {a: {type: string}}"`:                             "UserParameterMissing",
		head + `", "parameters": {"a": 1}`:                                    "UnknownUserParameter",
		head + `", "stack_name": "1st"`:                                       "Invalid stack name",
		head + `", "adopt_stack_data": "{}"`:                                  "Stack Adopt is not supported",
		`"template": "tosca_definitions_version: cloudify_dsl_1_3"`:           "Template format version not found",
	} {
		refuse(fields, http.StatusBadRequest, message)
	}
	id := o.create(api, networkStack(nil))
	refuse(head+`", "stack_name": "web"`, http.StatusConflict, "already exists")
	refuse(head+`"`, http.StatusBadRequest, "maximum stacks per tenant, 1")
	o.remove(api, "web", id)
}

func TestEveryRouteOfHeatsAPIIsGuarded(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	o.settle(api, "web", "CREATE_COMPLETE")
	expired := o.cloud.IssueToken(ana)
	o.cloud.RevokeToken(expired)
	reader := o.cloud.IssueToken(openstacktest.User{Name: "ben", Project: "shop", Roles: []string{"reader"}})
	stranger := o.cloud.IssueToken(openstacktest.User{Name: "eve", Project: "other", Roles: []string{"admin"}})
	fill := strings.NewReplacer("{name}", "web", "{id}", id, "{resource}", "net", "{output}", "name")
	for _, pattern := range heat.Patterns() {
		method, path, hasMethod := strings.Cut(fill.Replace(pattern), " ")
		if !hasMethod {
			method, path = http.MethodDelete, method+"stacks/"+id
		}
		want := func(who, token, project string, statuses ...int) {
			got, reply := o.send(token, method, strings.Replace(path, "{project}", project, 1), "{}")
			if !slices.Contains(statuses, got) || strings.Contains(reply, "not-for-readers") {
				t.Errorf("%s with %s: got %d, want %d: %.200s", pattern, who, got, statuses, reply)
			}
		}
		want("no token", "", "shop", http.StatusUnauthorized)
		want("an expired token", expired, "shop", http.StatusUnauthorized)
		want("another project's token", stranger, "shop", http.StatusForbidden)
		if strings.Contains(path, "/stacks/web") || !hasMethod {
			want("another project", stranger, "other", http.StatusNotFound, http.StatusBadRequest)
		}
		changes := strings.Contains(path, id) || strings.HasSuffix(path, "/stacks") || strings.Contains(path, "/software_")
		if method == http.MethodGet || !hasMethod || !changes {
			want("a reader", reader, "shop", http.StatusOK, http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound)
		} else {
			want("a reader", reader, "shop", http.StatusForbidden)
		}
	}
	o.settle(api, "web", "CREATE_COMPLETE")
	o.remove(api, "web", id)
}
