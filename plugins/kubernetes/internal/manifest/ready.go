package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Readiness is the state of an object. Its zero value means ready.
type Readiness struct {
	// Reason says why the object is not ready.
	Reason string
	// Failed says that it will not become so.
	Failed bool
}

// Check tells whether an object is ready. Kinds that have no such notion always are.
func Check(object *Object) Readiness {
	if !BuiltIn(object.GetAPIVersion()) {
		return Readiness{}
	}
	spec, status := fields(object.Object).child("spec"), fields(object.Object).child("status")
	phase := cmp.Or(status.text("phase"), "new")
	switch kind := object.GetKind(); kind {
	case "Pod":
		if phase != "Running" && phase != "Succeeded" {
			return Readiness{join("it is "+phase, Trouble(object)), phase == "Failed"}
		}
	case "Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet":
		if status.count("observedGeneration") < object.GetGeneration() {
			return Readiness{Reason: "its controller has not seen it yet"}
		}
		return cmp.Or(checkRollout(kind, spec, status), checkPods(kind, object.GetGeneration() > 1, spec, status))
	case "Service", "Ingress":
		balanced := kind == "Ingress" || spec.text("type") == "LoadBalancer"
		if balanced && len(status.child("loadBalancer").children("ingress")) == 0 {
			return Readiness{Reason: "its load balancer has no address"}
		}
	case "PersistentVolume", "PersistentVolumeClaim":
		// A claim may stay Pending until a pod, which may come later, uses it.
		if phase != "Bound" && phase != "Available" && (phase != "Pending" || kind == "PersistentVolume") {
			return Readiness{join("it is "+phase, status.text("message")), phase == "Failed" || phase == "Lost"}
		}
	case "CustomResourceDefinition":
		if condition(status, "Established")["status"] != "True" {
			names := condition(status, "NamesAccepted")
			return Readiness{join("it is not established", names.text("message")), names["status"] == "False"}
		}
	}
	return Readiness{}
}

// checkRollout finds pods of an earlier template, which count as ready while they last.
func checkRollout(kind string, spec, status fields) Readiness {
	strategy := spec.child("updateStrategy")
	var wanted, updated int64
	switch partition := strategy.child("rollingUpdate").count("partition"); {
	case strategy.text("type") == "OnDelete": // its pods stay until someone deletes them
	case kind == "DaemonSet":
		wanted, updated = status.count("desiredNumberScheduled"), status.count("updatedNumberScheduled")
	case kind == "StatefulSet" && status.text("updateRevision") != status.text("currentRevision"):
		wanted, updated = spec.count("replicas")-partition, status.count("updatedReplicas")
	}
	if updated < wanted {
		return Readiness{Reason: fmt.Sprintf("%d of %d pods are up to date", updated, wanted)}
	}
	return Readiness{}
}

// checkPods takes one pod for enough in a StatefulSet that has never changed, as upstream does.
func checkPods(kind string, changed bool, spec, status fields) Readiness {
	wanted, ready := spec.count("replicas"), status.count("readyReplicas")
	switch kind {
	case "Deployment":
		ready = min(status.count("availableReplicas"), status.count("updatedReplicas"),
			wanted-status.count("unavailableReplicas"))
	case "DaemonSet":
		wanted, ready = status.count("desiredNumberScheduled"), status.count("numberAvailable")
	}
	if ready >= wanted || kind == "StatefulSet" && !changed && ready > 0 {
		return Readiness{}
	}
	reason := join(fmt.Sprintf("%d of %d pods are ready", max(ready, 0), wanted),
		condition(status, "ReplicaFailure").text("message"))
	if progress := condition(status, "Progressing"); progress["reason"] == "ProgressDeadlineExceeded" {
		return Readiness{join(reason, progress.text("message")), true}
	}
	return Readiness{Reason: reason}
}

// Trouble says what holds a pod up, if anything is known.
func Trouble(pod *Object) string {
	status := fields(pod.Object).child("status")
	for _, container := range slices.Concat(status.children("initContainerStatuses"),
		status.children("containerStatuses")) {
		for _, state := range []fields{container.child("state", "waiting"), container.child("state", "terminated")} {
			if reason := state.text("reason"); reason != "" && reason != "Completed" {
				return join("container "+container.text("name"), reason, state.text("message"))
			}
		}
	}
	return cmp.Or(condition(status, "PodScheduled").text("message"), status.text("message"))
}

// PodSelector returns the labels of a workload's pods as a selector, or "" for any other object.
func PodSelector(object *Object) string {
	set := labels.Set{}
	for key, text := range fields(object.Object).child("spec", "template", "metadata", "labels") {
		set[key] = value.Text(text)
	}
	return set.String()
}

// Lingering says what keeps an object that is being deleted.
func Lingering(object *Object) string {
	if failure := DeletionFailure(object); failure != "" {
		return failure
	}
	remaining := condition(fields(object.Object).child("status"), "NamespaceContentRemaining")
	if remaining["status"] == "True" {
		return remaining.text("message")
	}
	if finalizers := object.GetFinalizers(); len(finalizers) > 0 {
		return "finalizers: " + strings.Join(finalizers, ", ")
	}
	return "it is terminating"
}

// DeletionFailure returns why the cluster cannot empty a namespace, or "".
func DeletionFailure(object *Object) string {
	for _, name := range []string{"Discovery", "GroupVersionParsing", "Content"} {
		found := condition(fields(object.Object).child("status"), "NamespaceDeletion"+name+"Failure")
		if found["status"] == "True" {
			return found.text("message")
		}
	}
	return ""
}

func condition(status fields, name string) fields {
	for _, condition := range status.children("conditions") {
		if condition["type"] == name {
			return condition
		}
	}
	return nil
}

func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}
