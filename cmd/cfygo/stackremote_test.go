package cfygo

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

func remoteIn(region, word string) map[string]any {
	return map[string]any{
		"stack_name": "outer",
		"template": `
heat_template_version: 2018-08-31
resources:
  far:
    type: OS::Heat::Stack
    properties: {context: {region_name: ` + region + `}, template: {get_file: far.yaml}, parameters: {size: 3}}
outputs:
  word: {value: {get_attr: [far, outputs, word]}}
`,
		"environment": map[string]any{"resource_registry": map[string]string{"My::Net": "net.yaml"}},
		"files": map[string]string{"word.txt": word, "net.yaml": networkTemplate, "far.yaml": `
heat_template_version: 2018-08-31
parameters: {size: {type: number}}
resources: {net: {type: My::Net}}
outputs: {word: {value: {get_file: word.txt}}}
`},
	}
}

func TestARemoteStackFollowsItsParent(t *testing.T) {
	o := startOrchestrator(t)
	o.cloud.Orchestrate(o.url)
	api := o.as(ana)
	refusal := o.exchange(ana, http.MethodPost, "/stacks", remoteIn("Mars", ""), http.StatusBadRequest, nil)
	wantEqual(t, "names the region", strings.Contains(refusal, "in Mars region not found"), true)

	root := o.post(ana, remoteIn("RegionOne", "first"))
	outer := o.settle(api, "outer", "CREATE_COMPLETE")
	wantEqual(t, "the output", outer.Outputs[0]["output_value"], "first")
	var far struct {
		Resource struct {
			ID string `json:"physical_resource_id"`
		}
	}
	o.exchange(ana, http.MethodGet, root+"/resources/far", nil, http.StatusOK, &far)

	o.exchange(ana, http.MethodPut, root, remoteIn("RegionOne", "second"), http.StatusAccepted, nil)
	wantEqual(t, "the output", o.settle(api, "outer", "UPDATE_COMPLETE").Outputs[0]["output_value"], "second")
	for _, action := range []string{"suspend", "resume", "check"} {
		o.exchange(ana, http.MethodPost, root+"/actions", map[string]any{action: nil}, http.StatusOK, nil)
		o.settle(api, "outer", strings.ToUpper(action)+"_COMPLETE")
		o.settle(api, far.Resource.ID, strings.ToUpper(action)+"_COMPLETE")
	}

	// Another user's update has the remote stack act as that user too.
	bea := openstacktest.User{Name: "bea", Project: "shop", Roles: []string{"member"}}
	o.exchange(bea, http.MethodPut, root, remoteIn("RegionOne", "second"), http.StatusAccepted, nil)
	o.settle(api, "outer", "UPDATE_COMPLETE")
	o.settle(api, far.Resource.ID, "UPDATE_COMPLETE")

	o.remove(api, "outer", outer.ID)
	o.settle(api, far.Resource.ID, "DELETE_COMPLETE")
}

func TestATrustIsKeptForTheRemoteStackThatWasMadeThroughIt(t *testing.T) {
	o := startOrchestrator(t)
	o.cloud.Orchestrate(o.url)
	api, root := o.as(ana), o.post(ana, remoteIn("RegionOne", "first"))
	outer := o.settle(api, "outer", "CREATE_COMPLETE")
	trusts := o.valuesOf("trusts", "id")

	bea := openstacktest.User{Name: "bea", Project: "shop", Roles: []string{"member"}}
	o.exchange(bea, http.MethodPost, root+"/actions", fields{"check": nil}, http.StatusOK, nil)
	o.settle(api, "outer", "CHECK_COMPLETE")
	kept := slices.DeleteFunc(o.valuesOf("trusts", "id"), func(id string) bool { return !slices.Contains(trusts, id) })
	wantEqual(t, "the parent's earlier trusts", len(kept), 1)
	o.remove(api, "outer", outer.ID)
}

func TestAbandonKeepsTheTrustThatARemoteStacksWasMadeThrough(t *testing.T) {
	o := startOrchestrator(t)
	o.cloud.Orchestrate(o.url)
	api, root := o.as(ana), o.post(ana, remoteIn("RegionOne", "first"))
	outer := o.settle(api, "outer", "CREATE_COMPLETE")
	trusts := o.valuesOf("trusts", "id")
	wantEqual(t, "the trusts of both stacks", len(trusts), 2)

	o.exchange(ana, http.MethodDelete, root+"/abandon", nil, http.StatusOK, nil)
	o.settle(api, outer.ID, "DELETE_COMPLETE")
	wantEqual(t, "the trusts", o.valuesOf("trusts", "id"), trusts)
	o.cloud.Forgive()
}
