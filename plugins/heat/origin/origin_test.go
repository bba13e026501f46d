package origin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin"
	"github.com/cfy-go/cfy-go/plugins/heat/origin/origintest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/openstack/openstacktest"
)

const shopTemplate = `
heat_template_version: 2018-08-31
parameters:
  password: {type: string, hidden: true}
  motto: {type: string, hidden: true, default: open}
  stars: {type: string}
  zones: {type: comma_delimited_list}
  none: {type: comma_delimited_list, default: ""}
  limits: {type: json}
  share: {type: number, default: 0.5}
  debug: {type: boolean}
resources:
  salt: {type: OS::Heat::RandomString}
  handle: {type: OS::Heat::WaitConditionHandle}
  ready: {type: OS::Heat::WaitCondition, properties: {handle: {get_resource: handle}}}
  server: {type: OS::Nova::Server, properties: {user_data: {get_attr: [handle, curl_cli]}}}
  script: {type: OS::Heat::SoftwareConfig}
  setup: {type: OS::Heat::SoftwareDeployment, properties: {server: {get_resource: server}}}
  workers: {type: workers.yaml}
`

const workersTemplate = `
heat_template_version: 2018-08-31
parameters: {pin: {type: number, hidden: true}}
resources:
  group: {type: OS::Heat::AutoScalingGroup, properties: {desired_capacity: 1}}
`

type resources = map[string]*plugins.LiveResource

var noon = time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC)

// shop has a scaling group that a policy has grown, in a nested template.
func shop() *plugins.LiveStack {
	group := &plugins.LiveStack{ID: "id-3", Name: "shop-workers-group", Resources: resources{
		"zzz": {Type: "OS::Cinder::Volume", ID: "volume-1", CreatedAt: noon},
		"aaa": {Type: "OS::Cinder::Volume", ID: "volume-2", CreatedAt: noon.Add(time.Hour)},
	}}
	workers := &plugins.LiveStack{ID: "id-2", Name: "shop-workers", Resources: resources{
		"group": {Type: "OS::Heat::AutoScalingGroup", ID: group.ID, Nested: group},
	}}
	return &plugins.LiveStack{
		ID: "id-1", Name: "shop", Template: shopTemplate, Files: map[string]string{"workers.yaml": workersTemplate},
		Environment: "parameter_defaults: {pin: 1234}", Outputs: value.Map{"url": "http://shop"},
		Parameters: value.Map{
			"password": "sesame", "stars": "******", "zones": []any{"a,b", "c"}, "debug": true,
			"limits": map[string]any{"most": int64(3)},
		},
		Resources: resources{
			"salt":    {Type: "OS::Heat::RandomString", ID: "shop-salt", Attributes: value.Map{"value": "pepper"}},
			"handle":  {Type: "OS::Heat::WaitConditionHandle", ID: "user-1"},
			"ready":   {Type: "OS::Heat::WaitCondition", Attributes: value.Map{"data": `{"1": "up"}`}},
			"server":  {Type: "OS::Nova::Server", ID: "server-1"},
			"script":  {Type: "OS::Heat::SoftwareConfig", ID: "config-1"},
			"setup":   {Type: "OS::Heat::SoftwareDeployment", ID: "run-1", Attributes: value.Map{"deploy_stdout": "done"}},
			"workers": {Type: "workers.yaml", ID: workers.ID, Nested: workers},
		},
	}
}

func connect(t *testing.T) *cloud.Client {
	openstacktest.Start(t).Setenv(t)
	credentials, err := cloud.Resolve()
	must(t, err)
	return new(cloud.Pool).Client(credentials)
}

// hold starts a Heat with a stack, and reads that.
func hold(
	t *testing.T, client *cloud.Client, stack *plugins.LiveStack,
) (*origintest.Heat, *origin.Heat, *plugins.LiveStack) {
	t.Helper()
	fake := origintest.Start(t)
	fake.Add(stack)
	heat, err := origin.Open(t.Context(), client, fake.URL())
	must(t, err)
	live, _, err := heat.Read(t.Context(), stack.Name)
	must(t, err)
	return fake, heat, live
}

