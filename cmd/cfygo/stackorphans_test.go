package cfygo

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

const groupOfNetworks = `
heat_template_version: 2018-08-31
parameters:
  count: {type: number, default: 1}
resources:
  group:
    type: OS::Heat::ResourceGroup
    properties:
      count: {get_param: count}
      resource_def: {type: OS::Neutron::Net, properties: {name: member-%index%}}
`

// hideNetworksFromTheServiceUser holds for one audit, whose first look is the service user's. The
// fake cloud shows all projects to everyone.
func (o *orchestrator) hideNetworksFromTheServiceUser() {
	o.cloud.Inject(openstacktest.Fault{Match: `GET .*/networks(\?|$)`, Status: http.StatusForbidden})
}

func (o *orchestrator) audit(args ...string) string {
	o.t.Helper()
	o.hideNetworksFromTheServiceUser()
	return o.command(append([]string{"orphans"}, args...)...)
}

func TestWhatARestoredStackHasForgottenIsAnOrphan(t *testing.T) {
	o := startOrchestrator(t)
	api, before := o.as(ana), o.valuesOf("networks", "id")
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{"stack_name": "web", "template": groupOfNetworks})
	web := "/web/" + o.settle(api, "web", "CREATE_COMPLETE").ID
	grow := func() {
		o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{"parameters": fields{"count": 2}})
		o.settle(api, "web", "UPDATE_COMPLETE")
	}
	backup := o.backUp()
	grow()
	wantPrinted(t, o.audit("list"), "0 of 0")
	forgotten := o.networkNamed("member-1")
	o.restoreStore(backup)
	api = o.as(ana)
	grow()
	wantPrinted(t, o.audit("list"), forgotten, `| project "`, "1 of 1")
	wantPrinted(t, o.audit("delete", forgotten), "Deleted 1 orphan")
	wantEqual(t, "the orphan is there", slices.Contains(o.valuesOf("networks", "id"), forgotten), false)
	wantEqual(t, "the stack's networks", len(o.valuesOf("networks", "id"))-len(before), 2)
}

func TestTheAuditNamesTheProjectsThatItCannotSearch(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{"stack_name": "web", "template": groupOfNetworks})
	o.settle(api, "web", "CREATE_COMPLETE")
	o.command("deployments", "delete", "web", "--force", "-t", "project@shop")
	wantPrinted(t, o.audit("list"), "projects not searched (shop): there is no stack", "0 of 0")

	create := func(name string) {
		o.want(http.StatusCreated, api, http.MethodPost, "", fields{
			"stack_name": name, "template": "heat_template_version: 2018-08-31",
		})
		o.settle(api, name, "CREATE_COMPLETE")
	}
	create("dead")
	for _, trust := range o.cloud.List("trusts") {
		o.cloud.Call(http.MethodDelete, fmt.Sprint("/identity/v3/OS-TRUST/trusts/", trust["id"]), "")
	}
	wantPrinted(t, o.audit("list"), "projects not searched (shop): no stack's trust works", "0 of 0")

	create("live")
	printed := o.audit("list")
	wantPrinted(t, printed, o.networkNamed("member-0"), "1 of 1")
	wantEqual(t, "a warning", strings.Contains(printed, "warning"), false)
}
