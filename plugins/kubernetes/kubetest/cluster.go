// Package kubetest is a small Kubernetes API server, for tests that need faults
// which a real cluster does not produce on demand.
//
// Others' plugins may use it, but its Go names are not promised.
package kubetest

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Token is the one that a Cluster accepts, also as the signature of an ID token.
const Token = "fake-cluster-token"

var route = regexp.MustCompile(`^/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+))??(?:/([^/]+)(?:/([^/]+))?)?$`)

// Cluster is an API server whose controllers act at once. It is safe for concurrent use.
type Cluster struct {
	mu           sync.Mutex // guards the fields below
	kinds        map[string][]meta.APIResource
	objects      map[string]*unstructured.Unstructured
	writes, lose int
	cutOff       string
}

// New returns a cluster with no objects.
func New() *Cluster {
	f := &Cluster{objects: map[string]*unstructured.Unstructured{}, kinds: map[string][]meta.APIResource{}}
	for version, kinds := range map[string]string{
		"v1":      "Namespace ConfigMap Secret Service Pod PersistentVolumeClaim",
		"apps/v1": "Deployment DaemonSet", "networking.k8s.io/v1": "Ingress",
		"autoscaling/v2": "HorizontalPodAutoscaler", "apiextensions.k8s.io/v1": "CustomResourceDefinition",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			f.define(version, kind)
		}
	}
	return f
}

// Paths lists the objects that there are.
func (f *Cluster) Paths() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.objects))
}

// Labelled lists the objects that have a label.
func (f *Cluster) Labelled(label string) (paths []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, object := range f.objects {
		if _, has := object.GetLabels()[label]; has {
			paths = append(paths, path)
		}
	}
	return paths
}

// Delete removes the object at a path, as another user would.
func (f *Cluster) Delete(path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.objects, path)
}

// Writes counts the requests so far that were not reads.
func (f *Cluster) Writes() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.writes
}

// LoseReply breaks the connection after the write with this number, from 1.
func (f *Cluster) LoseReply(write int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lose = write
}

func (f *Cluster) define(version, kind string) {
	f.kinds[version] = append(f.kinds[version], meta.APIResource{
		Kind: kind, Name: strings.ToLower(kind) + "s", Namespaced: kind != "Namespace" && kind != "CustomResourceDefinition",
	})
}

func failure(code int32, reason meta.StatusReason, message string) *meta.Status {
	return &meta.Status{
		TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   meta.StatusFailure,
		Code:     code,
		Reason:   reason,
		Message:  message,
	}
}

// ServeHTTP asks for Token only over TLS, as clients send none without it.
func (f *Cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reply := f.answer(r)
	if r.Method != http.MethodGet {
		f.writes++
		if f.writes == f.lose {
			panic(http.ErrAbortHandler)
		}
	}
	if r.Method == http.MethodPost {
		w.Header().Set("Warning", `299 - "unknown field \"stray\""`)
	}
	w.Header().Set("Content-Type", "application/json")
	if status, failed := reply.(*meta.Status); failed {
		w.WriteHeader(int(status.Code))
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (f *Cluster) answer(r *http.Request) any {
	if group, ok := strings.CutPrefix(r.URL.Path, "/apis/"); ok && !strings.Contains(group, "/") {
		return f.describeGroup(group)
	}
	parts := route.FindStringSubmatch(r.URL.Path)
	version, resource, name, live := cmp.Or(parts[1], parts[2]), parts[4], parts[5], f.objects[r.URL.Path]
	switch {
	case r.TLS != nil && !strings.HasSuffix(r.Header.Get("Authorization"), Token):
		return failure(401, meta.StatusReasonUnauthorized, "Unauthorized")
	case version == f.cutOff:
		return failure(503, meta.StatusReasonServiceUnavailable, "service unavailable")
	case resource == "" && f.kinds[version] != nil:
		return meta.APIResourceList{APIResources: f.kinds[version]}
	case live != nil && r.Header.Get("Content-Type") == "application/merge-patch+json":
		return relabel(r, live)
	case r.Method == http.MethodPatch || r.Method == http.MethodPost:
		return f.write(r, live)
	case resource == "pods" && name == "":
		return map[string]any{"apiVersion": "v1", "kind": "PodList", "items": []any{}}
	case live == nil:
		return failure(404, meta.StatusReasonNotFound, "not found")
	case r.Method == http.MethodDelete:
		delete(f.objects, r.URL.Path)
	}
	return live
}

func (f *Cluster) write(r *http.Request, live *unstructured.Unstructured) any {
	object, path := &unstructured.Unstructured{}, r.URL.Path
	if err := json.NewDecoder(r.Body).Decode(object); err != nil {
		return failure(400, meta.StatusReasonBadRequest, err.Error())
	}
	switch {
	case r.Method == http.MethodPost:
		path += "/" + object.GetName()
		delete(object.Object, "stray")
	case object.Object["stray"] != nil:
		return failure(500, "", "failed to create typed patch object: .stray: field not declared in schema")
	case live != nil && object.GetResourceVersion() != "":
		return failure(409, meta.StatusReasonConflict, "the object has been modified")
	}
	if strings.Contains(object.GetName(), "_") {
		return failure(422, meta.StatusReasonInvalid, "metadata.name: Invalid value")
	}
	if r.Method == http.MethodPatch && live != nil && !reflect.DeepEqual(selectorOf(live), selectorOf(object)) {
		return failure(422, meta.StatusReasonInvalid, "spec.selector: field is immutable")
	}
	object.SetUID("uid")
	f.control(object.Object)
	if !r.URL.Query().Has("dryRun") {
		f.objects[path] = object
	}
	return object
}

// relabel is a merge patch, of which it takes the labels.
func relabel(r *http.Request, live *unstructured.Unstructured) any {
	var patch struct {
		Metadata struct{ Labels map[string]*string }
	}
	if err := json.NewDecoder(r.Body).Decode(&patch); err != nil {
		return failure(400, meta.StatusReasonBadRequest, err.Error())
	}
	labels := map[string]string{}
	maps.Copy(labels, live.GetLabels())
	for name, text := range patch.Metadata.Labels {
		delete(labels, name)
		if text != nil {
			labels[name] = *text
		}
	}
	if len(labels) == 0 {
		labels = nil
	}
	live.SetLabels(labels)
	return live
}

func selectorOf(workload *unstructured.Unstructured) map[string]any {
	labels, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector", "matchLabels")
	return labels
}

// control does what a cluster's controllers would.
func (f *Cluster) control(object map[string]any) {
	spec, _ := object["spec"].(map[string]any)
	status := map[string]any{}
	switch object["kind"] {
	case "Service":
		spec["clusterIP"] = "10.96.0.9"
	case "Deployment":
		status = map[string]any{"availableReplicas": spec["replicas"], "updatedReplicas": spec["replicas"]}
	case "PersistentVolumeClaim":
		status["phase"] = "Bound"
	case "Pod":
		waiting := map[string]any{"waiting": map[string]any{"reason": "ImagePullBackOff"}}
		maps.Copy(status, map[string]any{
			"phase": "Pending", "containerStatuses": []any{map[string]any{"name": "main", "state": waiting}},
		})
	case "CustomResourceDefinition":
		f.define(spec["group"].(string)+"/v1", "Widget")
		status["conditions"] = []any{map[string]any{"type": "Established", "status": "True"}}
	}
	object["status"] = status
}
