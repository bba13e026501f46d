package cloudify

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
)

// leastUser says who may use a route, by rules that do not read its own need.
func leastUser(method, path string) string {
	noun, reads := strings.Split(path+"/", "/")[1], method == http.MethodGet || strings.HasPrefix(path, "/searches/")
	switch {
	case slices.Contains([]string{"GET /ok", "POST /session", "GET /session/methods", "GET /session/oidc",
		"GET /session/oidc/callback"}, method+" "+path):
		return "stranger"
	case slices.Contains([]string{"version", "status", "maintenance", "provider", "config", "managers", "brokers",
		"db-nodes", "cluster-status", "idp", "ldap", "license", "license-check", "log-bundles", "secrets-providers",
		"openapi.json", "user", "tokens", "session"}, noun),
		noun == "tenants" && reads, method+" "+path == "POST /users/{id}", method+" "+path == "GET /adoptions/heat":
		return "loner"
	case strings.HasPrefix(path, "/adoptions/heat"): // as an upload and an install would
		return "user"
	case !slices.Contains([]string{
		"blueprints", "secrets", "deployments", "deployment-updates", "executions", "execution-schedules", "events", "nodes",
		"node-instances", "agents", "agent-metrics", "policies", "searches", "summary", "plugins", "plugins-updates",
		"labels", "operations", "tasks_graphs", "deployment-modifications",
		"sites", "filters", "deployment-groups", "execution-groups", "rollouts",
	}, noun), path == "/secrets/share/import", noun == "plugins" && !reads:
		return "admin"
	case strings.HasSuffix(path, "/export"): // it shows secrets
		return "user"
	case reads:
		return "viewer"
	case noun == "blueprints" || noun == "secrets" || noun == "plugins-updates" || strings.HasSuffix(path, "/upload"):
		return "user"
	}
	return "operations"
}

func TestEachRouteAdmitsJustThoseWhomItShould(t *testing.T) {
	r := newTeam(t)
	rank := map[string]int{
		"stranger": 0, "loner": 1, "foreigner": 1, "viewer": 2, "operations": 3, "user": 4, "manager": 5, "admin": 6,
	}
	walked := 0
	for _, pattern := range slices.Sorted(maps.Keys(r.needs)) {
		method, whole, _ := strings.Cut(pattern, " ")
		path, inAPI := strings.CutPrefix(whole, client.BasePath)
		if !inAPI {
			continue
		}
		walked++
		for user := range rank {
			// The id names nothing, and the body is broken, so whoever is let in changes nothing.
			reply := r.serve(r.request(user+"@team", method+" "+pathParameter.ReplaceAllString(path, "0"), "{"))
			refused, allowed := reply.Code == 401 || reply.Code == 403, rank[user] >= rank[leastUser(method, path)]
			if refused == allowed || reply.Code >= 500 || refused && (reply.Code == 401) != (user == "stranger") {
				t.Errorf("%s gave %s %d: %s", pattern, user, reply.Code, reply.Body)
			}
		}
	}
	if walked < 70 {
		t.Errorf("only %d routes were walked", walked)
	}
}

func TestARouteWithNoNeedIsServedToNobody(t *testing.T) {
	r := newTeam(t)
	r.mux.HandleFunc("GET /forgotten", func(http.ResponseWriter, *http.Request) { t.Error("it was served") })
	r.expect(403, "admin", "GET //forgotten", "")
	r.expect(401, "stranger", "GET //forgotten", "")
}

func TestAPanicIsAnErrorReply(t *testing.T) {
	r := newTeam(t)
	r.mount(auth.SignedIn, "GET /broken", func(http.ResponseWriter, *http.Request) { panic("on purpose") })
	r.expect(500, "admin", "GET //broken", "", "internal_server_error", "!on purpose")
}

