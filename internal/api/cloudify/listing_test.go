package cloudify

import (
	"strings"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

func TestListingsFilterSortAndPage(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
	for _, d := range [][2]string{{"web", `{"Env": "live"}`}, {"db", `{"env": "test"}`}, {"web2", `{"tier": "x"}`}} {
		r.expect(201, "user", "PUT /deployments/"+d[0],
			`{"blueprint_id": "b", "display_name": "The `+d[0]+`", "labels": [`+d[1]+`]}`)
	}
	execution := r.install("user", "db")
	for asked, wanted := range map[string]string{
		"":                                      "web db web2",
		"_sort=-created_at&_size=2":             "web2 db",
		"_sort=id&_offset=1":                    "web web2",
		"_sort=-display_name&_size=1":           "web2",
		"_label=ENV:live":                       "web",
		"installation_status=active":            "db",
		"id=db&id=web2&id=none":                 "db web2",
		"_search=WEB&_search_name=2":            "web2",
		"_range=created_at,,2001-01-01":         "",
		"label env any_of live":                 "web",
		"label env any_of live,test":            "web db",
		"label env not_any_of live":             "db",
		"label env is_not live":                 "db web2",
		"label env is_null":                     "web2",
		"attribute id starts_with w":            "web web2",
		"attribute display_name not_contains 2": "web db",
	} {
		line, body := "GET /deployments?"+asked, ""
		if words := strings.Fields(asked + " -"); len(words) > 2 {
			line = "POST /searches/deployments"
			values := strings.TrimSuffix(`"`+strings.ReplaceAll(words[3], ",", `","`)+`"`, `"-"`)
			body = `{"filter_rules": [{"type": "` + words[0] + `", "key": "` + words[1] + `", "operator": "` + words[2] +
				`", "values": [` + values + `]}]}`
		}
		var ids []string
		for _, d := range decode[client.List[client.Deployment]](r, r.expect(200, "viewer", line, body)).Items {
			ids = append(ids, d.ID)
		}
		if got := strings.Join(ids, " "); got != wanted {
			t.Errorf("%s gave %q and not %q", asked, got, wanted)
		}
	}
	r.expect(200, "viewer", "GET /deployments?_include=id,inputs,workflows&_size=1", "", `"name":"install"`, `"total":3`)
	r.expect(200, "viewer", "GET /events?message=%25WORKFLOW_execution%20succ%25&execution_id="+execution, "", `"total":1`)
	r.expect(200, "viewer", "GET /summary/deployments?_target_field=blueprint_id&_sub_field=installation_status", "",
		`"by installation_status":[{"deployments":1,"installation_status":"active"},`+
			`{"deployments":2,"installation_status":"inactive"}],"deployments":3`)
	kept, latest := r.install("user", "db"), r.install("user", "db")
	r.expect(400, "user", "DELETE /executions", "")
	r.expect(200, "user", "DELETE /executions?deployment_id=db", `{"keep_last": 2}`, `"count":1`)
	r.expect(200, "viewer", "GET /executions", "", "!"+execution, kept, `"total":2`)
	r.expect(200, "user", "DELETE /executions", `{"to_datetime": "2999-01-01T00:00:00"}`, `"count":1`)
	r.expect(200, "viewer", "GET /executions", "", latest, `"total":1`)
	for _, refused := range []string{"colour=red", "_sort=colour", "_group_id=g&_group_id=h", "_size=-1",
		"_range=id,a,b", "_rule={"} {
		r.expect(400, "viewer", "GET /deployments?"+refused, "")
	}
}

// Each route gets what no client would send. None may fail, as a panic does.
func TestOddRequestsGetNoServerError(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "admin", "PUT /blueprints/it", r.zip(plainBlueprint))
	r.expect(201, "admin", "PUT /deployments/it", `{"blueprint_id": "it"}`)
	for pattern := range r.intakes {
		line := strings.Replace(pattern, client.BasePath, "", 1)
		if line == pattern || strings.Contains(line, "snapshot") {
			continue
		}
		for _, id := range []string{"it", "%00", "it%00it", "%ff", "..%2f", strings.Repeat("x", 40_000)} {
			for _, odd := range [][2]string{
				{"", ""}, {"", "null"}, {"", "[]"}, {"?_include=items", "{}"},
				{"?_search=x&_sort=labels&_label=&_size=0", `{"labels": [null], "inputs": null}`},
				{"?_offset=2147483647&_size=2147483647&_sort=-created_at", "{}"},
				{"?deployment_id=" + id + "&execution_id=" + id + "&_tenant=" + id, `{"deployment_id": "\u0000"}`},
			} {
				if strings.HasPrefix(line, "DELETE") && id == "it" {
					continue
				}
				if strings.HasPrefix(odd[1], "{") {
					odd[0], odd[1] = r.fit(pattern, odd[0], odd[1])
				}
				if reply := r.serve(r.request("admin", pathParameter.ReplaceAllLiteralString(line, id)+odd[0],
					odd[1])); reply.Code >= 500 {
					t.Errorf("%s of %.20s with %.90q gave %.200s", line, id, odd, reply.Body)
				}
			}
		}
	}
}

func TestLargeBodiesAreRefused(t *testing.T) {
	r := newTeam(t)
	large := strings.Repeat(" ", maxBodySize+1)
	r.expect(413, "user", "PUT /secrets/key", large, "request_too_large_error")
	for range largeBodies {
		_, err := r.quotas.openBody("user", -1)
		r.must(err)
	}
	r.expect(429, "user", "PUT /blueprints/b", large)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
}

func TestABoundInWholeSecondsBeginsItsSecond(t *testing.T) {
	event := client.Event{Timestamp: timeOf(time.Date(2030, 1, 31, 12, 0, 0, 5e8, time.UTC))}
	for bounds, wanted := range map[string]bool{
		"timestamp,,2030-01-31T12:00:00Z": false, "timestamp,2030-01-31T12:00:00Z,": true,
		"timestamp,,2030-01-31T12:00:00.500Z": false, "timestamp,2030-01-31T12:00:00.500Z,": true,
	} {
		if keeps, err := rangeTest[client.Event](bounds); err != nil || keeps(&event) != wanted {
			t.Errorf("%s should give %t: %v", bounds, wanted, err)
		}
	}
}
