//go:build cloud

package kubernetes_test

import (
	"fmt"
	"testing"
)

// These need a cluster's own controllers, and its record of who owns a field.

func TestAKeyThatWasAppliedAsStringDataIsPruned(t *testing.T) {
	s := newSite(t).withNamespace()
	node := s.fileNode("{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {kept: one}}")
	d := s.install(latest, node)
	ref := s.ref("v1", "Secret", "keys")
	secret, err := s.Get(t.Context(), ref)
	must(t, err)
	secret.SetManagedFields(nil)
	secret.Object["stringData"] = map[string]any{"dropped": "two"}
	_, err = s.Apply(t.Context(), ref, secret, secret.GetLabels()["cfy-go-mark"], false)
	must(t, err)
	_, err = d.Execute("node", "lifecycle.update", nil)
	must(t, err)
	d.Expect("{'kept': 'b25l'}", "node", "kubernetes", "object.yaml", "data")
}

func TestABrokenImageIsNoFinishedRollout(t *testing.T) {
	for kind, spec := range map[string]string{"StatefulSet": "replicas: 2, serviceName: none, ", "DaemonSet": ""} {
		t.Run(kind, func(t *testing.T) {
			s := newSite(t).withNamespace()
			workload := func(image string) string {
				return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: w}, "+
					"spec: {%sselector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, "+
					"spec: {containers: [{name: main, image: %s}]} } } }", kind, spec, image)
			}
			d := s.install(latest, s.fileNode(workload("nginx")))
			check := func() error {
				_, err := d.Execute("node", "validation.check_status", nil)
				return fmt.Errorf("found: %w", err)
			}
			healthy := func() error {
				_, err := d.Execute("node", "validation.check_status", nil)
				return fmt.Errorf("healthy: %v", err == nil)
			}
			eventually(t, healthy, "healthy: true")
			s.addFile("object.yaml", workload("registry.invalid/missing"))
			_, err := d.Execute("node", "lifecycle.update", nil)
			must(t, err)
			eventually(t, func() error {
				mustFail(t, healthy(), "healthy: false")
				return check()
			}, "ImagePullBackOff")
		})
	}
}