// Each route that a tenant's roles may use is given the ids of things that are there.
func TestNoRouteReachesAnotherTenantOrWhatIsPrivate(t *testing.T) {
	const id = "thing"
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/thing?visibility=private", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/thing", `{"blueprint_id": "thing", "visibility": "private"}`)
	r.expect(200, "user", "PUT /secrets/thing", `{"value": "marker", "visibility": "private"}`)
	r.expect(201, "user", "PUT /execution-schedules/thing?deployment_id=thing",
		`{"workflow_id": "stop", "since": "+1d", "count": 1}`)
	r.install("user", id)
	execution := r.install("user", id)
	instance := decode[client.List[client.NodeInstance]](r, r.expect(200, "user", "GET /node-instances", "")).Items[0].ID
	r.expect(200, "user", "PUT /sites/thing", `{"visibility": "private"}`)
	r.expect(200, "user", "PUT /deployment-groups/thing", `{"visibility": "private", "deployment_ids": ["thing"]}`)
	r.expect(200, "user", "PUT /filters/deployments/thing",
		`{"visibility": "private", "filter_rules": [{"type": "label", "key": "a", "operator": "is_null"}]}`)
	paused := decode[client.ExecutionGroup](r, r.expect(200, "user", "POST /execution-groups",
		`{"deployment_group_id": "thing", "workflow_id": "stop", "concurrency": 0}`)).ID
	state := func() (all string) {
		for _, noun := range []string{"blueprints", "deployments", "secrets", "execution-schedules", "executions",
			"node-instances", "sites", "filters/deployments", "deployment-groups", "execution-groups"} {
			all += r.expect(200, "manager", "GET /"+noun, "", id)
		}
		return all
	}
	before := state()
	const body = `{"deployment_id": "thing", "blueprint_id": "thing", "workflow_id": "uninstall", "action": "resume",
		"visibility": "tenant", "deployment_group_id": "thing", "deployment_ids": ["thing"], "site_name": "thing",
		"source_deployment": "thing", "target_deployment": "thing", "dependency_creator": "why", "concurrency": 1,
		"since": "+1d", "count": 1, "version": 1, "state": "deleted", "display_name": "taken", "to_datetime": "2999-01-01"}`
	for pattern, need := range r.needs {
		if need != auth.View && need != auth.Operate && need != auth.Author {
			continue
		}
		line := strings.Replace(pattern, client.BasePath, "", 1)
		for _, user := range []string{"foreigner", "colleague"} {
			for _, named := range []string{id, execution, string(instance), paused} {
				if line == "PUT /sites/{id}" && (user == "foreigner" || named != id) {
					continue // which would make one of their own
				}
				for _, query := range []string{"", "?deployment_id=thing&force=true", "?execution_id=" + execution,
					"?_all_tenants=true", "?execution_group_id=" + paused, "?_group_id=thing", "?_filter_id=thing"} {
					if strings.Contains(line, "/summary/") {
						query = cmp.Or(query, "?") + "&_target_field=id"
					}
					query, body := r.fit(pattern, query, body)
					reply := r.serve(r.request(user, pathParameter.ReplaceAllString(line, named)+query, body))
					if reply.Code >= 500 || reply.Code < 300 &&
						!regexp.MustCompile(`"items":\[(\{"count":0\}|0)?\]|^\[\]`).Match(reply.Body.Bytes()) {
						t.Errorf("%s%s of %s gave %s %d: %s", line, query, named, user, reply.Code, reply.Body)
					}
				}
			}
		}
	}
	if after := state(); after != before {
		t.Errorf("things went from\n%s to\n%s", before, after)
	}
	r.expect(200, "user", "PATCH /deployments/thing/set-visibility", `{"visibility": "tenant"}`)
	r.expect(200, "colleague", "GET /executions", "", execution)
	r.expect(200, "admin", "GET /executions?_all_tenants=True", "", execution)
	r.expect(400, "user", "PATCH /deployments/thing/set-visibility", `{"visibility": "private"}`, "narrowed")
}

