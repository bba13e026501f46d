package cfygo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

var bob = openstacktest.User{Name: "bob", Project: "shop", Roles: []string{"member"}}

type fields = map[string]any

// want sends a request under the stacks of ana's project, and returns the answer if it has the status.
func (o *orchestrator) want(status int, api *gophercloud.ServiceClient, method, path string, body fields) string {
	o.t.Helper()
	text, err := json.Marshal(body)
	o.check(err)
	got, reply := o.send(api.TokenID, method, "/v1/shop/stacks"+path, string(text))
	if got != status {
		o.t.Fatalf("%s %s: got %d, want %d: %s", method, path, got, status, reply)
	}
	return reply
}

func (o *orchestrator) trustors() (names []any) {
	for _, trust := range o.cloud.List("trusts") {
		names = append(names, trust["trustor_user_id"])
	}
	return names
}

func TestAPatchLaysItsEnvironmentOverWhatTheStackHas(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	const (
		lesser = `
heat_template_version: 2018-08-31
parameters:
  kept: {type: string, default: unset}
  cleared: {type: string, default: unset}
  usual: {type: json, default: {}}
  zones: {type: comma_delimited_list, default: []}
`
		merging = "parameter_merge_strategies: {zones: merge}\n"
	)
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": "web", "template": lesser + "  dropped: {type: string}", "timeout_mins": 7,
		"environment": merging + "parameters: {kept: a, cleared: b, dropped: c}\n" +
			"parameter_defaults: {zones: [east], usual: {ratio: 1.0, big: 1.0e+30, text: 'yes <\U0001F600>'}}",
	})
	created := o.settle(api, "web", "CREATE_COMPLETE")
	o.want(http.StatusAccepted, api, http.MethodPatch, "/web/"+created.ID, fields{
		"template": lesser, "clear_parameters": []string{"cleared"}, "timeout_mins": 0,
		"environment": merging + "parameter_defaults: {zones: [east, west]}",
	})
	o.settle(api, "web", "UPDATE_COMPLETE")
	o.want(http.StatusAccepted, api, http.MethodPatch, "/web/"+created.ID, fields{})
	patched := o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "parameters", patched.Parameters, map[string]string{
		"kept": "a", "cleared": "unset", "zones": "east,west", "usual": created.Parameters["usual"],
		"OS::stack_id": created.ID, "OS::stack_name": "web", "OS::project_id": "shop",
	})
	wantEqual(t, "timeout", patched.Timeout, 7)
	o.want(http.StatusOK, api, http.MethodGet, "/web/files", nil)
	if shown := o.want(http.StatusOK, api, http.MethodGet, "/web/environment", nil); !strings.Contains(shown,
		`"parameters":{"kept":"a"}`) {
		t.Errorf("the environment is %s", shown)
	}
	o.remove(api, "web", created.ID)
}

func TestAReaderSeesNoHiddenValueOfAGroupsMember(t *testing.T) {
	o := startOrchestrator(t)
	api, reader := o.as(ana), o.as(openstacktest.User{Name: "ben", Project: "shop", Roles: []string{"reader"}})
	const head = "heat_template_version: 2018-08-31\n"
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": "farm",
		"files":      fields{"member.yaml": head + "parameters: {key: {type: string, hidden: true}}"},
		"template": head + `resources:
  group:
    type: OS::Heat::ResourceGroup
    properties: {count: 0, resource_def: {type: member.yaml, properties: {key: not-for-readers}}}`,
	})
	id := o.settle(api, "farm", "CREATE_COMPLETE").ID
	for _, part := range []string{"template", "files", "environment"} {
		o.want(http.StatusForbidden, reader, http.MethodGet, "/farm/"+part, nil)
	}
	o.want(http.StatusAccepted, api, http.MethodPut, "/farm/"+id, fields{
		"template": head, "environment": "parameter_defaults: {key: not-for-readers}",
	})
	o.settle(api, "farm", "UPDATE_COMPLETE")
	o.want(http.StatusOK, reader, http.MethodGet, "/farm/template", nil)
	o.want(http.StatusForbidden, reader, http.MethodGet, "/farm/environment", nil)
	o.remove(api, "farm", id)
}

