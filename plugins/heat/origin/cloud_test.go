//go:build cloud

package origin_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/heat/origin"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// site is the cloud that OS_* names, with the Heat of its catalog.
type site struct {
	*testing.T
	client *cloud.Client
	api    cloud.Orchestrator
	heat   *origin.Heat
}

func newSite(t *testing.T) *site {
	credentials, err := cloud.Resolve()
	must(t, err)
	s := &site{T: t, client: new(cloud.Pool).Client(credentials)}
	s.api, err = s.client.Orchestrator(t.Context(), "")
	must(t, err)
	s.heat, err = origin.Open(t.Context(), s.client, "")
	must(t, err)
	return s
}

func (s *site) send(method, path string, body any) cloud.Object {
	s.Helper()
	data, err := s.api.Send(context.Background(), method+" "+path, method, path, body)
	must(s.T, err)
	parsed, _ := value.ParseJSON(data)
	return cloud.AsObject(parsed)
}

func (s *site) await(stack string) {
	s.Helper()
	for ; ; time.Sleep(time.Second) {
		shown := s.send(http.MethodGet, stack+"?resolve_outputs=false", nil).Object("stack")
		if status := shown.Text("stack_status"); strings.HasSuffix(status, "_COMPLETE") {
			return
		} else if strings.HasSuffix(status, "_FAILED") {
			s.Fatalf("%s is %s: %s", stack, status, shown["stack_status_reason"])
		}
	}
}

// create returns the name and the path of a new stack.
func (s *site) create(request cloud.Object) (name, path string) {
	name = "origin-" + strings.ToLower(rand.Text()[:8])
	request["stack_name"] = name
	path = "stacks/" + name + "/" + s.send(http.MethodPost, "stacks", request).Object("stack").ID()
	s.Cleanup(func() { _, _ = s.api.Send(context.Background(), "", http.MethodDelete, path, nil) })
	s.await(path)
	return name, path
}

// grow gives a scaling group of one a second member, as a policy would. A policy needs Heat to be set up for trusts.
func (s *site) grow(group *plugins.LiveStack) {
	path := "stacks/" + group.Name + "/" + group.ID
	template := s.send(http.MethodGet, path+"/template", nil)
	for name := range group.Resources {
		template.Object("resources")["second"] = template.Object("resources")[name]
	}
	s.send(http.MethodPatch, path, cloud.Object{"template": template})
	s.await(path)
}

func (s *site) release(live *plugins.LiveStack) error { return s.releaseWith(live, value.Map{}) }

// releaseWith retries as the executor does. Heat may answer 500 when sibling stacks, which share their stored
// credentials, are deleted at once.
func (s *site) releaseWith(live *plugins.LiveStack, memo value.Map) error {
	for retries := 3; ; time.Sleep(time.Second) {
		err := s.heat.Release(s.Context(), live, memo, func(context.Context) error { return nil })
		if waits(err) {
			continue
		} else if retries--; err == nil || cloud.IsFatal(err) || retries < 0 {
			return err
		}
		s.Log("retrying after", err)
	}
}

// kinds are in an order in which they can be deleted.
var kinds = []struct {
	name    string
	kind    *cloud.Kind
	service func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)
	path    string
}{
	{"OS::Neutron::FloatingIP", cloud.FloatingIP, openstack.NewNetworkV2, "floatingips/%s"},
	{"OS::Nova::Server", cloud.Server, openstack.NewComputeV2, "servers/%s"},
	{"OS::Cinder::Volume", cloud.Volume, openstack.NewBlockStorageV3, "volumes/%s"},
	{"OS::Octavia::LoadBalancer", cloud.LoadBalancer, openstack.NewLoadBalancerV2, "lbaas/loadbalancers/%s?cascade=true"},
	{"OS::Neutron::Port", cloud.Port, openstack.NewNetworkV2, "ports/%s"},
	{"OS::Neutron::Router", cloud.Router, openstack.NewNetworkV2, "routers/%s"},
	{"OS::Neutron::Net", cloud.Network, openstack.NewNetworkV2, "networks/%s"},
}

