package manifest

import (
	"regexp"
	"slices"
	"strings"
)

// freeForm are the fields whose keys are users' data.
var freeForm = []string{
	"labels", "annotations", "data", "binaryData", "stringData", "matchLabels", "nodeSelector", "parameters",
	"limits", "requests", "capacity", "allocatable", "allocatedResources", "hard", "used", "overhead", "podFixed",
	"max", "min", "default", "defaultRequest", "maxLimitRequestRatio", "options", "volumeAttributes", "openAPIV3Schema",
}

var (
	reserved     = []string{"exec", "from", "except", "continue", "not"}
	afterAcronym = regexp.MustCompile(`([A-Z]+)([A-Z][a-z])`)
	afterWord    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
)

// Python returns an object as Kubernetes's Python client renders it, which
// blueprints' attribute paths rely on: in snake_case, unless it is a custom
// resource. The server's own bookkeeping is left out.
func Python(object *Object) map[string]any {
	object = object.DeepCopy()
	metadata := fields(object.Object).child("metadata")
	delete(metadata, "managedFields")
	delete(metadata.child("annotations"), "kubectl.kubernetes.io/last-applied-configuration")
	if !BuiltIn(object.GetAPIVersion()) {
		return object.Object
	}
	return snakeKeys(object.Object).(map[string]any)
}

func snakeKeys(v any) any {
	switch v := v.(type) {
	case []any:
		for i, item := range v {
			v[i] = snakeKeys(item)
		}
	case map[string]any:
		renamed := make(map[string]any, len(v))
		for key, item := range v {
			if !slices.Contains(freeForm, key) && !isPlainSelector(key, item) {
				item = snakeKeys(item)
			}
			name := snake(key)
			renamed[name] = item
			// Releases of the client differ on clusterIPs and its like.
			renamed[strings.Replace(name, "_i_ps", "_ips", 1)] = item
		}
		return renamed
	}
	return v
}

// isPlainSelector tells a service's selector, which is labels, from a workload's.
func isPlainSelector(key string, v any) bool {
	selector, _ := v.(map[string]any)
	return key == "selector" && selector["matchLabels"] == nil && selector["matchExpressions"] == nil
}

func snake(name string) string {
	if slices.Contains(reserved, name) {
		return "_" + name
	}
	return strings.ToLower(afterWord.ReplaceAllString(afterAcronym.ReplaceAllString(name, "${1}_$2"), "${1}_$2"))
}
