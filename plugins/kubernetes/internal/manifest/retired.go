package manifest

import (
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// successor is where a kind lives today, and what moving there changes besides the version.
type successor struct {
	apiVersion string
	convert    func(spec fields, from string) error
}

var successors = map[string]successor{
	"Deployment":               {"apps/v1", convertWorkload},
	"ReplicaSet":               {"apps/v1", convertWorkload},
	"DaemonSet":                {"apps/v1", convertDaemons},
	"StatefulSet":              {"apps/v1", convertDaemons},
	"Ingress":                  {"networking.k8s.io/v1", convertIngress},
	"CustomResourceDefinition": {"apiextensions.k8s.io/v1", convertDefinition},
	"HorizontalPodAutoscaler":  {"autoscaling/v2", convertAutoscaler},
	"PodDisruptionBudget":      {"policy/v1", convertBudget},
	"IngressClass":             {apiVersion: "networking.k8s.io/v1"},
	"NetworkPolicy":            {apiVersion: "networking.k8s.io/v1"},
	"Role":                     {apiVersion: "rbac.authorization.k8s.io/v1"},
	"RoleBinding":              {apiVersion: "rbac.authorization.k8s.io/v1"},
	"ClusterRole":              {apiVersion: "rbac.authorization.k8s.io/v1"},
	"ClusterRoleBinding":       {apiVersion: "rbac.authorization.k8s.io/v1"},
	"StorageClass":             {apiVersion: "storage.k8s.io/v1"},
	"CSIDriver":                {apiVersion: "storage.k8s.io/v1"},
	"Job":                      {apiVersion: "batch/v1"},
	"CronJob":                  {apiVersion: "batch/v1"},
	"PriorityClass":            {apiVersion: "scheduling.k8s.io/v1"},
	"Lease":                    {apiVersion: "coordination.k8s.io/v1"},
	"APIService":               {apiVersion: "apiregistration.k8s.io/v1"},
}

// Successor returns today's API version for a kind of Kubernetes's own that has had others, or "".
func Successor(apiVersion, kind string) string {
	if !BuiltIn(apiVersion) {
		return ""
	}
	return successors[kind].apiVersion
}

// Modernize moves an object of a retired API version to today's, and tells whether it did.
func Modernize(object *Object) (bool, error) {
	from := object.GetAPIVersion()
	next, known := successors[object.GetKind()]
	if !known || !BuiltIn(from) || from == next.apiVersion {
		return false, nil
	}
	object.SetAPIVersion(next.apiVersion)
	if spec := fields(object.Object).child("spec"); spec != nil && next.convert != nil {
		return true, next.convert(spec, from)
	}
	return true, nil
}

func convertWorkload(spec fields, _ string) error {
	delete(spec, "rollbackTo")
	delete(spec, "templateGeneration")
	pod := spec.child("template", "metadata")
	if pod["labels"] != nil {
		spec.fill("selector", map[string]any{"matchLabels": value.Clone(pod["labels"])})
	}
	// Init containers began as an annotation, which clusters now pass over.
	for _, key := range []string{"pod.beta.kubernetes.io/init-containers", "pod.alpha.kubernetes.io/init-containers"} {
		if text, ok := pod.child("annotations").take(key).(string); ok {
			containers, err := value.ParseJSON([]byte(text))
			if err != nil {
				return fmt.Errorf("the annotation %s: %w", key, err)
			}
			spec.child("template", "spec").fill("initContainers", containers)
		}
	}
	return nil
}

func convertDaemons(spec fields, from string) error {
	if from == "extensions/v1beta1" || from == "apps/v1beta1" {
		spec.fill("updateStrategy", map[string]any{"type": "OnDelete"})
	}
	return convertWorkload(spec, from)
}

func convertIngress(spec fields, _ string) error {
	spec.fill("defaultBackend", spec.take("backend"))
	convertBackend(spec.child("defaultBackend"))
	for _, rule := range spec.children("rules") {
		for _, path := range rule.child("http").children("paths") {
			path.fill("pathType", "ImplementationSpecific")
			convertBackend(path.child("backend"))
		}
	}
	return nil
}

func convertBackend(backend fields) {
	if name, port := backend.take("serviceName"), backend.take("servicePort"); name != nil {
		key := "number"
		if _, named := port.(string); named {
			key = "name"
		}
		backend["service"] = map[string]any{"name": name, "port": map[string]any{key: port}}
	}
}

func convertDefinition(spec fields, _ string) error {
	spec.fill("scope", "Namespaced")
	spec.fill("versions", []any{map[string]any{"name": spec.take("version"), "served": true, "storage": true}})
	prunes := spec.take("preserveUnknownFields") == false
	for from, to := range map[string]string{
		"validation": "schema", "subresources": "subresources", "additionalPrinterColumns": "additionalPrinterColumns",
	} {
		shared := spec.take(from)
		for _, version := range spec.children("versions") {
			version.fill(to, value.Clone(shared))
		}
	}
	for _, version := range spec.children("versions") {
		version.fill("schema", map[string]any{"openAPIV3Schema": map[string]any{}})
		loosen(version.child("schema", "openAPIV3Schema"), prunes)
		for _, column := range version.children("additionalPrinterColumns") {
			column.fill("jsonPath", column.take("JSONPath"))
		}
	}
	return nil
}

// loosen gives a schema's objects the type that they now need, and has them
// keep unknown fields as they used to.
func loosen(schema fields, prunes bool) {
	schema.fill("type", "object")
	if schema["type"] == "object" && !prunes {
		schema.fill("x-kubernetes-preserve-unknown-fields", true)
	}
	properties := schema.child("properties")
	nested := []fields{schema.child("items")}
	for name := range properties {
		if name != "metadata" {
			nested = append(nested, properties.child(name))
		}
	}
	for _, inner := range nested {
		if inner["type"] != nil || inner["properties"] != nil {
			loosen(inner, prunes)
		}
	}
}

func convertAutoscaler(spec fields, from string) error {
	if from == "autoscaling/v2beta2" {
		return nil
	}
	for _, metric := range spec.children("metrics") {
		resource := metric.child("resource")
		if resource == nil {
			return fmt.Errorf("a metric of type %s cannot be translated from %s: write it for autoscaling/v2",
				metric.text("type"), from)
		}
		if share := resource.take("targetAverageUtilization"); share != nil {
			resource["target"] = map[string]any{"type": "Utilization", "averageUtilization": share}
		}
		resource.fill("target", map[string]any{"type": "AverageValue", "averageValue": resource.take("targetAverageValue")})
	}
	return nil
}

// convertBudget keeps an empty selector from coming to mean every pod.
func convertBudget(spec fields, _ string) error {
	if len(spec.child("selector")) == 0 {
		delete(spec, "selector")
	}
	return nil
}
