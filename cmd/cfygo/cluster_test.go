package cfygo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cfy-go/cfy-go/plugins/kubernetes/kubetest"
)

// TestKubernetes runs on the fake the scripts that TestCloudKubernetes runs on a real cluster.
func TestKubernetes(t *testing.T) {
	runScripts(t, "testdata/kubernetes", func(t *testing.T, env *testscript.Env) {
		fake := httptest.NewServer(kubetest.New())
		env.Defer(fake.Close)
		env.Setenv("KUBECONFIG", filepath.Join(env.WorkDir, "kubeconfig"))
		const config = "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: " +
			"{server: '%s'}}]}"
		if err := os.WriteFile(env.Getenv("KUBECONFIG"), fmt.Appendf(nil, config, fake.URL), 0o600); err != nil {
			t.Fatal(err)
		}
	})
}

func openCluster(ts *testscript.TestScript) *dynamic.DynamicClient {
	config, err := clientcmd.BuildConfigFromFlags("", ts.Getenv("KUBECONFIG"))
	ts.Check(err)
	api, err := dynamic.NewForConfig(config)
	ts.Check(err)
	return api
}

// object get|delete|scale NAMESPACE VERSION RESOURCE NAME prints an object, deletes
// it, or gives it one replica, behind the manager's back. Negated, it must not exist.
func object(ts *testscript.TestScript, negated bool, args []string) {
	ctx, name := context.Background(), args[4]
	version, err := schema.ParseGroupVersion(args[2])
	ts.Check(err)
	objects := openCluster(ts).Resource(version.WithResource(args[3])).Namespace(args[1])
	live, err := objects.Get(ctx, name, metav1.GetOptions{})
	switch {
	case negated != apierrors.IsNotFound(err):
		ts.Fatalf("reading %s: %v", name, err)
	case negated:
		return
	case err != nil:
	case args[0] == "delete":
		err = objects.Delete(ctx, name, metav1.DeleteOptions{})
	case args[0] == "scale":
		live.SetManagedFields(nil)
		live.SetResourceVersion("")
		live.Object["spec"].(map[string]any)["replicas"] = int64(1)
		_, err = objects.Apply(ctx, name, live, metav1.ApplyOptions{FieldManager: "someone", Force: true})
	default:
		err = json.NewEncoder(ts.Stdout()).Encode(live)
	}
	ts.Check(err)
}

// cluster prints the workloads and services in the default namespace of the
// cluster that KUBECONFIG names, as one "RESOURCE NAME" a line.
func cluster(ts *testscript.TestScript, _ bool, _ []string) {
	api := openCluster(ts)
	for _, kind := range []schema.GroupVersionResource{
		{Group: "apps", Version: "v1", Resource: "deployments"}, {Version: "v1", Resource: "pods"},
		{Version: "v1", Resource: "services"},
	} {
		list, err := api.Resource(kind).Namespace("default").List(context.Background(), metav1.ListOptions{})
		ts.Check(err)
		for _, item := range list.Items {
			fmt.Fprintln(ts.Stdout(), kind.Resource, item.GetName())
		}
	}
}
