package openstack_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
	"github.com/cfy-go/cfy-go/plugins/openstack"
)

var must, mustFail = blueprinttest.Must, blueprinttest.MustFail

// subnets counts those handed out, as a real cloud's guests may need distinct addresses.
var subnets int

// site is a cloud, with the inputs that fit it and a client to look into it.
type site struct {
	*cloud.Client
	t      *testing.T
	name   string
	inputs value.Map
}

func connect(t *testing.T, image, flavor, external string) *site {
	credentials, err := cloud.Resolve()
	must(t, err)
	subnets++
	name := "cfy-test-" + strings.ToLower(rand.Text()[:8])
	return &site{new(cloud.Pool).Client(credentials), t, name, value.Map{
		"name": name, "image": image, "flavor": flavor, "external": external,
		"cidr": fmt.Sprintf("10.61.%d.0/24", subnets%256), "folder": t.TempDir(),
	}}
}

func (s *site) deployFile(name string) *blueprinttest.Deployment {
	return blueprinttest.New(s.t, os.DirFS("testdata"), name, s.inputs, openstack.New())
}

// deploy compiles node templates for the latest plugin, which has the types of all generations.
func (s *site) deploy(nodes string) *blueprinttest.Deployment {
	inputs, err := os.ReadFile("testdata/inputs.yaml")
	must(s.t, err)
	const head = "tosca_definitions_version: cloudify_dsl_1_3\nimports: " +
		"[cloudify/types/types.yaml, 'plugin:cloudify-openstack-plugin']\n"
	files := fstest.MapFS{
		"main.yaml": {Data: []byte(head + string(inputs) + "node_templates:" + nodes)},
		"disk.raw":  {Data: []byte("not much of a disk")},
	}
	return blueprinttest.New(s.t, files, "main.yaml", s.inputs, openstack.New())
}

func (s *site) install(nodes string) *blueprinttest.Deployment {
	s.t.Helper()
	d := s.deploy(nodes)
	must(s.t, d.Preflight())
	must(s.t, d.Install())
	return d
}

func idOf(d *blueprinttest.Deployment, node string) string {
	return d.Get(node, "external_id") + d.Get(node, "id")
}

// read returns a node's resource as the cloud has it.
func (s *site) read(d *blueprinttest.Deployment, node string, kind *cloud.Kind) cloud.Object {
	s.t.Helper()
	found, err := s.Get(context.Background(), kind, idOf(d, node))
	must(s.t, err)
	return found
}

// uninstall also checks that the resources of these nodes are gone.
func (s *site) uninstall(d *blueprinttest.Deployment, kinds map[string]*cloud.Kind) {
	s.t.Helper()
	ids := map[string]string{}
	for node := range kinds {
		ids[node] = idOf(d, node)
	}
	must(s.t, d.Uninstall())
	for node, kind := range kinds {
		if _, err := s.Get(s.t.Context(), kind, ids[node]); !cloud.IsGone(err) || idOf(d, node) != "" {
			s.t.Errorf("after uninstall %s has the id %q, and reading it gives %v", node, idOf(d, node), err)
		}
	}
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
