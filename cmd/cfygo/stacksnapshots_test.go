package cfygo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

const savedTemplate = `
heat_template_version: 2018-08-31
parameters:
  edition: {type: string, default: first}
resources:
  server:
    type: OS::Nova::Server
    properties:
      image: cirros
      flavor: m1.tiny
      networks: [{network: private}]
      user_data_format: RAW
      user_data: {get_param: edition}
  volume: {type: OS::Cinder::Volume, properties: {size: 1}}
  attachment:
    type: OS::Cinder::VolumeAttachment
    properties: {instance_uuid: {get_resource: server}, volume_id: {get_resource: volume}}
`

type stackSnapshot struct {
	ID, Name, Status string
	Reason           string `json:"status_reason"`
}

func (o *orchestrator) snapshots(api *gophercloud.ServiceClient, path string) []stackSnapshot {
	var listed struct{ Snapshots []stackSnapshot }
	o.check(json.Unmarshal([]byte(o.want(http.StatusOK, api, http.MethodGet, path+"/snapshots", nil)), &listed))
	return listed.Snapshots
}

// marked returns what carries a mark among the resources of some kinds.
func (o *orchestrator) marked(kinds ...string) (resources []fields) {
	for _, kind := range kinds {
		for _, resource := range o.cloud.List(kind) {
			if strings.Contains(fmt.Sprint(resource), "cfy-go") {
				resources = append(resources, resource)
			}
		}
	}
	return resources
}

func TestAStackReturnsToItsSnapshot(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	id := o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(savedTemplate)})
	web := "/web/" + id
	o.settle(api, "web", "CREATE_COMPLETE")
	o.want(http.StatusOK, api, http.MethodPost, web+"/snapshots", fields{"name": "before"})
	o.settle(api, "web", "SNAPSHOT_COMPLETE")
	wantEqual(t, "resources", o.statuses(api, id), []string{"SNAPSHOT_COMPLETE"})
	saved, copies := o.snapshots(api, web)[0], o.marked("images", "backups")
	wantEqual(t, "snapshot", saved.Name+" "+saved.Status, "before COMPLETE")
	o.await(api, web+"/snapshots/"+saved.ID, fmt.Sprintf(`"snapshot_image_id":%q`, copies[0]["id"]))
	o.want(http.StatusNotFound, api, http.MethodPost, web+"/snapshots/"+id+"/restore", nil)
	o.want(http.StatusBadRequest, api, http.MethodDelete, web+"/abandon", nil)

	// The update replaces the server, and so does the way back.
	o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{"parameters": fields{"edition": "second"}})
	o.settle(api, "web", "UPDATE_COMPLETE")
	o.want(http.StatusAccepted, api, http.MethodPost, web+"/snapshots/"+saved.ID+"/restore", nil)
	wantEqual(t, "parameter", o.settle(api, "web", "RESTORE_COMPLETE").Parameters["edition"], "first")
	wantEqual(t, "the server's image", o.valuesOf("servers", "imageRef"), []string{fmt.Sprint(copies[0]["id"])})
	wantEqual(t, "the volume's data", o.valuesOf("volumes", "restored_from"), []string{fmt.Sprint(copies[1]["id"])})
	wantEqual(t, "the volume", o.valuesOf("volumes", "status"), []string{"in-use"})

	// The next update leaves what has been restored.
	o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{})
	o.settle(api, "web", "UPDATE_COMPLETE")
	wantEqual(t, "the server's image", o.valuesOf("servers", "imageRef"), []string{fmt.Sprint(copies[0]["id"])})

	o.cloud.Inject(openstacktest.Fault{Match: "POST .*/backups$", Status: http.StatusNotFound})
	o.want(http.StatusOK, api, http.MethodPost, web+"/snapshots", fields{})
	o.settle(api, "web", "SNAPSHOT_FAILED")
	failed := o.snapshots(api, web)[1]
	wantEqual(t, "snapshot", failed.Status+" "+failed.Reason[:30], "FAILED volume: creating volume backup")
	o.want(http.StatusBadRequest, api, http.MethodPost, web+"/snapshots/"+failed.ID+"/restore", nil)
	o.want(http.StatusNoContent, api, http.MethodDelete, web+"/snapshots/"+failed.ID, nil)
	o.await(api, web+"/snapshots/"+failed.ID, "could not be found")
	o.settle(api, "web", "SNAPSHOT_FAILED")
	wantEqual(t, "copies", len(o.marked("images", "backups")), 2)
	o.remove(api, "web", id)
}

