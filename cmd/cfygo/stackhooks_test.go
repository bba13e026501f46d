package cfygo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stackevents"
	"github.com/gophercloud/gophercloud/v2/openstack/orchestration/v1/stacks"
)

// innerTemplate and hookedTemplate have a resource of each shape: plain, in a template, and in a group.
const (
	innerTemplate = `
heat_template_version: 2018-08-31
parameters: {text: {type: string}}
resources:
  note: {type: OS::Heat::TestResource, properties: {value: {get_param: text}}}
outputs:
  text: {value: {get_attr: [note, output]}}`
	hookedTemplate = `
heat_template_version: 2018-08-31
parameters: {text: {type: string, default: one}}
resources:
  first: {type: OS::Heat::RandomString}
  nested: {type: inner.yaml, depends_on: first, properties: {text: {get_param: text}}}
  group:
    type: OS::Heat::ResourceGroup
    depends_on: nested
    properties: {count: 1, resource_def: {type: OS::Heat::TestResource}}
  last: {type: OS::Heat::TestResource, depends_on: group, properties: {value: {get_attr: [nested, text]}}}`
)

// nextHook waits until a stack has paused for the nth time, and returns where.
func (o *orchestrator) nextHook(api *gophercloud.ServiceClient, path string, n int) stackevents.Event {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		var listed struct{ Events []stackevents.Event }
		reply := o.want(http.StatusOK, api, http.MethodGet, path+"/events?nested_depth=2", nil)
		o.check(json.Unmarshal([]byte(reply), &listed))
		paused := slices.DeleteFunc(listed.Events, func(e stackevents.Event) bool {
			return !strings.Contains(e.ResourceStatusReason, "paused until Hook")
		})
		if len(paused) > n {
			return paused[n]
		}
	}
	o.t.Fatalf("the stack has paused only %d times", n)
	return stackevents.Event{}
}

func TestAStackPausesAtItsHooks(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	const all = "[pre-create, post-create, pre-update, post-update, pre-delete, post-delete]"
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": "web", "template": hookedTemplate, "files": fields{"inner.yaml": innerTemplate},
		"environment": `resource_registry: {resources: {"f*": {hooks: ` + all + `}, nested: {hooks: ` + all +
			`, note: {hooks: pre-create}}, group: {"*": {hooks: ` + all + `}}}}`,
	})
	web, cleared := "/web/"+o.settle(api, "web", "CREATE_IN_PROGRESS").ID, 0
	pass := func(pauses ...string) {
		t.Helper()
		for _, want := range pauses {
			event := o.nextHook(api, web, cleared)
			hook := strings.Fields(event.ResourceStatusReason)[4]
			wantEqual(t, "pause", fmt.Sprint(event.ResourceName, " ", hook, " ", event.ResourceStatus), want)
			_, resource, _ := strings.Cut(event.Links[1].Href, "/stacks")
			o.want(http.StatusOK, api, http.MethodPost, resource+"/signal", fields{"unset_hook": hook})
			cleared++
		}
	}

	o.nextHook(api, web, 0)
	for _, hook := range []any{"pre-update", "soon", "", nil, 1} {
		o.want(http.StatusBadRequest, api, http.MethodPost, web+"/resources/first/signal", fields{"unset_hook": hook})
	}
	o.kill()
	o.start()
	api = o.as(ana)
	pass("first pre-create INIT_COMPLETE", "first post-create CREATE_COMPLETE",
		"nested pre-create INIT_COMPLETE", "note pre-create INIT_COMPLETE", "nested post-create CREATE_COMPLETE",
		"0 pre-create INIT_COMPLETE", "0 post-create CREATE_COMPLETE")
	o.settle(api, "web", "CREATE_COMPLETE")

	o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{"parameters": fields{"text": "two"}})
	pass("first pre-update CREATE_COMPLETE", "nested pre-update CREATE_COMPLETE", "nested post-update CREATE_COMPLETE",
		"0 pre-update CREATE_COMPLETE")
	o.settle(api, "web", "UPDATE_COMPLETE")

	o.want(http.StatusNoContent, api, http.MethodDelete, web, nil)
	pass("0 pre-delete CREATE_COMPLETE", "0 post-delete DELETE_COMPLETE", "nested pre-delete CREATE_COMPLETE",
		"nested post-delete DELETE_COMPLETE", "first pre-delete CREATE_COMPLETE", "first post-delete DELETE_COMPLETE")
	o.settle(api, "web", "gone")
}

