// Package manifest works on Kubernetes objects as plain data, with no cluster.
package manifest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Object is an object of any kind.
type Object = unstructured.Unstructured

// builtInGroups are the groups that come with Kubernetes and have a dot in their name, without ".k8s.io".
var builtInGroups = []string{
	"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery", "events",
	"flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
}

// BuiltIn tells whether an API version is Kubernetes's own, and not a custom resource's.
func BuiltIn(apiVersion string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return !strings.Contains(group, ".") || slices.Contains(builtInGroups, strings.TrimSuffix(group, ".k8s.io"))
}

// fields is a mapping within an object. Its accessors share with the object,
// and give the zero value for what is absent.
type fields map[string]any

func (f fields) child(path ...string) fields {
	for _, key := range path {
		f, _ = f[key].(map[string]any)
	}
	return f
}

func (f fields) children(key string) (all []fields) {
	list, _ := f[key].([]any)
	for _, item := range list {
		if mapping, ok := item.(map[string]any); ok {
			all = append(all, mapping)
		}
	}
	return all
}

func (f fields) text(key string) string {
	text, _ := f[key].(string)
	return text
}

func (f fields) count(key string) int64 {
	count, _ := f[key].(int64)
	return count
}

// fill sets a field that is absent, in a mapping that is not.
func (f fields) fill(key string, v any) {
	if f != nil && f[key] == nil && v != nil {
		f[key] = v
	}
}

func (f fields) take(key string) any {
	v := f[key]
	delete(f, key)
	return v
}
