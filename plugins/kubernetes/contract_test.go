package kubernetes_test

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

// The tests in this file run against the fake, and with the tag cloud against a real cluster.

const latest = "2.13.31"

func TestTheExample(t *testing.T) {
	s := newSite(t)
	d := s.example()
	must(t, d.Preflight())
	must(t, d.Install())
	d.Expect("2", "web", "kubernetes", "web.yaml#0", "status", "available_replicas")
	d.Expect("<h1>Hello from cfy-go</h1>", "page", "kubernetes", "data", "index.html")
	_, err := netip.ParseAddr(d.Get("web", "kubernetes", "web.yaml#1", "spec", "cluster_ip"))
	must(t, err)
	_, err = d.Execute("web", "validation.check_status", nil)
	must(t, err)
	drift, err := d.Execute("web", "lifecycle.check_drift", nil)
	if fmt.Sprint(drift) != "[]" || err != nil {
		t.Errorf("a fresh install has drifted: %v, %v", drift, err)
	}

	_, err = d.Execute("web", "lifecycle.delete", nil)
	must(t, err)
	if pods, err := s.Pods(t.Context(), s.namespace, "app=web"); len(pods) > 0 || err != nil {
		t.Errorf("%d pods outlive their deployment: %v", len(pods), err)
	}
	must(t, d.Uninstall())
	s.expectExists(false, "v1", "Namespace", s.namespace)
}

func TestVersionOneTypes(t *testing.T) {
	s := newSite(t).withNamespace()
	retired, err := os.ReadFile("testdata/retired.yaml")
	must(t, err)
	first, _, _ := strings.Cut(string(retired), "---")
	s.addFile("my manifests/déploiement.yaml", "\ufeff"+strings.ReplaceAll(first, "\n", "\r\n"))
	d := s.install("1.2.0", `
  deployment:
    type: cloudify.kubernetes.resources.Deployment
    properties: {options: *inside, definition: {file: {resource_path: my manifests/déploiement.yaml}}}
    relationships: *managed
  service:
    type: cloudify.kubernetes.resources.Service
    properties:
      options: *inside
      definition: {metadata: {name: old}, spec: {ports: [{port: 80, targetPort: 8080}], selector: {appName: old}}}
    relationships: *managed`)
	expectLog(t, d, "WARN Deployment old: the cluster does not serve extensions/v1beta1, so it is translated to apps/v1")
	d.Expect("apps/v1", "deployment", "kubernetes", "api_version")
	d.Expect("old", "deployment", "kubernetes", "spec", "selector", "match_labels", "appName")
	d.Expect("first", "deployment", "kubernetes", "spec", "template", "spec", "init_containers", 0, "name")
	d.Expect("8080", "service", "kubernetes", "spec", "ports", 0, "target_port")
	d.Expect("old", "service", "kubernetes", "spec", "selector", "appName")
	must(t, d.Uninstall())
	s.expectExists(false, "apps/v1", "Deployment", "old")
	s.expectExists(false, "v1", "Service", "old")
}

func TestRetiredVersionsAndCustomResources(t *testing.T) {
	s := newSite(t).withNamespace()
	retired, err := os.ReadFile("testdata/retired.yaml")
	must(t, err)
	s.addFile("all.yaml", string(retired))
	d := s.install(latest, `
  all:
    type: cloudify.kubernetes.resources.MultipleFileDefinedResources
    properties: {options: *inside, files: [{resource_path: all.yaml, template_variables: *inside}]}
    relationships: *managed`)
	d.Expect("OnDelete", "all", "kubernetes", "all.yaml#1", "spec", "update_strategy", "type")
	d.Expect("http", "all", "kubernetes", "all.yaml#2", "spec", "default_backend", "service", "port", "name")
	d.Expect("80", "all", "kubernetes", "all.yaml#2", "spec", "rules", 0, "http", "paths", 0, "backend", "service",
		"port", "number")
	d.Expect("60", "all", "kubernetes", "all.yaml#3", "spec", "metrics", 0, "resource", "target", "average_utilization")
	d.Expect("kept", "all", "kubernetes", "all.yaml#5", "spec", "notInTheSchema")
	group, widget := s.namespace+".example.com/v1", d.Get("all", "kubernetes", "all.yaml#5", "metadata", "name")
	s.expectExists(true, group, "Widget", widget)
	must(t, d.Uninstall())
	s.expectExists(false, group, "Widget", widget)
}

func configMap(properties, definition string) string {
	return fmt.Sprintf(`
  map:
    type: cloudify.kubernetes.resources.ConfigMap
    properties: {options: *inside, definition: {metadata: {name: settings}, %s}, %s}
    relationships: *managed`, definition, properties)
}

