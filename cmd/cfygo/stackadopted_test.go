package cfygo

import (
	"net/http"
	"testing"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

func TestAnAdoptedStackIsOursOnlyWhenHeatHasLetGo(t *testing.T) {
	const (
		id       = "0a0a0a0a-0000-4000-8000-000000000000"
		path     = "/stacks/shop/" + id
		template = `{"heat_template_version": "2018-08-31",
			"resources": {"net": {"type": "OS::Neutron::Net", "properties": {"name": "shop"}}}}`
	)
	o := startOrchestrator(t)
	owner := openstacktest.User{Name: "demo", Project: "demo", Roles: []string{"member"}}
	o.cloud.Call(http.MethodPost, "/network/v2.0/networks", `{"network": {"name": "shop"}}`)
	network := o.networkNamed("shop")
	old := origintest.Start(t)
	o.cloud.Orchestrate(old.URL())
	old.Add(&plugins.LiveStack{
		ID: id, Name: "shop", Template: template,
		Resources: map[string]*plugins.LiveResource{"net": {Type: "OS::Neutron::Net", ID: network}},
	})

	old.FailNext("shop", "DELETE")
	if printed, err := o.attempt("adopt", "heat", "shop"); err == nil {
		t.Fatalf("the release has not failed: %s", printed)
	}
	o.settle(o.as(owner), "shop", "ADOPT_FAILED")
	o.exchange(owner, http.MethodDelete, path, nil, http.StatusConflict, nil)
	o.exchange(owner, http.MethodDelete, path+"/abandon", nil, http.StatusBadRequest, nil)
	o.exchange(owner, http.MethodPut, path, map[string]any{"template": template}, http.StatusBadRequest, nil)
	o.exchange(owner, http.MethodPost, path+"/actions", map[string]any{"suspend": nil}, http.StatusBadRequest, nil)

	o.command("adopt", "heat", "shop")
	o.settle(o.as(owner), "shop", "ADOPT_COMPLETE")
	o.wantShown(owner, path+"/resources/net", `"physical_resource_id":"`+network)

	o.command("-t", "project@demo", "executions", "start", "heal", "-d", "shop", "-p", "force_reinstall=true")
	successor := o.networkNamed("shop")
	wantEqual(t, "the heal has made another", successor != network, true)
	o.wantShown(owner, path+"/resources/net", `"physical_resource_id":"`+successor)
	o.remove(o.as(owner), "shop", id)
}
