package kubernetes

import (
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
)

// fixedFields lists, by kind, the paths that a cluster lets nobody change.
var fixedFields = map[string][]string{
	"":           {"kind", "metadata.name", "metadata.generateName", "metadata.namespace"},
	"Deployment": {"spec.selector"}, "ReplicaSet": {"spec.selector"}, "DaemonSet": {"spec.selector"},
	"StatefulSet": {"spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"},
	"Job":         {"spec.selector", "spec.template", "spec.completions", "spec.completionMode"},
	"Pod":         {"spec"},
	"Service":     {"spec.clusterIP", "spec.clusterIPs"},
	"Secret":      {"type"},
	"RoleBinding": {"roleRef"}, "ClusterRoleBinding": {"roleRef"},
	"StorageClass":     {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	"PersistentVolume": {"spec.hostPath", "spec.local", "spec.nfs", "spec.csi", "spec.cinder", "spec.volumeMode"},
	"PersistentVolumeClaim": {
		"spec.accessModes", "spec.storageClassName", "spec.volumeName", "spec.volumeMode", "spec.selector", "spec.dataSource",
	},
	"CustomResourceDefinition": {"spec.group", "spec.scope", "spec.names.kind", "spec.names.plural"},
}

// heldData names what is lost with an object of each kind.
var heldData = map[string]string{
	"PersistentVolumeClaim": "the volume's data", "PersistentVolume": "the volume's data",
	"Namespace": "all that is in the namespace", "CustomResourceDefinition": "all objects of its kind",
}

// reviser implements plugins.Reviser, plugins.FileReader and plugins.Inspector.
type reviser struct {
	// forms are by function.
	forms map[string]form
}

// kindOf returns "" for a node whose objects are known only from its files.
func kindOf(node *plan.Node) string {
	if len(reviser{}.Files(node)) > 0 {
		return ""
	}
	if kind, stated := mapping(node.Properties[string(inline)])["kind"].(string); stated && kind != "" {
		return kind
	}
	kind := ""
	for _, name := range node.Types {
		if _, last, ok := strings.Cut(name, ".resources."); ok {
			kind = last
		}
	}
	return kind
}

func (reviser) Files(node *plan.Node) (names []string) {
	files, _ := node.Properties[string(manyFiles)].([]any)
	for _, file := range append(slices.Clip(files), node.Properties[string(oneFile)],
		mapping(node.Properties[string(inline)])["file"]) {
		if name, known := mapping(file)["resource_path"].(string); known && name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (r reviser) Data(node *plan.Node) string {
	switch {
	case node.Properties["use_external_resource"] == true:
		return ""
	case len(r.Files(node)) > 0:
		return "whatever the objects of its files hold"
	}
	return heldData[kindOf(node)]
}

func (r reviser) Remedy(change plugins.Change) plugins.Remedy {
	remedy := propertyRemedy
	if change.Relationship != nil {
		remedy = r.relationshipRemedy
	}
	needed := remedy(change)
	_, updates := change.Node.Operations["cloudify.interfaces.lifecycle.update"]
	if needed != plugins.Nothing && !updates {
		return plugins.Replace
	}
	return needed
}

func propertyRemedy(change plugins.Change) plugins.Remedy {
	switch change.Path[0] {
	case "client_config", "api_mapping", "_api_mapping", "allow_node_redefinition", "validate_resource_status",
		"use_if_exists", "create_if_missing":
		return plugins.Nothing
	case "use_external_resource":
		return plugins.Replace
	case "options":
		if slices.Contains(change.Path, "namespace") {
			return plugins.Replace
		}
	case string(inline):
		path := strings.Join(change.Path[1:], ".") + "."
		for _, fixed := range slices.Concat(fixedFields[""], fixedFields[kindOf(change.Node)]) {
			if strings.HasPrefix(path, fixed+".") {
				return plugins.Replace
			}
		}
	}
	return plugins.InPlace
}

func (r reviser) relationshipRemedy(change plugins.Change) plugins.Remedy {
	switch {
	case isManagement(change.Relationship.Types) && !change.Added() && !change.Renewed():
		return plugins.Replace // it moves to another cluster
	case change.Added() || change.Target == nil || r.Data(change.Target) == "":
		return plugins.Nothing
	case kindOf(change.Target) == "Namespace" && r.Data(change.Node) != "":
		return plugins.InPlaceLosingData
	}
	return plugins.InPlace // its objects may go with the target, and are then made again
}

func isManagement(types plan.Hierarchy) bool {
	return types.Is("cloudify.kubernetes.relationships.managed_by_master") ||
		types.Is("cloudify.relationships.kubernetes.managed_by_master")
}