// releasing runs a release as an engine does, with a memo of which a kill leaves what was last saved.
type releasing struct {
	heat        *origin.Heat
	live        *plugins.LiveStack
	memo, saved value.Map
}

func (r *releasing) run(t *testing.T) error {
	if r.memo == nil {
		r.memo, r.saved = value.Map{}, value.Map{}
	}
	save := func(context.Context) error {
		r.saved = value.CloneMap(r.memo)
		return nil
	}
	for range 100 {
		if err := r.heat.Release(t.Context(), r.live, r.memo, save); !waits(err) {
			return err
		}
		_ = save(t.Context())
	}
	return errors.New("the release does not end")
}

func expectReleased(t *testing.T, fake *origintest.Heat) {
	t.Helper()
	if harm, held := fake.Harm(), fake.Holdings(); len(harm)+len(held) > 0 {
		t.Fatalf("harm: %q; Heat still holds %q; it was asked for %q", harm, held, fake.Changes())
	}
}

func TestOpenTakesAnyFormOfURLButNotOurOwn(t *testing.T) {
	client, fake := connect(t), origintest.Start(t)
	for _, suffix := range []string{"", "/", "/v1", "/v1/", "/v1/another-project"} {
		heat, err := origin.Open(t.Context(), client, fake.URL()+suffix)
		if must(t, err); heat.URL() != fake.URL()+"/v1/demo" {
			t.Errorf("%q gives %s", suffix, heat.URL())
		}
	}
	fake.SetRevision("cfy-go 1.0")
	for address, want := range map[string]string{
		fake.URL(): "not by Heat: name the old Heat with --heat-url", "": "--heat-url", "heat:8004": "must be like",
		fake.URL() + "/elsewhere": "--heat-url",
	} {
		if _, err := origin.Open(t.Context(), client, address); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestListPagesThroughRoots(t *testing.T) {
	fake, heat, _ := hold(t, connect(t), shop())
	for i := range 450 {
		project := []string{"", "other"}[i%2]
		fake.Add(&plugins.LiveStack{ID: fmt.Sprint("more-", i), Name: fmt.Sprint("more", i), Project: project})
	}
	for all, want := range map[bool]int{false: 226, true: 451} {
		if listed, err := heat.List(t.Context(), all); err != nil || len(listed) != want {
			t.Errorf("all projects %t: %d stacks, %v", all, len(listed), err)
		}
	}
	if _, _, err := heat.Read(t.Context(), "more-1"); err == nil || !strings.Contains(err.Error(), "project other") {
		t.Errorf("another project's: %v", err)
	}
	if _, _, err := heat.Read(t.Context(), "nothing"); !errors.Is(err, origin.ErrNotFound) {
		t.Errorf("a missing one: %v", err)
	}
}

func TestReadReturnsWhatOnlyHeatKnows(t *testing.T) {
	fake, heat, _ := hold(t, connect(t), shop())
	fake.Poll("shop", "server")
	live, findings, err := heat.Read(t.Context(), "id-1")
	must(t, err)
	expect(t, findings.Refusals)
	expect(t, findings.Losses, `"server": its guest polls`) // the handle's signals have come
	want := map[string]any{
		"motto": "open", "stars": "******", "zones": []any{"a,b", "c"}, "none": []any{}, "share": 0.5, "debug": true,
		"limits": map[string]any{"most": int64(3)},
	}
	if !value.Equal(map[string]any(live.Parameters), want) || live.Outputs["url"] != "http://shop" {
		t.Errorf("parameters %#v, outputs %v", live.Parameters, live.Outputs)
	}
	r := live.Resources
	member := r["workers"].Nested.Resources["group"].Nested.Resources["zzz"]
	if r["salt"].Reference != "pepper" || r["salt"].Attributes["value"] != "pepper" || r["server"].Reference != "" ||
		r["setup"].Attributes["deploy_stdout"] != "done" || r["ready"].Attributes["data"] != `{"1": "up"}` ||
		member.ID != "volume-1" || !member.CreatedAt.Equal(noon) {
		t.Errorf("%+v %+v %+v %+v", r["salt"], r["setup"], r["ready"], member)
	}
}

func TestHiddenParametersAreSuppliedOrRecovered(t *testing.T) {
	fake, heat, live := hold(t, connect(t), shop())
	if missing := origin.Missing(live); !slices.Equal(missing, []string{"password", "pin"}) ||
		strings.Contains(live.Environment, "password") || strings.Contains(live.Environment, "pin") {
		t.Fatalf("missing %q, with %s", missing, live.Environment)
	}
	supplied := *live
	supplied.Parameters = value.CloneMap(live.Parameters)
	if origin.Supply(&supplied, "pin", "twelve") == nil || origin.Supply(&supplied, "debug", "no") == nil {
		t.Error("a wrong type or name is taken")
	}
	must(t, errors.Join(origin.Supply(&supplied, "pin", "1234"), origin.Supply(&supplied, "password", "sesame")))
	must(t, heat.RecoverHidden(t.Context(), live))
	for _, got := range []*plugins.LiveStack{&supplied, live} {
		if got.Parameters["password"] != "sesame" || !strings.Contains(got.Environment, `{"pin":1234}`) ||
			len(origin.Missing(got)) > 0 {
			t.Errorf("%v, with %s", got.Parameters, got.Environment)
		}
	}
	if len(fake.Changes()) > 0 {
		t.Errorf("Heat was asked for %q", fake.Changes())
	}
}

func TestWhatCannotBeReleasedIsRefusedUnchanged(t *testing.T) {
	const group = "shop/workers/group"
	client := connect(t)
	for want, spoil := range map[string]func(*origintest.Heat){
		"the stack is UPDATE_IN_PROGRESS": func(h *origintest.Heat) {
			h.SetStatus("shop", "UPDATE_IN_PROGRESS")
		},
		"the stack is SUSPEND_COMPLETE":               func(h *origintest.Heat) { h.SetStatus("shop", "SUSPEND_COMPLETE") },
		`"workers/group": the stack is UPDATE_FAILED`: func(h *origintest.Heat) { h.SetStatus(group, "UPDATE_FAILED") },
		"the stack has snapshots":                     func(h *origintest.Heat) { h.SetSnapshots("shop", 1) },
		`"workers/group/aaa": it is CHECK_FAILED`: func(h *origintest.Heat) {
			h.SetResourceStatus(group, "aaa", "CHECK_FAILED")
		},
		`"salt": it has never been made`: func(h *origintest.Heat) {
			h.SetResourceStatus("shop", "salt", "INIT_COMPLETE")
		},
		`"workers/group/zzz": it would be replaced`: func(h *origintest.Heat) { h.Unsettle(group, "zzz", "replaced") },
		`"server": it would be updated`:             func(h *origintest.Heat) { h.Unsettle("shop", "server", "updated") },
		`"workers/group/new": Heat has added it`: func(h *origintest.Heat) {
			h.SetResource(group, "new", &plugins.LiveResource{Type: "OS::Cinder::Volume", ID: "volume-3"})
		},
		`"workers/group/aaa": Heat has replaced it`: func(h *origintest.Heat) {
			h.SetResource(group, "aaa", &plugins.LiveResource{Type: "OS::Cinder::Volume", ID: "volume-3"})
		},
	} {
		fake, heat, live := hold(t, client, shop())
		spoil(fake)
		refusals, err := heat.CheckRelease(t.Context(), live)
		must(t, err)
		expect(t, refusals, want)
		r := releasing{heat: heat, live: live}
		if err := r.run(t); !cloud.IsFatal(err) || origin.Begun(r.memo) || len(fake.Changes()) > 0 {
			t.Errorf("%s: %v, after %q", want, err, fake.Changes())
		}
	}
}

func TestReadRefusesHooksAndNestedStacks(t *testing.T) {
	stack := shop()
	stack.Environment = `resource_registry: {resources: {workers: {"*": {hooks: [pre-create, pre-delete]}}}}`
	stack.Resources["workers"].Nested.Parameters = value.Map{"pin": int64(1)}
	_, heat, _ := hold(t, connect(t), stack)
	for name, want := range map[string]string{
		"shop": `"pre-delete" among the hooks of "workers/*"`, "shop-workers": "it is nested in the stack id-1",
	} {
		_, findings, err := heat.Read(t.Context(), name)
		must(t, err)
		expect(t, findings.Refusals, want)
	}
}

func TestReleaseRetainsAllBeforeItDeletesAny(t *testing.T) {
	fake, heat, live := hold(t, connect(t), shop())
	must(t, (&releasing{heat: heat, live: live}).run(t))
	expectReleased(t, fake)
	if changes := fake.Changes(); !slices.Equal(changes, []string{
		"UPDATE shop", "UPDATE shop/workers", "UPDATE shop/workers/group",
		"DELETE shop", "DELETE shop/workers", "DELETE shop/workers/group",
	}) {
		t.Errorf("Heat was asked for %q", changes)
	}
}

func TestReleaseGoesOnAfterAKillAtAnyRequest(t *testing.T) {
	client := connect(t)
	for _, served := range []bool{false, true} {
		for at, killed := 1, true; killed; at++ {
			fake, heat, live := hold(t, client, shop())
			var writes atomic.Int64 // a kill during a read leaves what one at the next write leaves
			fake.Inject(func(r *http.Request) (serve, answer bool) {
				hit := r.Method != http.MethodGet && writes.Add(1) == int64(at)
				return served || !hit, !hit
			})
			r := releasing{heat: heat, live: live}
			err := r.run(t)
			fake.Inject(nil)
			if killed = err != nil; cloud.IsFatal(err) || len(fake.Changes()) > 0 && !origin.Begun(r.saved) {
				t.Fatalf("request %d: %v, with %v saved after %q", at, err, r.saved, fake.Changes())
			}
			r.memo = r.saved
			must(t, r.run(t))
			expectReleased(t, fake)
		}
	}
}

func TestReleaseStopsAtAFailureAndResumes(t *testing.T) {
	client := connect(t)
	for _, path := range []string{"shop", "shop/workers/group"} {
		for _, action := range []string{"UPDATE", "DELETE"} {
			fake, heat, live := hold(t, client, shop())
			fake.FailNext(path, action)
			r := releasing{heat: heat, live: live}
			if err := r.run(t); !cloud.IsFatal(err) || !strings.Contains(err.Error(), action+"_FAILED") {
				t.Fatalf("%s of %s: %v", action, path, err)
			}
			must(t, r.run(t))
			expectReleased(t, fake)
		}
	}
}

func TestReleaseMindsWhatHappensMeanwhile(t *testing.T) {
	fake, heat, live := hold(t, connect(t), shop())
	fake.Inject(func(r *http.Request) (serve, answer bool) {
		if r.Method == http.MethodPatch && strings.HasSuffix(r.URL.Path, "/id-2") {
			fake.SetResource("shop/workers/group", "new", &plugins.LiveResource{Type: "OS::Cinder::Volume", ID: "volume-3"})
			fake.SetSnapshots("shop", 1)
		}
		return true, true
	})
	r := releasing{heat: heat, live: live}
	if err := r.run(t); !cloud.IsFatal(err) || !strings.Contains(err.Error(), "has snapshots") {
		t.Fatal(err)
	}
	fake.SetSnapshots("shop", 0)
	must(t, r.run(t))
	expectReleased(t, fake)
	if changes := origin.Changes(r.memo); len(changes) != 1 || !strings.Contains(changes[0], "volume-3") {
		t.Errorf("changes: %q", changes)
	}
}