func TestAStackIsDeletedThoughTheCloudHasNoBackupService(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	web := "/web/" + o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(savedTemplate)})
	o.settle(api, "web", "CREATE_COMPLETE")
	o.cloud.StopBackupService()
	o.want(http.StatusOK, api, http.MethodPost, web+"/snapshots", fields{})
	reason := o.settle(api, "web", "SNAPSHOT_FAILED").StatusReason
	if !regexp.MustCompile(`^Resource SNAPSHOT failed: resources.volume: .*Service not found`).MatchString(reason) {
		t.Errorf("the reason is %q", reason)
	}
	o.want(http.StatusNoContent, api, http.MethodDelete, web, nil)
	o.settle(api, "web", "gone")
	wantEqual(t, "what is left", len(o.marked("servers", "volumes", "images", "backups")), 1)
	wantEqual(t, "backups", o.valuesOf("backups", "status"), []string{"error"})
}

func TestAnAbandonedStackLeavesItsResourcesUnmarked(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": "web", "files": fields{"net.yaml": networkTemplate},
		"template": savedTemplate + "  net: {type: net.yaml}\n  key: {type: OS::Heat::RandomString}\n" +
			"outputs: {key: {value: {get_attr: [key, value]}}}",
	})
	stack := o.settle(api, "web", "CREATE_COMPLETE")
	web, kinds := "/web/"+stack.ID, []string{"servers", "volumes", "networks", "subnets", "ports"}
	reader := o.as(openstacktest.User{Name: "ben", Project: "shop", Roles: []string{"reader"}})
	o.want(http.StatusForbidden, reader, http.MethodGet, web+"/export", nil)

	// One that fails leaves a whole stack.
	exported := o.want(http.StatusOK, api, http.MethodGet, web+"/export", nil)
	o.cloud.Inject(openstacktest.Fault{Match: "PUT .*/subnets/", Status: http.StatusForbidden})
	o.want(http.StatusOK, api, http.MethodDelete, web+"/abandon", nil)
	o.settle(api, "web", "DELETE_FAILED")
	o.cloud.Inject(openstacktest.Fault{Match: "PUT .*/subnets/", Status: http.StatusPreconditionFailed})
	wantEqual(t, "what abandon returns", o.want(http.StatusOK, api, http.MethodDelete, web+"/abandon", nil), exported)
	o.settle(api, "web", "gone")

	type resource struct {
		ID        string            `json:"resource_id"`
		Data      map[string]string `json:"resource_data"`
		Resources map[string]resource
	}
	var root resource
	o.check(json.Unmarshal([]byte(exported), &root))
	wantEqual[any](t, "the random string", root.Resources["key"].Data["value"], stack.Outputs[0]["output_value"])
	wantEqual(t, "the network", root.Resources["net"].Resources["net"].ID, o.networkNamed("front"))
	wantEqual(t, "servers", o.valuesOf("servers", "id"), []string{root.Resources["server"].ID})
	wantEqual(t, "volumes", o.valuesOf("volumes", "status"), []string{"in-use"})
	wantEqual(t, "what has a mark", o.marked(kinds...), nil)
	for len(o.trustors()) > 0 { // it is given back just after the stack has gone
		time.Sleep(20 * time.Millisecond)
	}
}
