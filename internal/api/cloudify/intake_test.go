package cloudify

import (
	"encoding/json"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
)

// fit keeps of a query and a body what a route reads, so that the request reaches its handler.
func (r *rig) fit(pattern, query, body string) (fitQuery, fitBody string) {
	in := r.intakes[pattern]
	parameters, err := url.ParseQuery(strings.TrimPrefix(query, "?"))
	r.must(err)
	maps.DeleteFunc(parameters, func(name string, _ []string) bool { return !in.reads(name) })
	fields := decode[map[string]json.RawMessage](r, body)
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return bodyFields(in)[name] == nil })
	kept, err := json.Marshal(fields)
	r.must(err)
	return "?" + parameters.Encode(), string(kept)
}

func bodyFields(in *intake) map[string]field {
	t := in.body
	if t == nil {
		return nil
	} else if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return fieldsOf(t)
}

func TestNoRouteDropsAFieldInSilence(t *testing.T) {
	r := newTeam(t)
	walked := 0
	for _, pattern := range slices.Sorted(maps.Keys(r.needs)) {
		method, path, inAPI := strings.Cut(pattern, " "+client.BasePath)
		if !inAPI || path == oidcCallback {
			continue
		}
		walked++
		in, line := r.intakes[pattern], method+" "+pathParameter.ReplaceAllString(path, "0")
		r.expect(400, "admin", line+"?_stray=1", "", `parameter \"_stray\" is not supported`)
		if in.body == rawBody {
			continue
		}
		query, _ := r.fit(pattern, "deployment_id=0&before=2000-01-01", "{}")
		line += query
		r.expect(400, "admin", line, `{"stray": false}`, `field \"stray\" is not supported`)
		r.expect(400, "admin", line, `{"stray": marker`, "not JSON", "!marker")
		r.expect(400, "admin", line, `"marker"`, "must be an object", "!marker")
		for name := range bodyFields(in) {
			for _, v := range []string{`[[["marker"]]]`, `{"stray": {"marker": 1}}`} {
				reply := r.serve(r.request("admin", line, `{"`+name+`": `+v+`}`))
				if text := reply.Body.String(); reply.Code >= 500 || strings.Contains(text, "Go ") ||
					strings.Contains(text, "strconv") {
					t.Errorf("%s with %s as %s gave %d: %s", line, v, name, reply.Code, text)
				}
			}
		}
	}
	if walked < 70 {
		t.Errorf("only %d routes were walked", walked)
	}
}

func TestAHabitBelongsToARoute(t *testing.T) {
	r := newTeam(t)
	for pattern := range r.intakes {
		if r.needs[pattern] == auth.Need(0) {
			t.Errorf("there is no route %s", pattern)
		}
	}
}

func TestAFieldThatAsksForNothingIsTaken(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b?async_upload=True&skip_execution=False", r.zip(plainBlueprint))
	r.expect(201, "user", "PUT /deployments/d?async_create=True&_stray=",
		`{"blueprint_id": "b", "created_by": null, "description": "", "groups": { }, "skip_plugins_validation": true}`)
	const update = "POST /deployment-updates/d/update/initiate"
	r.expect(200, "user", update, `{"preview": "true", "install_first": "false", "update_plugins": true}`)
	r.expect(400, "user", update, `{"install_first": true}`, `\"install_first\" is supported only as false`)
	r.expect(400, "user", update, `{"preveiw": true}`, `did you mean \"preview\"`)
	r.expect(400, "user", update, `{"files": {"state": "uploaded"}}`, `\"files.state\" is not supported`)
	r.expect(400, "user", update, `{"reinstall_list": ["a", 1]}`, `\"reinstall_list[1]\" must be a text`)
	r.expect(400, "user", update, `{"preview": "marker"}`, `\"preview\" must be true or false`, "!marker")
	r.expect(400, "user", "PATCH /blueprints/b", `{"display_name": "B"}`, "no display_name")
	r.expect(400, "user", "GET /deployments/d?include_workdir=True", "", "only as false")
	r.expect(400, "user", "GET /events?deployment_id=d&_all_tenants=True", "", "_all_tenants")
	r.expect(400, "user", "GET /deployments?id=d;x", "", "not well formed")
	r.expect(400, "stranger", "POST /session", `{"token": "t", "tenant": "team"}`, `\"tenant\" is not supported`)
}