func idsOf(live *plugins.LiveStack, kind string) (ids []string) {
	for name, r := range live.Resources {
		if r.Nested != nil {
			ids = append(ids, idsOf(r.Nested, kind)...)
		} else if r.Type == kind && name != "outside" {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// survey describes the stack's resources as the cloud has them.
func (s *site) survey(live *plugins.LiveStack) (lines []string) {
	for _, k := range kinds {
		for _, id := range idsOf(live, k.name) {
			found, err := s.client.Get(s.Context(), k.kind, id)
			must(s.T, err)
			lines = append(lines, fmt.Sprintln(k.name, id, found["status"], found["updated"], found["updated_at"]))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestHeatLetsGoOfAStackWithoutTouchingIt(t *testing.T) {
	s := newSite(t)
	files := map[string]string{}
	for _, name := range []string{"shop.yaml", "web.yaml", "database.yaml", "workers.yaml"} {
		content, err := os.ReadFile("testdata/shop/" + name)
		must(t, err)
		files[name] = string(content)
	}
	externalName := cmp.Or(os.Getenv("CFY_GO_TEST_EXTERNAL_NETWORK"), "external")
	external, err := s.client.Find(t.Context(), cloud.Network, externalName)
	must(t, err)
	name, path := s.create(cloud.Object{
		"template": files["shop.yaml"], "files": files,
		"parameters": cloud.Object{
			"image":    cmp.Or(os.Getenv("CFY_GO_TEST_IMAGE"), "cirros"),
			"flavor":   cmp.Or(os.Getenv("CFY_GO_TEST_FLAVOR"), "m1.tiny"),
			"external": external.ID(), "password": "sesame",
		},
		"environment": cloud.Object{
			"parameter_defaults": cloud.Object{"pin": 1234},
			"resource_registry":  cloud.Object{"Shop::Database": "database.yaml"},
		},
	})
	live, _, err := s.heat.Read(t.Context(), name)
	must(t, err)
	s.grow(live.Resources["workers"].Nested.Resources["group"].Nested)
	live, findings, err := s.heat.Read(t.Context(), name)
	must(t, err)
	expect(t, findings.Refusals)
	expect(t, findings.Losses, `resource "database/server": its guest polls Heat for software deployments`)
	if volumes := idsOf(live, "OS::Cinder::Volume"); len(volumes) != 3 {
		t.Fatalf("volumes: %q", volumes)
	}

	if missing := origin.Missing(live); !slices.Equal(missing, []string{"password", "pin"}) {
		t.Errorf("missing: %q", missing)
	}
	must(t, s.heat.RecoverHidden(t.Context(), live))
	for key, want := range map[string]any{
		"password": "sesame", "motto": "open", "zones": []any{"a,b", "c"}, "web_count": int64(2), "debug": false,
		"limits": map[string]any{"z": int64(1), "a": []any{true, 1.5}},
	} {
		if !value.Equal(live.Parameters[key], want) {
			t.Errorf("parameter %s is %#v", key, live.Parameters[key])
		}
	}
	if !strings.Contains(live.Environment, `"pin":1234`) {
		t.Errorf("environment: %s", live.Environment)
	}
	refusals, err := s.heat.CheckRelease(t.Context(), live)
	must(t, err)
	expect(t, refusals)
	if shown := s.send(http.MethodGet, path, nil).Object("stack"); shown["updated_time"] != nil {
		t.Fatalf("reading has updated the stack")
	}

	deployments := func() (ids []string) {
		for _, deployment := range s.send(http.MethodGet, "software_deployments", nil).Objects("software_deployments") {
			if slices.Contains(idsOf(live, "OS::Nova::Server"), deployment.Text("server_id")) {
				ids = append(ids, deployment.Text("action")+" "+deployment.Text("config_id"))
			}
		}
		slices.Sort(ids)
		return ids
	}
	before, scripts := s.survey(live), deployments()
	t.Cleanup(func() { s.destroy(live) })
	memo := value.Map{}
	for err = plugins.Wait(0, "the start"); waits(err); time.Sleep(time.Second) {
		err = s.heat.Release(t.Context(), live, memo, func(context.Context) error { return nil })
		if now := deployments(); err != nil && (len(now) != 2 || !slices.Equal(now, scripts)) {
			t.Fatalf("Heat has run a deployment: %q became %q (%v)", scripts, now, err)
		}
	}
	must(t, err)
	if after := s.survey(live); !slices.Equal(before, after) || len(origin.Changes(memo)) > 0 {
		t.Errorf("before:\n%s\nafter:\n%s\nchanges: %q", before, after, origin.Changes(memo))
	}
	for key, query := range map[string]string{"stacks": "?show_nested=true", "software_configs": ""} {
		for _, left := range s.send(http.MethodGet, key+query, nil).Objects(key) {
			if leftName := left.Text("stack_name") + left.Text("name"); strings.HasPrefix(leftName, name) {
				t.Errorf("Heat still has %s", leftName)
			}
		}
	}
	if _, _, err := s.heat.Read(t.Context(), name); !errors.Is(err, origin.ErrNotFound) || len(deployments()) > 0 {
		t.Errorf("reading it again: %v; deployments: %q", err, deployments())
	}
}

func TestHeatsPreviewNamesWhatAnUpdateWouldTouch(t *testing.T) {
	s := newSite(t)
	name, path := s.create(cloud.Object{"template": `
heat_template_version: 2018-08-31
resources:
  network: {type: OS::Neutron::Net}
  steady: {type: OS::Neutron::Port, properties: {network_id: {get_resource: network}}}
  restless:
    type: OS::Neutron::Port
    properties: {network_id: {get_resource: network}, replacement_policy: REPLACE_ALWAYS}
`})
	live, _, err := s.heat.Read(t.Context(), name)
	must(t, err)
	refusals, err := s.heat.CheckRelease(t.Context(), live)
	must(t, err)
	expect(t, refusals, `"restless": it would be replaced`)
	if err := s.release(live); !cloud.IsFatal(err) {
		t.Errorf("release: %v", err)
	}
	if shown := s.send(http.MethodGet, path, nil).Object("stack"); shown["updated_time"] != nil {
		t.Errorf("the stack has been updated")
	}
}

// A plain update in Heat would replace both words, and add a follower.
func TestReleaseTouchesNothingThatReadsAGroupWhichHasGrown(t *testing.T) {
	s := newSite(t)
	name, _ := s.create(cloud.Object{"template": `
heat_template_version: 2018-08-31
resources:
  group:
    type: OS::Heat::AutoScalingGroup
    properties: {min_size: 1, max_size: 2, resource: {type: OS::Heat::RandomString}}
  inner: {type: inner.yaml, properties: {salt: {get_attr: [group, current_size]}}}
  followers:
    type: OS::Heat::ResourceGroup
    properties: {count: {get_attr: [group, current_size]}, resource_def: {type: OS::Heat::RandomString}}
  remote:
    type: OS::Heat::Stack
    properties: {template: {get_file: inner.yaml}, parameters: {salt: {get_attr: [group, current_size]}}}
`, "files": cloud.Object{"inner.yaml": `
heat_template_version: 2018-08-31
parameters: {salt: {type: string}}
resources: {word: {type: OS::Heat::RandomString, properties: {salt: {get_param: salt}}}}
outputs: {word: {value: {get_attr: [word, value]}}}
`}})
	live, _, err := s.heat.Read(t.Context(), name)
	must(t, err)
	s.grow(live.Resources["group"].Nested)
	live, _, err = s.heat.Read(t.Context(), name)
	must(t, err)
	remote := "stacks/" + live.Resources["remote"].ID
	before := s.send(http.MethodGet, remote, nil).Object("stack")
	remote = "stacks/" + before.Text("stack_name") + "/" + before.ID()
	t.Cleanup(func() { _, _ = s.api.Send(context.Background(), "", http.MethodDelete, remote, nil) })

	memo := value.Map{}
	must(t, s.releaseWith(live, memo))
	if changes := origin.Changes(memo); len(changes) > 0 {
		t.Errorf("Heat has changed %q", changes)
	}
	if after := s.send(http.MethodGet, remote, nil).Object("stack"); !value.Equal(after["outputs"], before["outputs"]) {
		t.Errorf("the remote stack's outputs were %v, and are %v", before["outputs"], after["outputs"])
	}
}

// destroy deletes what a released stack has left, trying again what is still in use.
func (s *site) destroy(live *plugins.LiveStack) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	provider, err := s.client.Provider(ctx)
	must(s.T, err)
	subnet := cloud.Object{"subnet_id": live.Resources["subnet"].ID}
	for _, k := range kinds {
		service, err := k.service(provider, gophercloud.EndpointOpts{Region: os.Getenv("OS_REGION_NAME")})
		must(s.T, err)
		for _, id := range idsOf(live, k.name) {
			for _, err := s.client.Get(ctx, k.kind, id); !cloud.IsGone(err); _, err = s.client.Get(ctx, k.kind, id) {
				must(s.T, ctx.Err())
				if k.kind == cloud.Router {
					_, _ = s.client.Do(ctx, k.kind, id, http.MethodPut, "remove_router_interface", subnet)
				}
				if reply, err := service.Delete(ctx, service.ServiceURL(fmt.Sprintf(k.path, id)), nil); err == nil {
					reply.Body.Close()
				}
				time.Sleep(time.Second)
			}
		}
	}
}