func TestTheRollbackOfACreatePassesTheHooksInGroups(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": "web", "disable_rollback": false, "files": fields{"inner.yaml": innerTemplate},
		"template":    hookedTemplate + "\n  bad: {type: OS::Heat::TestResource, depends_on: last, properties: {fail: true}}",
		"environment": `resource_registry: {resources: {group: {"*": {hooks: pre-delete}}}}`,
	})
	o.settle(api, "web", "ROLLBACK_COMPLETE")
}

func TestTheRollbackOfAnUpdatePassesItsHooks(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	o.want(http.StatusCreated, api, http.MethodPost, "", fields{
		"stack_name": "web", "template": hookedTemplate, "files": fields{"inner.yaml": innerTemplate},
		"environment": `resource_registry: {resources: {last: {hooks: pre-update}, group: {"*": {hooks: pre-update}}}}`,
	})
	web := "/web/" + o.settle(api, "web", "CREATE_COMPLETE").ID
	o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{"parameters": fields{"text": "two"}})
	o.nextHook(api, web, 0)
	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"cancel_update": nil})
	o.settle(api, "web", "ROLLBACK_COMPLETE")
}

func TestAnUpdateFailsAtARestrictedAction(t *testing.T) {
	o := startOrchestrator(t)
	api := o.as(ana)
	request := func(text, restrictions string) fields {
		return fields{
			"stack_name": "web", "template": hookedTemplate, "files": fields{"inner.yaml": innerTemplate},
			"parameters": fields{"text": text}, "environment": "resource_registry: {resources: {" + restrictions + "}}",
		}
	}
	o.want(http.StatusCreated, api, http.MethodPost, "", request("one", `"*": {restricted_actions: [update, replace]}`))
	id := o.settle(api, "web", "CREATE_COMPLETE").ID
	web := "/web/" + id

	o.want(http.StatusAccepted, api, http.MethodPut, web, request("two", "nested: {restricted_actions: update}"))
	wantEqual(t, "parameter", o.settle(api, "web", "UPDATE_FAILED").Parameters["text"], "one")
	wantEqual(t, "resources", o.statuses(api, id), []string{"CREATE_COMPLETE"})
	o.await(api, web+"/resources/nested/events", `"UPDATE_FAILED","resource_status_reason":"update is restricted`)

	// That the last one changes is known only in the run.
	o.want(http.StatusAccepted, api, http.MethodPut, web, request("two", "last: {restricted_actions: update}"))
	o.settle(api, "web", "UPDATE_FAILED")
	o.await(api, web+"/resources/last", `"output":"one"`)

	o.want(http.StatusAccepted, api, http.MethodPut, web, request("two", `"*": {restricted_actions: replace}`))
	o.settle(api, "web", "UPDATE_COMPLETE")
	o.want(http.StatusOK, api, http.MethodPatch, web+"/resources/first", fields{"mark_unhealthy": true})
	o.want(http.StatusAccepted, api, http.MethodPatch, web, fields{})
	o.settle(api, "web", "UPDATE_FAILED")
	o.await(api, web+"/resources/first/events", "replace is restricted for resource.")
	o.remove(api, "web", id)
}

func TestACancelWithNoRollbackLetsWhatHasBegunEnd(t *testing.T) {
	o := startOrchestrator(t, "--signal-port", "0")
	api := o.as(ana)
	id := o.create(api, stacks.CreateOpts{Name: "web", TemplateOpts: templateOf(`
heat_template_version: 2018-08-31
resources:
  handle: {type: OS::Heat::WaitConditionHandle}
  one: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600}}
  two: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}, timeout: 600, count: 2}}
  next: {type: OS::Heat::TestResource, depends_on: one}`)})
	web := "/web/" + id
	o.await(api, web+"/resources/one", "CREATE_IN_PROGRESS")
	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"cancel_without_rollback": nil})
	o.want(http.StatusOK, api, http.MethodPost, web+"/resources/handle/signal", fields{})
	o.await(api, web+"/resources/one", "CREATE_COMPLETE")
	o.want(http.StatusOK, api, http.MethodPost, web+"/actions", fields{"cancel_without_rollback": nil})
	o.settle(api, "web", "CREATE_FAILED")
	wantEqual(t, "resources", o.statuses(api, id), []string{"CREATE_COMPLETE", "CREATE_FAILED", "INIT_COMPLETE"})
	o.remove(api, "web", id)
}
