//go:build !cloud

package kubernetes_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const token = "fake-cluster-token"

var route = regexp.MustCompile(`^/(?:api/(v1)|apis/([^/]+/[^/]+))(?:/namespaces/([^/]+))??(?:/([^/]+)(?:/([^/]+))?)?$`)

// fake is an API server whose controllers act at once.
type fake struct {
	*httptest.Server

	mu      sync.Mutex // guards the fields below
	kinds   map[string][]meta.APIResource
	objects map[string]*unstructured.Unstructured
	writes  int
	// lose is the number of the write whose reply is lost.
	lose int
}

// newSite gives the contract tests a fake, which must be empty when they end.
func newSite(t *testing.T) *site {
	s, _ := newFake(t)
	return s
}

func newFake(t *testing.T) (*site, *fake) {
	f := &fake{objects: map[string]*unstructured.Unstructured{}, kinds: map[string][]meta.APIResource{}}
	for version, kinds := range map[string]string{
		"v1": "Namespace ConfigMap Secret Service Pod", "apps/v1": "Deployment DaemonSet", "networking.k8s.io/v1": "Ingress",
		"autoscaling/v2": "HorizontalPodAutoscaler", "apiextensions.k8s.io/v1": "CustomResourceDefinition",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			f.define(version, kind)
		}
	}
	f.Server = httptest.NewUnstartedServer(f)
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	f.StartTLS()
	t.Cleanup(func() {
		f.Close()
		for path := range f.objects {
			t.Errorf("left in the cluster: %s", path)
		}
	})
	path := filepath.Join(t.TempDir(), "kube config")
	must(t, os.WriteFile(path, []byte(f.kubeconfig("certificate-authority-data: "+base64.StdEncoding.EncodeToString(f.certificate()))), 0o600))
	return connect(t, path), f
}

func (f *fake) certificate() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.Certificate().Raw})
}

func (f *fake) kubeconfig(trust string) string {
	return fmt.Sprintf("{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], "+
		"clusters: [{name: c, cluster: {server: '%s', %s}}], users: [{name: u, user: {token: %s}}]}", f.URL, trust, token)
}

func (f *fake) define(version, kind string) {
	f.kinds[version] = append(f.kinds[version], meta.APIResource{
		Kind: kind, Name: strings.ToLower(kind) + "s", Namespaced: kind != "Namespace" && kind != "CustomResourceDefinition",
	})
}

func failure(code int32, reason meta.StatusReason, message string) *meta.Status {
	return &meta.Status{TypeMeta: meta.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: meta.StatusFailure, Code: code, Reason: reason, Message: message}
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	reply := f.answer(r)
	if r.Method != http.MethodGet {
		if f.writes++; f.writes == f.lose {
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

func (f *fake) answer(r *http.Request) any {
	parts := route.FindStringSubmatch(r.URL.Path)
	version, resource, name, live := cmp.Or(parts[1], parts[2]), parts[4], parts[5], f.objects[r.URL.Path]
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token:
		return failure(401, meta.StatusReasonUnauthorized, "Unauthorized")
	case resource == "" && f.kinds[version] != nil:
		return meta.APIResourceList{APIResources: f.kinds[version]}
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

func (f *fake) write(r *http.Request, live *unstructured.Unstructured) any {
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
	object.SetUID("uid")
	f.control(object.Object)
	if !r.URL.Query().Has("dryRun") {
		f.objects[path] = object
	}
	return object
}

// control does what a cluster's controllers would.
func (f *fake) control(object map[string]any) {
	spec, _ := object["spec"].(map[string]any)
	status := map[string]any{}
	switch object["kind"] {
	case "Service":
		spec["clusterIP"] = "10.96.0.9"
	case "Deployment":
		status = map[string]any{"availableReplicas": spec["replicas"], "updatedReplicas": spec["replicas"]}
	case "Pod":
		waiting := map[string]any{"waiting": map[string]any{"reason": "ImagePullBackOff"}}
		maps.Copy(status, map[string]any{"phase": "Pending", "containerStatuses": []any{map[string]any{"name": "main", "state": waiting}}})
	case "CustomResourceDefinition":
		f.define(spec["group"].(string)+"/v1", "Widget")
		status["conditions"] = []any{map[string]any{"type": "Established", "status": "True"}}
	}
	object["status"] = status
}