func TestOnlyWhatWeMadeIsChangedOrDeleted(t *testing.T) {
	s := newSite(t).withNamespace()
	mustFail(t, s.deploy(latest, configMap("use_external_resource: true", "data: {}")).Install(),
		"is marked as external, and does not exist")
	owner := s.install(latest, configMap("", "data: {by: owner}"))
	for _, properties := range []string{"use_if_exists: true", "use_external_resource: true"} {
		guest := s.install(latest, configMap(properties, "data: {by: guest}"))
		guest.Expect("owner", "map", "kubernetes", "data", "by")
		must(t, guest.Uninstall())
	}
	rival := s.deploy(latest, configMap("use_if_exists: false", "data: {by: rival}"))
	mustFail(t, rival.Install(), "ConfigMap "+s.namespace+"/settings exists already")
	must(t, rival.Uninstall())

	// Nor does a create that has lost a race take the winner's object.
	ref := s.ref("v1", "ConfigMap", "settings")
	late := &cluster.Object{
		Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "settings"}},
	}
	if _, err := s.Create(t.Context(), ref, late, "late"); !cluster.Exists(err) {
		t.Errorf("creating what exists gave %v", err)
	}

	// Nor is a successor of the same name ours.
	owner.Forgetting(func() { must(t, owner.Uninstall()) })
	s.install(latest, configMap("", "data: {by: successor}"))
	must(t, owner.Uninstall())
	s.expectExists(true, "v1", "ConfigMap", "settings")
}

func TestUpdateAppliesAndPrunes(t *testing.T) {
	s := newSite(t).withNamespace()
	const kept = "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}, data: {%s}}\n"
	s.addFile("maps.yaml",
		fmt.Sprintf(kept, "old: a")+"---\n{apiVersion: v1, kind: Secret, metadata: {name: dropped}, data: {key: c2VjcmV0}}")
	d := s.install(latest, `
  maps:
    type: cloudify.kubernetes.resources.FileDefinedResource
    properties: {options: *inside, file: {resource_path: maps.yaml}}
    relationships: *managed`)
	if !slices.Contains(d.Concealed(), "c2VjcmV0") {
		t.Error("the secret's data is not concealed")
	}
	s.addFile("maps.yaml", fmt.Sprintf(kept, "new: b"))
	drift, err := d.Execute("maps", "lifecycle.check_drift", nil)
	want := "{ConfigMap " + s.namespace + `/kept data.new "b" none`
	if !strings.Contains(fmt.Sprint(drift), want) || err != nil {
		t.Errorf("the drift is %v, %v; want %s", drift, err, want)
	}
	_, err = d.Execute("maps", "lifecycle.update", nil)
	must(t, err)
	d.Expect("{'new': 'b'}", "maps", "kubernetes", "maps.yaml", "data")
	d.Expect("", "maps", "kubernetes", "maps.yaml#1")
	s.expectExists(false, "v1", "Secret", "dropped")

	s.addFile("maps.yaml", "{{ broken")
	must(t, d.Uninstall())
	s.expectExists(false, "v1", "ConfigMap", "kept")
}

func TestAKeyThatLeavesStringDataIsPruned(t *testing.T) {
	s := newSite(t).withNamespace()
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {%s}}"
	d := s.install(latest, s.fileNode(fmt.Sprintf(secret, "kept: one, dropped: two")))
	s.addFile("object.yaml", fmt.Sprintf(secret, "kept: one"))
	_, err := d.Execute("node", "lifecycle.update", nil)
	must(t, err)
	d.Expect("{'kept': 'b25l'}", "node", "kubernetes", "object.yaml", "data")
}

func (s *site) fileNode(text string) string {
	s.addFile("object.yaml", text)
	return `
  node:
    type: cloudify.kubernetes.resources.FileDefinedResource
    properties: {options: *inside, file: {resource_path: object.yaml}, validate_resource_status: false}
    relationships: *managed`
}

func TestAStrayFieldIsDropped(t *testing.T) {
	s := newSite(t).withNamespace()
	d := s.install(latest, s.fileNode("{apiVersion: v1, kind: ConfigMap, metadata: {name: odd}, stray: 1, data: {a: b}}"))
	expectLog(t, d, `WARN unknown field "stray"`)
	d.Expect("b", "node", "kubernetes", "object.yaml", "data", "a")
	must(t, d.Uninstall())
	s.expectExists(false, "v1", "ConfigMap", "odd")
}

func TestWhatIsNotReadySaysWhy(t *testing.T) {
	s := newSite(t).withNamespace()
	d := s.install(latest,
		s.fileNode("{apiVersion: v1, kind: Pod, metadata: {name: stuck}, spec: {containers: [{name: main, image: "+
			"registry.invalid/missing}]}}"))
	eventually(t, func() error {
		_, err := d.Execute("node", "validation.check_status", nil)
		return err
	}, "is not ready: it is Pending: container main: ImagePullBackOff")
}

func TestBadDefinitions(t *testing.T) {
	s := newSite(t).withNamespace()
	for text, want := range map[string]string{
		"kind: Pod\n\tname: x": "object.yaml:2",
		"# nothing\n":          "object.yaml holds no object",
		"[a, list]":            "document 1 is not a mapping",
		"{apiVersion: v1, kind: Pod, metadata: {}}": "needs apiVersion, kind and metadata.name",
		"{% if %}": "template object.yaml",
	} {
		mustFail(t, s.deploy(latest, s.fileNode(text)).Preflight(), `node "node"`, want)
	}
	for text, want := range map[string]string{
		"{apiVersion: v1, kind: Pot, metadata: {name: x}}":           "the cluster has no kind Pot in v1",
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: a_b_c}}": "metadata.name: Invalid value",
	} {
		d := s.deploy(latest, s.fileNode(text))
		mustFail(t, d.Install(), want)
		if logs := strings.Join(d.Logs(), "\n"); strings.Contains(logs, "retrying") {
			t.Errorf("it was retried:\n%s", logs)
		}
	}
}