func TestAResourceTellsWhichActionHasFailed(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, networkStack(fields{"fail": true}))
	o.settle(api, "web", "CREATE_FAILED")
	show := func(name string) *stackresources.Resource {
		resource, err := stackresources.Get(t.Context(), api, "web", id, name).Extract()
		o.check(err)
		return resource
	}
	net := "/web/" + id + "/resources/net?with_attr="
	if shown := o.want(http.StatusOK, api, http.MethodGet, net+"show", nil); !strings.Contains(shown, `"show":{`) {
		t.Errorf("the attribute that was asked for is not in %s", shown)
	}
	o.want(http.StatusBadRequest, api, http.MethodGet, net+"colour", nil)
	wantEqual(t, "probe", show("probe").Status, "CREATE_FAILED")
	o.want(http.StatusOK, api, http.MethodPatch, "/web/"+id+"/resources/"+show("net").PhysicalID,
		fields{"mark_unhealthy": true})
	wantEqual(t, "net, marked by its id", show("net").Status, "CHECK_FAILED")
	o.remove(api, "web", id)
}

func TestStacksAreListedByEachOfHeatsFilters(t *testing.T) {
	o := startOrchestrator(t)
	api, request := o.as(ana), networkStack(nil)
	request.Timeout = 7
	id := o.create(api, request)
	o.settle(api, "web", "CREATE_COMPLETE")
	for query, want := range map[string]bool{
		"stack_owner=ana": true, "stack_owner=bob": false, "stack_action=create": true, "stack_action=DELETE": false,
		"status=complete": true, "status=FAILED": false, "tenant=shop": true, "tenant=other": false,
		"disable_rollback=true": true, "disable_rollback=False": false, "timeout_mins=7": true, "timeout_mins=8": false,
		"owner_id=" + id: false, "parent=" + id: false, "stack_status_reason=other": false, "stack_name=Web": false,
	} {
		wantEqual(t, query, strings.Contains(o.want(http.StatusOK, api, http.MethodGet, "?"+query, nil), id), want)
	}
	o.remove(api, "web", id)
}

func TestOnlyAnAcceptedChangeHasAStackActAsItsCaller(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	o.settle(api, "web", "CREATE_COMPLETE")
	o.want(http.StatusBadRequest, o.as(bob), http.MethodPatch, "/web/"+id, fields{"parameters": fields{"fail": "maybe"}})
	wantEqual(t, "trustors after a refusal", o.trustors(), []any{"ana"})

	o.want(http.StatusAccepted, o.as(bob), http.MethodPatch, "/web/"+id, fields{})
	o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "trustors after an update", o.trustors(), []any{"bob"})
	o.remove(api, "web", id)
}

func TestAStacksTrustIsRenewedOnlyWhenItIsOutOfDate(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, networkStack(nil))
	o.settle(api, "web", "CREATE_COMPLETE")
	trust := func() string { return fmt.Sprint(o.cloud.List("trusts")[0]["id"]) }
	rename := func(user openstacktest.User, name string) {
		o.want(http.StatusAccepted, o.as(user), http.MethodPatch, "/web/"+id, fields{"parameters": fields{"name": name}})
		o.settle(api, "web", "UPDATE_COMPLETE")
	}
	first := trust()
	rename(ana, "second")
	wantEqual(t, "the trust is kept", trust() == first, true)

	promoted := ana
	promoted.Roles = []string{"member", "load-balancer_member"}
	rename(promoted, "third")
	wantEqual(t, "the trust is kept with a new role", trust() == first, false)

	o.cloud.Call(http.MethodDelete, "/identity/v3/OS-TRUST/trusts/"+trust(), "")
	wantEqual(t, "trustors", o.trustors(), nil)
	rename(promoted, "fourth")
	o.remove(api, "web", id)
}

func TestATrustIsKeptForTheAlarmThatWasMadeThroughIt(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(`
heat_template_version: 2018-08-31
resources: {alarm: {type: OS::Aodh::EventAlarm, properties: {alarm_queues: [pager]}}}`)})
	o.settle(api, "web", "CREATE_COMPLETE")
	other := o.as(openstacktest.User{Name: "bo", Project: "shop", Roles: []string{"member"}})
	o.want(http.StatusAccepted, other, http.MethodPatch, "/web/"+id, fields{})
	o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "trusts", len(o.trustors()), 2)
	o.remove(api, "web", id)
}

func TestADeleteThatStopsAnothersCreateActsAsItsCaller(t *testing.T) {
	o := startOrchestrator(t)
	held := o.cloud.Inject(openstacktest.Fault{Match: "POST .*/subnets$", Effect: openstacktest.HoldReply})
	defer held.Release()
	id := o.create(o.as(ana), stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(networkTemplate)})
	<-held.Hit()
	o.remove(o.as(bob), "web", id)
	wantEqual(t, "who has changed the cloud", o.cloud.Actors(), []string{"ana", "bob"})
}

