package kubernetes_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/internal/plugintest"
	"github.com/cfy-go/cfy-go/plugins/kubernetes"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

var must, mustFail = blueprinttest.Must, blueprinttest.MustFail

// site is a cluster, with the inputs that fit it and a client to look into it.
type site struct {
	*cluster.Cluster
	t         *testing.T
	namespace string
	inputs    value.Map
	files     fstest.MapFS
}

func connect(t *testing.T, kubeconfig string) *site {
	var settings cluster.Settings
	settings.Configuration.ManagerFilePath = kubeconfig
	client, err := cluster.Connect(settings, plugintest.NewEngine(), plugins.Confinement{})
	must(t, err)
	namespace := "cfy-test-" + strings.ToLower(rand.Text()[:8])
	return &site{client, t, namespace, value.Map{"kubeconfig": kubeconfig, "namespace": namespace}, fstest.MapFS{}}
}

func (s *site) example() *blueprinttest.Deployment {
	return blueprinttest.New(s.t, os.DirFS("../../blueprints/kubernetes"), "blueprint.yaml", s.inputs, kubernetes.New())
}

func (s *site) addFile(name, text string) { s.files[name] = &fstest.MapFile{Data: []byte(text)} }

// deploy compiles node templates for a version of the plugin. They have a
// master and a namespace, and the anchors *managed and *inside that lead to them.
func (s *site) deploy(version, nodes string) *blueprinttest.Deployment {
	s.addFile("main.yaml", `
tosca_definitions_version: cloudify_dsl_1_3
imports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin?version=`+version+`']
inputs: {kubeconfig: {}, namespace: {}}
dsl_definitions:
  - &managed [{type: cloudify.kubernetes.relationships.managed_by_master, target: master}]
  - &inside {namespace: {get_input: namespace}}
node_templates:
  master:
    type: cloudify.kubernetes.nodes.Master
    properties: {configuration: {manager_file_path: {get_input: kubeconfig}}}`+nodes)
	return blueprinttest.New(s.t, s.files, "main.yaml", s.inputs, kubernetes.New())
}

// withNamespace makes the site's namespace, until the test ends.
func (s *site) withNamespace() *site {
	s.install("2.13.31", `
  namespace:
    type: cloudify.kubernetes.resources.Namespace
    properties: {definition: {metadata: {name: {get_input: namespace}}}}
    relationships: *managed`)
	return s
}

func (s *site) install(version, nodes string) *blueprinttest.Deployment {
	s.t.Helper()
	d := s.deploy(version, nodes)
	must(s.t, d.Preflight())
	must(s.t, d.Install())
	return d
}

func (s *site) ref(apiVersion, kind, name string) cluster.Ref {
	ref := cluster.Ref{
		APIVersion: apiVersion, Kind: kind, Resource: strings.ToLower(kind) + "s", Namespace: s.namespace, Name: name,
	}
	if kind == "Namespace" {
		ref.Namespace = ""
	}
	return ref
}

func (s *site) expectExists(want bool, apiVersion, kind, name string) {
	s.t.Helper()
	live, err := s.Get(context.Background(), s.ref(apiVersion, kind, name))
	must(s.t, err)
	if (live != nil) != want {
		s.t.Errorf("%s %s exists: %v, want %v", kind, name, live != nil, want)
	}
}

func expectLog(t *testing.T, d *blueprinttest.Deployment, part string) {
	t.Helper()
	if logs := strings.Join(d.Logs(), "\n"); !strings.Contains(logs, part) {
		t.Errorf("the log lacks %q:\n%s", part, logs)
	}
}

// eventually gives a real cluster the time to bring about an error.
func eventually(t *testing.T, try func() error, want string) {
	t.Helper()
	err := try()
	for began := time.Now(); !strings.Contains(fmt.Sprint(err), want) && time.Since(began) < 2*time.Minute; err = try() {
		time.Sleep(200 * time.Millisecond)
	}
	mustFail(t, err, want)
}
