package cfygo

import (
	"context"
	"fmt"

	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
)

// cluster prints the workloads and services in the default namespace of the
// cluster that KUBECONFIG names, as one "RESOURCE NAME" a line.
func cluster(ts *testscript.TestScript, _ bool, _ []string) {
	config, err := clientcmd.BuildConfigFromFlags("", ts.Getenv("KUBECONFIG"))
	ts.Check(err)
	api, err := dynamic.NewForConfig(config)
	ts.Check(err)
	for _, kind := range []schema.GroupVersionResource{
		{Group: "apps", Version: "v1", Resource: "deployments"}, {Version: "v1", Resource: "pods"}, {Version: "v1", Resource: "services"},
	} {
		list, err := api.Resource(kind).Namespace("default").List(context.Background(), metav1.ListOptions{})
		ts.Check(err)
		for _, item := range list.Items {
			fmt.Fprintln(ts.Stdout(), kind.Resource, item.GetName())
		}
	}
}
