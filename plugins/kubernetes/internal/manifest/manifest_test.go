package manifest_test

import (
	"testing"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/yaml"
	"github.com/cfy-go/cfy-go/plugins/kubernetes/internal/manifest"
)

func parse(t *testing.T, fields string) *manifest.Object {
	parsed, err := yaml.Decode("object", []byte("{"+fields+"}"))
	if err != nil {
		t.Fatal(err)
	}
	return &manifest.Object{Object: parsed.(map[string]any)}
}

func TestReadiness(t *testing.T) {
	const two = "spec: {replicas: 2}, "
	for object, want := range map[string]manifest.Readiness{
		"kind: Pod, status: {phase: Succeeded}": {},
		"kind: Pod, status: {phase: Failed, message: evicted}": {
			Reason: "it is Failed: evicted", Failed: true,
		},
		"kind: Pod, status: {phase: Pending, conditions: [{type: PodScheduled, message: no node fits}]}": {
			Reason: "it is Pending: no node fits",
		},
		"kind: Deployment, metadata: {generation: 2}, status: {observedGeneration: 1}": {
			Reason: "its controller has not seen it yet",
		},
		"kind: Deployment, " + two +
			"status: {availableReplicas: 2, updatedReplicas: 1}": {Reason: "1 of 2 pods are ready"},
		"kind: Deployment, " + two +
			"status: {conditions: [{type: Progressing, reason: ProgressDeadlineExceeded, message: too slow}]}": {
			Reason: "0 of 2 pods are ready: too slow", Failed: true,
		},
		"kind: StatefulSet, " + two + "status: {readyReplicas: 1}": {},
		"kind: Service, spec: {type: NodePort}":                    {},
		"kind: Service, spec: {type: LoadBalancer}":                {Reason: "its load balancer has no address"},
		"kind: PersistentVolumeClaim, status: {phase: Pending}":    {},
		"kind: PersistentVolume, status: {phase: Pending}":         {Reason: "it is Pending"},
		"apiVersion: example.com/v1, kind: Pod":                    {},
	} {
		if got := manifest.Check(parse(t, object)); got != want {
			t.Errorf("%s: got %+v, want %+v", object, got, want)
		}
	}
}

func TestReadinessOfARollout(t *testing.T) {
	const (
		daemons = "kind: DaemonSet, status: {desiredNumberScheduled: 1, "
		set     = "kind: StatefulSet, metadata: {generation: 2}, " +
			"status: {observedGeneration: 2, currentRevision: a, updateRevision: b, "
		two         = "}, spec: {replicas: 2}"
		partitioned = "}, spec: {replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}}"
	)
	for _, c := range []struct{ object, reason string }{
		{daemons + "updatedNumberScheduled: 1}", "0 of 1 pods are ready"},
		{daemons + "numberAvailable: 1}", "0 of 1 pods are up to date"},
		{daemons + "numberAvailable: 1}, spec: {updateStrategy: {type: OnDelete}}", ""},
		{set + "readyReplicas: 2, updatedReplicas: 1" + two, "1 of 2 pods are up to date"},
		{set + "readyReplicas: 1, updatedReplicas: 2" + two, "1 of 2 pods are ready"},
		{set + "readyReplicas: 2, updatedReplicas: 1" + partitioned, ""},
	} {
		if got := manifest.Check(parse(t, c.object)); got != (manifest.Readiness{Reason: c.reason}) {
			t.Errorf("%s: got %+v, want %q", c.object, got, c.reason)
		}
	}
}

func TestPythonNames(t *testing.T) {
	got := manifest.Python(parse(t, `apiVersion: v1, metadata: {managedFields: [], labels: {myApp: a}},
      spec: {clusterIPs: [b], podCIDR: c, probe: {exec: {}}, limits: {hugePages: d}}`))
	want := parse(t, `api_version: v1, metadata: {labels: {myApp: a}},
      spec: {cluster_i_ps: [b], cluster_ips: [b], pod_cidr: c, probe: {_exec: {}}, limits: {hugePages: d}}`)
	if value.SpacedJSON(got) != value.SpacedJSON(want.Object) {
		t.Errorf("got %s", value.SpacedJSON(got))
	}
}
