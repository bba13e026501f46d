package cloudify

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/client"
)

const layeredBlueprint = `
tosca_definitions_version: cloudify_dsl_1_4
imports: [cloudify/types/types.yaml]
node_templates:
  web: {type: cloudify.nodes.Root, instances: {deploy: 3}}
  web_db: {type: cloudify.nodes.Root}
  web2: {type: cloudify.nodes.Root, instances: {deploy: 2}}
`

// newEstate has deployments that were scaled, updated, hidden and deleted, in two tenants.
func newEstate(t *testing.T) *rig {
	r := newTeam(t)
	for _, as := range []string{"user", "foreigner"} {
		r.expect(201, as, "PUT /blueprints/layered", r.zip(layeredBlueprint))
		r.expect(201, as, "PUT /blueprints/plain", r.zip(plainBlueprint))
		for _, id := range []string{"grown", "shrunk", "private", "updated", "deleted", "as-made"} {
			visibility := map[string]string{"private": "private"}[id]
			r.expect(201, as, "PUT /deployments/"+id, `{"blueprint_id": "layered", "visibility": "`+visibility+`"}`)
			r.expect(200, as, "PUT /secrets/"+id, `{"value": "text", "visibility": "`+visibility+`"}`)
			r.expect(201, as, "PUT /execution-schedules/nightly?deployment_id="+id,
				`{"workflow_id": "stop", "since": "+1d", "count": 1}`)
		}
	}
	await := func(execution string) {
		r.expect(200, "user", "GET /executions/"+execution+"/stream", "", "workflow_succeeded")
	}
	for id, delta := range map[string]string{"grown": "2", "shrunk": "-2", "private": "1"} {
		r.install("user", id)
		await(decode[client.Execution](r, r.expect(201, "user", "POST /executions",
			`{"workflow_id": "scale", "deployment_id": "`+id+`", `+
				`"parameters": {"scalable_entity_name": "web", "delta": `+delta+`}}`)).ID)
	}
	await(decode[client.Update](r,
		r.expect(200, "user", "POST /deployment-updates/updated/update/initiate", `{"blueprint_id": "plain"}`)).ID)
	r.expect(204, "user", "DELETE /deployments/deleted", "")
	r.expect(204, "user", "DELETE /secrets/deleted", "")
	return r
}

type item struct {
	ID         string `json:"id"`
	Key        string `json:"key"`
	Node       string `json:"node_id"`
	Deployment string `json:"deployment_id"`
	Tenant     string `json:"tenant_name"`
}

// walk reads a listing four at a time, and holds each page to the total.
func (r *rig) walk(as, line string) (all []item) {
	r.Helper()
	total := decode[client.List[item]](r, r.expect(200, as, line+"&_size=0", "")).Metadata.Pagination.Total
	for offset := 0; offset <= total; offset += 4 {
		page := decode[client.List[item]](r, r.expect(200, as, fmt.Sprint(line, "&_size=4&_offset=", offset), ""))
		all = append(all, page.Items...)
		if page.Metadata.Pagination.Total != total || len(page.Items) != min(4, total-offset) {
			r.Errorf("%s gave %s %d of %d from %d on, and counted %d",
				line, as, len(page.Items), page.Metadata.Pagination.Total, offset, total)
		}
	}
	return all
}

func TestPagesOfAllDeploymentsHoldWhatEachOneDoes(t *testing.T) {
	r := newEstate(t)
	instance := r.walk("user", "GET /node-instances?deployment_id=grown")[0].ID
	for as, across := range map[string]string{"viewer": "", "user": "", "admin": "_all_tenants=true&"} {
		deployments := r.walk(as, "GET /deployments?"+across)
		for _, asked := range []string{
			"/nodes?", "/nodes?_sort=deployment_id&", "/nodes?id=web&", "/node-instances?", "/node-instances?_sort=node_id&",
			"/node-instances?_sort=-node_id&",
			"/node-instances?node_id=web&", "/node-instances?node_id=web2&node_id=web&_sort=deployment_id&",
			"/node-instances?node_id=web&state=started&",
			"/node-instances?id=" + instance + "&id=none&", "/node-instances?id=" + instance + "&node_id=web2&",
			"/execution-schedules?", "/execution-schedules?id=nightly&",
		} {
			var wanted []item
			for _, d := range deployments {
				wanted = append(wanted, r.walk(as+"@"+d.Tenant, "GET "+asked+"deployment_id="+d.ID)...)
			}
			got := r.walk(as, "GET "+asked+across)
			query, _ := url.ParseQuery(asked[strings.Index(asked, "?")+1:])
			order := map[string]func(a, b item) int{
				"node_id": func(a, b item) int {
					return strings.Compare(a.Node, b.Node)
				}, "-node_id": func(a, b item) int { return strings.Compare(b.Node, a.Node) },
				"deployment_id": func(a, b item) int { return strings.Compare(a.Deployment, b.Deployment) },
			}[query.Get("_sort")]
			if order != nil && !slices.IsSortedFunc(got, order) {
				t.Errorf("%s gave %s the order %v", asked, as, got)
			}
			byAll := func(a, b item) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
			if !slices.Equal(slices.SortedFunc(slices.Values(got), byAll), slices.SortedFunc(slices.Values(wanted), byAll)) {
				t.Errorf("%s gave %s %v and not %v", asked, as, got, wanted)
			}
		}
	}
	r.expect(200, "viewer", "GET /node-instances?_size=0", "", `"total":19`)
	r.expect(200, "viewer", "GET /nodes?_size=0", "", `"total":10`)
	r.expect(200, "viewer", "GET /secrets?_sort=-key&_size=2&_include=key", "", `[{"key":"updated"},{"key":"shrunk"}]`,
		`"total":4`)
	r.expect(200, "user", "GET /secrets?_search=PRI&key=private&key=grown&_include=key", "", `[{"key":"private"}]`)
}

func TestSummariesFromTheIndexesAreThoseOfTheRecords(t *testing.T) {
	r := newEstate(t)
	// No index answers this, and it keeps all.
	const scan = "&_sort=tenant_name"
	for as, across := range map[string]string{"viewer": "", "user": "", "admin": "&_all_tenants=true"} {
		for _, asked := range []string{
			"deployments?_target_field=blueprint_id", "deployments?_target_field=visibility&_sub_field=latest_execution_status",
			"deployments?_target_field=created_by&installation_status=active&_search=r",
			"deployments?_target_field=deployment_status&blueprint_id=none",
			"executions?_target_field=deployment_id&_sub_field=workflow_id&_offset=1&_size=2", "executions?_target_field=status",
			"blueprints?_target_field=created_by",
		} {
			line := "GET /summary/" + asked + across
			if got, wanted := r.expect(200, as, line, ""), r.expect(200, as, line+scan, ""); got != wanted {
				t.Errorf("%s gave %s %s and not %s", asked, as, got, wanted)
			}
		}
	}
}

func TestALoneManagerListsItself(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "viewer", "GET /managers", "", `"private_ip":"example.com"`, `"total":1`)
	r.expect(200, "viewer", "GET /brokers", "", `"host":"example.com"`)
	r.expect(200, "viewer", "GET /db-nodes", "", `"host":"example.com"`)
}
