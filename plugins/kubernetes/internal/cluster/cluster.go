// Package cluster reads and writes objects of any kind in a Kubernetes cluster.
// Its errors are ready to be returned from an operation: fatal or retryable.
package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/cfy-go/cfy-go/plugins"
)

const requestTimeout = time.Minute

// Object is an object of any kind.
type Object = unstructured.Unstructured

// Ref is the address of an object.
type Ref struct {
	APIVersion string `json:"api_version"`
	Kind       string `json:"kind"`
	// Resource is the kind's name in URLs.
	Resource  string `json:"resource"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// Cluster is a connection for one operation. The library shares sockets between them.
type Cluster struct {
	host    string
	rest    *rest.RESTClient
	objects *dynamic.DynamicClient
	served  map[string][]meta.APIResource
}

// Connect prepares a connection, and sends nothing yet.
func Connect(settings Settings, engine plugins.Engine, confinement plugins.Confinement) (*Cluster, error) {
	config, err := settings.restConfig(engine.Files(), confinement)
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	for _, secret := range []string{config.BearerToken, config.Password, string(config.KeyData)} {
		if secret != "" {
			engine.Conceal(secret)
		}
	}
	if err := confine(config, confinement); err != nil {
		return nil, plugins.Fatalf("the cluster's configuration: %w", err)
	}
	config = dynamic.ConfigFor(config)
	// The executor bounds how much runs at once, and the server can ask for a pause.
	config.UserAgent, config.Timeout, config.QPS = "cfy-go", requestTimeout, -1
	config.WarningHandler = warnings{engine}
	config.GroupVersion = nil
	client, err := restClient(config, engine)
	if err != nil {
		return nil, plugins.Fatalf("the cluster's configuration: %w", err)
	}
	return &Cluster{
		host: config.Host, rest: client, objects: dynamic.New(client), served: map[string][]meta.APIResource{},
	}, nil
}

// Host returns the cluster's address.
func (c *Cluster) Host() string { return c.host }

type warnings struct{ engine plugins.Engine }

func (w warnings) HandleWarningHeader(_ int, _, text string) { w.engine.Log(slog.LevelWarn, text) }

// Lookup returns what the cluster knows about a kind, or nil if it does not serve it.
func (c *Cluster) Lookup(ctx context.Context, apiVersion, kind string) (*meta.APIResource, error) {
	if _, known := c.served[apiVersion]; !known {
		root := "/apis"
		if !strings.Contains(apiVersion, "/") {
			root = "/api"
		}
		var list meta.APIResourceList
		data, err := c.rest.Get().AbsPath(root, apiVersion).DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(data, &list)
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, classify("asking "+c.host+" for its kinds", err)
		}
		c.served[apiVersion] = list.APIResources
	}
	for _, resource := range c.served[apiVersion] {
		if resource.Kind == kind && !strings.Contains(resource.Name, "/") {
			return &resource, nil
		}
	}
	return nil, nil
}

// Relocate returns an object's address in a version that the cluster serves: its
// own, another of its group, or successor. It is false if the kind is no more.
func (c *Cluster) Relocate(ctx context.Context, ref Ref, successor string) (Ref, bool, error) {
	find := func(apiVersion string) (bool, error) {
		resource, err := c.Lookup(ctx, apiVersion, ref.Kind)
		if resource != nil {
			ref.APIVersion, ref.Resource = apiVersion, resource.Name
		}
		return resource != nil, err
	}
	if found, err := find(ref.APIVersion); found || err != nil {
		return ref, found, err
	}
	name, _, _ := strings.Cut(ref.APIVersion, "/")
	var group meta.APIGroup
	data, err := c.rest.Get().AbsPath("/apis", name).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(data, &group)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return ref, false, classify("asking "+c.host+" for the versions of "+name, err)
	}
	if successor != "" {
		group.Versions = append(group.Versions, meta.GroupVersionForDiscovery{GroupVersion: successor})
	}
	for _, version := range group.Versions {
		if found, err := find(version.GroupVersion); found || err != nil {
			return ref, found, err
		}
	}
	// All is absent at an address that is no cluster's.
	if pods, err := c.Lookup(ctx, "v1", "Pod"); pods == nil {
		return ref, false, cmp.Or(err, fmt.Errorf("%s has no pods: it may not be the cluster's address", c.host))
	}
	return ref, false, nil
}

func (c *Cluster) collection(ref Ref) dynamic.ResourceInterface {
	version := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupVersion()
	return c.objects.Resource(version.WithResource(ref.Resource)).Namespace(ref.Namespace)
}

// Get returns nil for an object that does not exist.
func (c *Cluster) Get(ctx context.Context, ref Ref) (*Object, error) {
	object, err := c.collection(ref).Get(ctx, ref.Name, meta.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, classify("reading "+ref.String(), err)
}

// Pods returns some of the pods that match a selector.
func (c *Cluster) Pods(ctx context.Context, namespace, selector string) ([]Object, error) {
	pods := c.collection(Ref{APIVersion: "v1", Resource: "pods", Namespace: namespace})
	list, err := pods.List(ctx, meta.ListOptions{LabelSelector: selector, Limit: 20})
	if err != nil {
		return nil, classify("listing pods", err)
	}
	return list.Items, nil
}

// Create makes an object, and never changes one that exists: see Exists.
func (c *Cluster) Create(ctx context.Context, ref Ref, object *Object, manager string) (*Object, error) {
	// An apply would merge into an object that another has made meanwhile. With
	// a version that no object has, it is refused instead.
	guarded := object.DeepCopy()
	guarded.SetResourceVersion("1")
	created, err := c.collection(ref).Apply(ctx, ref.Name, guarded, meta.ApplyOptions{FieldManager: manager, Force: true})
	if OutsideSchema(err) {
		// Old manifests have stray fields, which a plain create drops with a warning.
		created, err = c.collection(ref).Create(ctx, object, meta.CreateOptions{FieldManager: manager})
	}
	return created, classify("creating "+ref.String(), err)
}

// Apply makes the fields of object so, and drops those that manager set before
// and object lacks. With dryRun it only returns what would result.
func (c *Cluster) Apply(ctx context.Context, ref Ref, object *Object, manager string, dryRun bool) (*Object, error) {
	options := meta.ApplyOptions{FieldManager: manager, Force: true}
	if dryRun {
		options.DryRun = []string{meta.DryRunAll}
	}
	applied, err := c.collection(ref).Apply(ctx, ref.Name, object, options)
	return applied, classify("applying "+ref.String(), err)
}

// SetMetadata merges metadata into an object, if that is still as it was read. See Changed.
func (c *Cluster) SetMetadata(
	ctx context.Context, ref Ref, read *Object, metadata map[string]any, manager string,
) error {
	metadata["resourceVersion"] = read.GetResourceVersion()
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err == nil {
		_, err = c.collection(ref).Patch(ctx, ref.Name, types.MergePatchType, patch, meta.PatchOptions{FieldManager: manager})
	}
	return classify("labelling "+ref.String(), err)
}

// Changed tells whether a write has failed because the object is no longer as it was read.
func Changed(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// Validate tells whether Create would take an object if its name were free.
func (c *Cluster) Validate(ctx context.Context, ref Ref, object *Object) error {
	_, err := c.collection(ref).Create(ctx, object, meta.CreateOptions{DryRun: []string{meta.DryRunAll}})
	if apierrors.IsAlreadyExists(err) { // which the server finds last
		return nil
	}
	return classify("checking "+ref.String(), err)
}

// Delete starts the deletion of this very object, and of no successor of the same name.
func (c *Cluster) Delete(ctx context.Context, ref Ref, object *Object, options meta.DeleteOptions) error {
	options.Preconditions = meta.NewUIDPreconditions(string(object.GetUID()))
	err := c.collection(ref).Delete(ctx, ref.Name, options)
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return classify("deleting "+ref.String(), err)
}

// Unavailable tells whether the cluster cannot reach the server of an API group.
func Unavailable(err error) bool { return apierrors.IsServiceUnavailable(err) }

// Exists tells whether a Create failed because the name is taken.
func Exists(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }

// Invalid tells whether the cluster does not accept an object, or a change to it.
func Invalid(err error) bool { return apierrors.IsInvalid(err) }

// Refused tells whether a failed request is known to have changed nothing.
func Refused(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && status.Status().Code < 500
}

// Unauthorized tells whether the cluster does not accept the credentials.
func Unauthorized(err error) bool { return apierrors.IsUnauthorized(err) }

// OutsideSchema tells whether an apply has met an unknown field. It goes by the text,
// as the server reports this as its own fault.
func OutsideSchema(err error) bool {
	return err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}

// classify marks as fatal what sending the same again cannot mend. That leaves
// out most refusals by admission, such as of a pod whose service account is
// about to appear.
func classify(doing string, err error) error {
	if err == nil {
		return nil
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	denied := apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot ")
	if untrusted || denied || OutsideSchema(err) || Unauthorized(err) || apierrors.IsInvalid(err) ||
		apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) {
		return plugins.Fatalf("%s: %w", doing, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}
