package cfygo

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackresources"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

const suspendedTemplate = `
heat_template_version: 2018-08-31
resources:
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [{network: private}], user_data_format: SOFTWARE_CONFIG}
  config: {type: OS::Heat::SoftwareConfig, properties: {config: sync}}
  flush:
    type: OS::Heat::SoftwareDeployment
    properties: {server: {get_resource: server}, config: {get_resource: config}, actions: [SUSPEND]}
  group:
    type: OS::Heat::AutoScalingGroup
    properties:
      min_size: 1
      max_size: 2
      resource: {type: OS::Nova::Server, properties: {image: cirros, flavor: m1.tiny, networks: [{network: private}]}}
  grow:
    type: OS::Heat::ScalingPolicy
    properties: {auto_scaling_group_id: {get_resource: group}, adjustment_type: change_in_capacity, scaling_adjustment: 1}
  alarm: {type: OS::Aodh::EventAlarm, properties: {alarm_actions: [{get_attr: [grow, alarm_url]}]}}
`

// valuesOf returns a field of each resource of a kind in the cloud, in order.
func (o *orchestrator) valuesOf(kind, field string) (values []string) {
	for _, resource := range o.cloud.List(kind) {
		values = append(values, fmt.Sprint(resource[field]))
	}
	slices.Sort(values)
	return values
}

// statuses lists the different statuses of all resources of the stack web.
func (o *orchestrator) statuses(api *gophercloud.ServiceClient, id string) (statuses []string) {
	pages, err := stackresources.List(api, "web", id, stackresources.ListOpts{Depth: 3}).AllPages(o.t.Context())
	o.check(err)
	resources, err := stackresources.ExtractResources(pages)
	o.check(err)
	for _, resource := range resources {
		statuses = append(statuses, resource.Status)
	}
	slices.Sort(statuses)
	return slices.Compact(statuses)
}

// await returns once a path under the stacks of ana's project shows a text.
func (o *orchestrator) await(api *gophercloud.ServiceClient, path, text string) {
	o.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		_, reply := o.send(api.TokenID, http.MethodGet, "/v1/shop/stacks"+path, "")
		if strings.Contains(reply, text) {
			return
		} else if time.Now().After(deadline) {
			o.t.Fatalf("%s does not show %q: %s", path, text, reply)
		}
	}
}

func TestAStackIsSuspendedAndResumed(t *testing.T) {
	o := startOrchestrator(t, "--advertise", "127.0.0.1", "--signal-port", "0")
	api := o.as(ana)
	id := o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(suspendedTemplate)})
	web := "/web/" + id
	o.settle(api, "web", "CREATE_COMPLETE")

	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"suspend": nil})
	o.await(api, web+"/resources/server/metadata", `"SUSPEND"`)
	o.await(api, web+"/resources/group", "SUSPEND_COMPLETE")
	wantEqual(t, "servers while one's software runs", o.valuesOf("servers", "status"), []string{"ACTIVE", "SUSPENDED"})
	o.kill()
	o.start()
	api = o.as(ana)
	o.want(http.StatusOK, api, http.MethodPost, web+"/resources/flush/signal", fields{})
	o.settle(api, "web", "SUSPEND_COMPLETE")
	wantEqual(t, "servers", o.valuesOf("servers", "status"), []string{"SUSPENDED", "SUSPENDED"})
	wantEqual(t, "alarms", o.valuesOf("alarms", "enabled"), []string{"false"})
	wantEqual(t, "resources", o.statuses(api, id), []string{"SUSPEND_COMPLETE"})

	o.want(http.StatusBadRequest, api, http.MethodPatch, web, fields{})
	o.want(http.StatusBadRequest, api, http.MethodGet, web+"/export", nil)
	o.want(http.StatusBadRequest, api, http.MethodPost, web+"/actions", fields{"check": nil})
	o.want(http.StatusBadRequest, api, http.MethodPost, web+"/resources/grow/signal", fields{})
	o.await(api, web+"/resources/grow/events", `"SUSPEND_COMPLETE","resource_status_reason":"Cannot signal`)

	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"resume": nil})
	o.settle(api, "web", "RESUME_COMPLETE")
	wantEqual(t, "servers", o.valuesOf("servers", "status"), []string{"ACTIVE", "ACTIVE"})
	wantEqual(t, "alarms", o.valuesOf("alarms", "enabled"), []string{"true"})
	wantEqual(t, "resources", o.statuses(api, id), []string{"RESUME_COMPLETE"})
	o.want(http.StatusOK, api, http.MethodPost, web+"/resources/grow/signal", fields{})
	o.settle(api, "web", "UPDATE_COMPLETE")
	o.remove(api, "web", id)
}

func TestASuspendedServerIsResumedToRunWhatIsDueAtItsDelete(t *testing.T) {
	o := startOrchestrator(t, "--advertise", "127.0.0.1", "--signal-port", "0")
	api := o.as(ana)
	template := strings.Replace(suspendedTemplate, "[SUSPEND]", "[DELETE]", 1)
	web := "/web/" + o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(template)})
	o.settle(api, "web", "CREATE_COMPLETE")
	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"suspend": nil})
	o.settle(api, "web", "SUSPEND_COMPLETE")

	o.want(http.StatusNoContent, api, http.MethodDelete, web, nil)
	o.await(api, web+"/resources/server/metadata", `"DELETE"`)
	wantEqual(t, "a server runs", slices.Contains(o.valuesOf("servers", "status"), "ACTIVE"), true)
	o.want(http.StatusOK, api, http.MethodPost, web+"/resources/flush/signal", fields{})
	o.settle(api, "web", "gone")
}

func TestAnUpdateMendsWhatKeepsAStackFromResuming(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(`
heat_template_version: 2018-08-31
resources:
  server:
    type: OS::Nova::Server
    properties: {image: cirros, flavor: m1.tiny, networks: [{network: private}], user_data_format: RAW}`)})
	web := "/web/" + id
	o.settle(api, "web", "CREATE_COMPLETE")
	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"suspend": nil})
	o.settle(api, "web", "SUSPEND_COMPLETE")
	o.cloud.Inject(openstacktest.Fault{Match: "POST .*/servers/.*/action", Status: http.StatusForbidden})
	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"resume": nil})
	o.settle(api, "web", "RESUME_FAILED")
	wantEqual(t, "resources", o.statuses(api, id), []string{"RESUME_FAILED"})

	o.want(http.StatusOK, api, http.MethodPatch, web+"/resources/server", fields{"mark_unhealthy": true})
	o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{})
	o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "servers", o.valuesOf("servers", "status"), []string{"ACTIVE"})
	o.remove(api, "web", id)
}