func TestAnUpdateReturnsToWhatAFailedOneWasToReplace(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	with := func(properties string) map[string]any {
		return map[string]any{"stack_name": "one", "template": `
heat_template_version: 2018-08-31
resources: {r: {type: OS::Heat::TestResource, properties: {` + properties + `}}}
outputs: {id: {value: {get_resource: r}}}
`}
	}
	root := o.post(ana, with("update_replace_value: a"))
	before := o.settle(api, "one", "CREATE_COMPLETE").Outputs

	o.exchange(ana, http.MethodPut, root, with("update_replace_value: b, fail: true"), http.StatusAccepted, nil)
	reason := o.settle(api, "one", "UPDATE_FAILED").StatusReason
	wantEqual(t, reason, strings.HasPrefix(reason, "Resource UPDATE failed: resources.r: "), true)
	o.exchange(ana, http.MethodPut, root, with("update_replace_value: a"), http.StatusAccepted, nil)
	wantEqual(t, "the resource", o.settle(api, "one", "UPDATE_COMPLETE").Outputs, before)
}

func TestAChangeThatNoResourceCanMakeFailsTheUpdate(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	with := func(fields string) map[string]any {
		template := "heat_template_version: 2018-08-31\nresources: {r: {type: OS::Heat::TestResource" + fields + "}}"
		return map[string]any{"stack_name": "one", "template": template}
	}
	root := o.post(ana, with(""))
	o.settle(api, "one", "CREATE_COMPLETE")

	o.exchange(ana, http.MethodPut, root, with(", external_id: other"), http.StatusAccepted, nil)
	reason := o.settle(api, "one", "UPDATE_FAILED").StatusReason
	wantEqual(t, reason, strings.Contains(reason, "cannot change its external_id"), true)
	o.wantShown(ana, root+"/resources/r", "CREATE_COMPLETE")
	o.exchange(ana, http.MethodPut, root, with(""), http.StatusAccepted, nil)
	o.settle(api, "one", "UPDATE_COMPLETE")
}

func TestAReaderGetsNoURLThatChangesAStack(t *testing.T) {
	o := startOrchestrator(t, "--advertise", "127.0.0.1", "--signal-port", "0")
	root := o.post(ana, fields{"stack_name": "web", "template": `
heat_template_version: 2018-08-31
resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 2, resource: {type: OS::Heat::None}}
  grow:
    type: OS::Heat::ScalingPolicy
    properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: exact_capacity, scaling_adjustment: 2}
outputs: {url: {value: {get_attr: [grow, alarm_url]}}}`})
	url := fmt.Sprint(o.settle(o.as(ana), "web", "CREATE_COMPLETE").Outputs[0]["output_value"])
	reader := openstacktest.User{Name: "rita", Project: "shop", Roles: []string{"reader"}}
	for _, path := range []string{root, root + "/outputs/url"} {
		o.wantShown(ana, path, url)
		wantEqual(t, "shown", strings.Contains(o.exchange(reader, http.MethodGet, path, nil, http.StatusOK, nil), url), false)
	}
}

func TestAStackThatWasAppliedFromAFolderTakesAPatch(t *testing.T) {
	o := startOrchestrator(t)
	api, folder := o.as(ana), t.TempDir()
	id := o.create(api, stacks.CreateOpts{Name: "note", TemplateOpts: templateOf("heat_template_version: 2018-08-31")})
	o.settle(api, "note", "CREATE_COMPLETE")
	for name, text := range map[string]string{
		"note.yaml": `{heat_template_version: 2018-08-31, parameters: {to: {type: string, default: all}},
  outputs: {note: {value: {list_join: [" ", [{get_file: greeting.txt}, {get_param: to}]]}}}}`,
		"greeting.txt": "hello",
	} {
		o.check(os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	apply := exec.Command("cfy-go", "apply", filepath.Join(folder, "note.yaml"), "-d", "note",
		"--data-dir", o.dir, "-t", "project@"+ana.Project)
	if said, err := apply.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	patch := stacks.UpdateOpts{Parameters: map[string]any{"to": "ana"}}
	o.check(stacks.UpdatePatch(t.Context(), api, "note", id, patch).ExtractErr())
	wantEqual[any](t, "the output", o.settle(api, "note", "UPDATE_COMPLETE").Outputs[0]["output_value"], "hello ana")
}