func TestParametersOfCloudifysClientAreApplied(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "user", "PUT /secrets/key", `{"value": "marker"}`)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint+`
  user:
    type: holder
    properties: {name: {get_sys: [deployment, id]}, word: {get_secret: key}}
node_types:
  holder: {derived_from: cloudify.nodes.Root, properties: {name: {}, word: {}}}`))
	r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b"}`)
	r.expect(200, "viewer", "GET /nodes?id=user", "", "get_sys")
	r.expect(200, "viewer", "GET /nodes?id=user&_evaluate_functions=True", "", `"name":"d"`, "redacted", "!marker")

	instance := decode[client.List[client.NodeInstance]](r, r.expect(200, "user", "GET /node-instances", "")).Items[0]
	r.expect(200, "viewer", "GET /node-instances?_includes=id&_includes=state", "", "runtime_properties")
	const stale = `{"version": 99, "runtime_properties": {"colour": "red"}}`
	r.expect(409, "user", "PATCH /node-instances/"+string(instance.ID), stale)
	r.expect(200, "user", "PATCH /node-instances/"+string(instance.ID)+"?force=True", stale, "red")

	r.expect(201, "user", "PUT /deployments/child", `{"blueprint_id": "b", "labels": [{"csys-obj-parent": "d"}]}`)
	r.expect(400, "user", "DELETE /deployments/d?recursive=True&force=True", "", "children child")
	r.expect(204, "user", "DELETE /deployments/child?recursive=True", "")
}

func TestWhatOlderClientsAlwaysSendIsTaken(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "user", "PUT /blueprints/b", r.zip(plainBlueprint))
	for _, query := range []string{
		"ignore_live_nodes=False&delete_db_mode=False", "force=False&delete_db_mode=False&delete_logs=False",
	} {
		r.expect(201, "user", "PUT /deployments/d", `{"blueprint_id": "b"}`)
		r.expect(204, "user", "DELETE /deployments/d?"+query, "")
	}
	r.expect(200, "user", "GET /agents?state=started&_include=id,host_id,ip,install_method,system,version", "")
}

func TestAProvidersSecretDoesNotHoldUpAnImport(t *testing.T) {
	r := newTeam(t)
	r.expect(200, "admin", "POST /secrets/share/import", `{"secrets_list": [
		{"key": "far", "value": "", "tenant_name": "team", "provider": "vault", "provider_options": "sealed"},
		{"key": "near", "value": "text", "tenant_name": "team", "provider": null, "provider_options": null}]}`,
		`"0":{"far":"provider_name is not supported`)
	r.expect(200, "user", "GET /secrets/near", "", "text")
}

// The gate leaves a listing's parameters to its handler.
func TestEachListingAnswersForItsParameters(t *testing.T) {
	r := newTeam(t)
	r.expect(201, "admin", "PUT /blueprints/0", r.zip(plainBlueprint))
	r.expect(201, "admin", "PUT /deployments/0", `{"blueprint_id": "0"}`)
	execution := r.install("admin", "0")
	needed := map[string]string{
		"/events": "deployment_id=0", "/policies": "deployment_id=0", "/agent-metrics": "deployment_id=0",
		"/operations": "execution_id=" + execution, "/tasks_graphs": "execution_id=" + execution,
		"/summary/": "_target_field=id",
	}
	alwaysEmpty := []string{"/config", "/license", "/log-bundles", "/secrets-providers"}
	for pattern, in := range r.intakes {
		path, isRead := strings.CutPrefix(pattern, "GET "+client.BasePath)
		if !isRead || !in.filters || path == oidcCallback || slices.Contains(alwaysEmpty, path) {
			continue
		}
		line := "GET " + pathParameter.ReplaceAllString(path, "0") + "?"
		for prefix, query := range needed {
			if strings.HasPrefix(path, prefix) {
				line += query + "&"
			}
		}
		for _, bad := range []string{
			"stray=1", "_size=x", "_offset=x", "_sort=stray", "_range=stray", "_filter_id=stray", "_group_id=stray",
			"_dependencies_of=stray", "_include=stray",
		} {
			if reply := r.serve(r.request("admin", line+bad, "")); reply.Code != 400 && reply.Code != 404 {
				t.Errorf("%s%s gave %d", line, bad, reply.Code)
			}
		}
	}
}