func TestGlobalThingsServeAllTenantsAndOnlyAnAdministratorChangesThem(t *testing.T) {
	r := newTeam(t)
	blueprint := r.zip(plainBlueprint + "outputs: {it: {value: {get_secret: key}}}")
	r.expect(403, "manager", "PUT /blueprints/common?visibility=global", blueprint)
	r.expect(201, "admin@team", "PUT /blueprints/common?visibility=global", blueprint)
	r.expect(200, "foreigner", "PUT /secrets/key", `{"value": "own"}`)
	r.expect(409, "admin@team", "PUT /secrets/key", `{"value": "marker", "visibility": "global"}`)
	r.expect(204, "foreigner", "DELETE /secrets/key", "")
	r.expect(200, "admin@team", "PUT /secrets/key", `{"value": "marker", "visibility": "global", "is_hidden_value": true}`)
	r.expect(200, "foreigner", "GET /blueprints", "", `"tenant_name":"team"`, `"total":1`)
	r.expect(200, "foreigner", "GET /secrets", "", `"key":"key"`)
	r.expect(201, "foreigner", "PUT /deployments/d", `{"blueprint_id": "common"}`)
	r.install("foreigner", "d")
	r.expect(200, "foreigner", "GET /secrets/key", "", "!marker")
	r.expect(200, "foreigner", "GET /deployments/d/outputs", "", "!marker")
	r.expect(200, "admin@other", "GET /deployments/d/outputs", "", "marker")
	r.expect(409, "foreigner", "PUT /blueprints/common", blueprint)
	for _, user := range []string{"foreigner", "manager", "admin@other"} {
		r.expect(403, user, "DELETE /blueprints/common", "")
		r.expect(403, user, "PUT /secrets/key", `{"value": "x", "update_if_exists": true}`)
		r.expect(403, user, "DELETE /secrets/key", "")
	}
	r.expect(400, "admin@team", "DELETE /blueprints/common", "", "other/d")
	r.expect(204, "foreigner", "DELETE /deployments/d?force=true", "")
	r.expect(204, "admin@team", "DELETE /blueprints/common", "")
	r.expect(404, "foreigner", "GET /blueprints/common", "")
}

func TestAHiddenSecretIsForItsCreatorAndManagers(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/key", `{"value": "marker", "is_hidden_value": true}`, "!marker")
	r.expect(200, "user", "GET /secrets/key", "", "marker")
	r.expect(200, "manager", "GET /secrets/key", "", "marker")
	r.expect(200, "colleague", "GET /secrets/key", "", `"value":""`)
	r.expect(403, "colleague", "PATCH /secrets/key", `{"is_hidden_value": false}`)
	r.expect(403, "colleague", "DELETE /secrets/key", "")
	r.expect(200, "admin", "GET /audit?creator_name=colleague&_include=operation,ref_object,status", "",
		`{"operation":"GET","ref_object":"/secrets/key","status":200}`,
		`{"operation":"DELETE","ref_object":"/secrets/key","status":403}`, `"total":3`)
	r.expect(200, "admin", "GET /audit", "", "!marker")
	r.expect(200, "admin", "DELETE /audit?before=2999-01-01", "")
	r.expect(200, "admin", "GET /audit", "", `"total":1`, "before 2999")
}

func TestNoBlueprintReadsWhatIsPrivateToAnother(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/k1", `{"value": "marker", "visibility": "private"}`)
	r.expect(201, "user", "PUT /blueprints/giver", r.zip(plainBlueprint+"capabilities: {it: {value: marker}}"))
	r.expect(201, "user", "PUT /deployments/giver", `{"blueprint_id": "giver", "visibility": "private"}`)
	for name, expression := range map[string]string{"secret": "{get_secret: {concat: [k, {get_attribute: [box, " +
		"node_instance_index]}]}}", "capability": "{get_capability: [giver, it]}"} {
		r.expect(201, "user", "PUT /blueprints/"+name, r.zip(plainBlueprint+"outputs: {it: {value: "+expression+"}}"))
		// Anyone could update a deployment that is not private.
		for i, c := range []struct {
			user, visibility string
			status           int
		}{
			{"user", "private", 200}, {"user", "tenant", 400}, {"colleague", "private", 400}, {"manager", "tenant", 400},
			{"manager", "private", 200},
		} {
			path := fmt.Sprint("/deployments/", name, i)
			r.expect(201, c.user, "PUT "+path, `{"blueprint_id": "`+name+`", "visibility": "`+c.visibility+`"}`)
			r.expect(200, c.user, "GET "+path+"/outputs", "", map[int]string{200: "marker", 400: "not found"}[c.status])
		}
	}
}
