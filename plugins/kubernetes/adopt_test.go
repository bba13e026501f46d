package kubernetes_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/internal/blueprinttest"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/cluster"
)

const adoptedFile = `
  objects:
    type: cloudify.kubernetes.resources.FileDefinedResource
    properties: {file: {resource_path: objects.yaml}, options: *inside}
    relationships: *managed`

func mapDocument(metadata, data string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: {%s}}\n", metadata, data)
}

// asUpstream makes the ConfigMaps of objects.yaml as upstream's plugin does, and stores them under their keys.
func (s *site) asUpstream(d *blueprinttest.Deployment, objects map[string]map[string]any) {
	s.t.Helper()
	results := map[string]any{}
	for key, metadata := range objects {
		object := &cluster.Object{Object: map[string]any{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": metadata["name"]},
			"data": map[string]any{"kept": "1", "dropped": "2"},
		}}
		made, err := s.Create(s.t.Context(), s.ref("v1", "ConfigMap", object.GetName()), object, "OpenAPI-Generator")
		must(s.t, err)
		metadata["namespace"], metadata["uid"] = s.namespace, string(made.GetUID())
		results[key] = map[string]any{"api_version": "v1", "kind": "ConfigMap", "metadata": metadata}
	}
	d.Runtime("objects")["kubernetes"] = results
}

func (s *site) configMap(name string) *cluster.Object {
	s.t.Helper()
	live, err := s.Get(s.t.Context(), s.ref("v1", "ConfigMap", name))
	must(s.t, err)
	return live
}

func TestUpstreamsObjectsAreAdoptedWithTheirFields(t *testing.T) {
	s := newSite(t).withNamespace()
	const both = `kept: "1", dropped: "2"`
	s.addFile("objects.yaml", mapDocument("name: named", both)+mapDocument("generateName: made-", both))
	d := s.deploy(latest, adoptedFile)
	s.asUpstream(d, map[string]map[string]any{
		"objects.yaml#0": {"name": "named"}, "objects.yaml#1": {"name": "made-x7k2p", "generate_name": "made-"},
		"by-hand.yaml#0": {"name": "extra"},
	})
	_, err := d.PreviewAdoption()
	must(t, err)
	if labels := s.configMap("named").GetLabels(); len(labels) > 0 {
		t.Errorf("the preview has put %v", labels)
	}
	d.CrashAt(d.Commits + 2)
	must(t, d.Adopt())
	for _, name := range []string{"named", "made-x7k2p", "extra"} {
		live := s.configMap(name)
		if live.GetLabels()["cfy-go-mark"] == "" || len(live.Object["data"].(map[string]any)) != 2 {
			t.Errorf("after its adoption there is %v", live)
		}
	}

	twin := s.deploy(latest, adoptedFile)
	mustFail(t, twin.Adopt(), "/named belongs to another deployment")

	s.addFile("objects.yaml", mapDocument("name: named", `kept: "1"`)+mapDocument("generateName: made-", both))
	_, err = d.Execute("objects", "lifecycle.update", nil)
	must(t, err)
	if data := fmt.Sprint(s.configMap("named").Object["data"]); data != "map[kept:1]" {
		t.Errorf("after a key has left the definition the data is %s", data)
	}
	s.expectExists(true, "v1", "ConfigMap", "made-x7k2p")
	must(t, d.Uninstall())
	for _, name := range []string{"named", "made-x7k2p", "extra"} {
		s.expectExists(false, "v1", "ConfigMap", name)
	}
	mustFail(t, d.Adopt(), "/named is missing")
}

func TestAnExternalObjectIsAdoptedWithoutAMark(t *testing.T) {
	s := newSite(t).withNamespace()
	s.addFile("objects.yaml", mapDocument("name: named", ""))
	owner := s.install(latest, adoptedFile)
	mark := s.configMap("named").GetLabels()
	d := s.deploy(latest, strings.Replace(adoptedFile, "options:", "use_external_resource: true, options:", 1))
	must(t, d.Adopt())
	must(t, d.Uninstall())
	if now := s.configMap("named").GetLabels(); !maps.Equal(now, mark) {
		t.Errorf("its labels are %v, not %v", now, mark)
	}
	must(t, owner.Uninstall())
}
