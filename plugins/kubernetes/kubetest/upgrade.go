package kubetest

import (
	"maps"
	"strings"

	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MoveVersion serves the kinds and the objects of one API version under another, as an upgrade
// does. With to empty they are gone, as with their custom resource definition.
func (f *Cluster) MoveVersion(from, to string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for path, object := range maps.Clone(f.objects) {
		if rest, moves := strings.CutPrefix(path, "/apis/"+from+"/"); moves {
			delete(f.objects, path)
			if to != "" {
				object.SetAPIVersion(to)
				f.objects["/apis/"+to+"/"+rest] = object
			}
		}
	}
	if to != "" {
		f.kinds[to] = f.kinds[from]
	}
	delete(f.kinds, from)
}

// CutOff has an API version answer 503, as one does whose own server is down. An empty one ends that.
func (f *Cluster) CutOff(version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cutOff = version
}

func (f *Cluster) describeGroup(name string) any {
	var group meta.APIGroup
	for version := range f.kinds {
		if strings.HasPrefix(version, name+"/") {
			group.Versions = append(group.Versions, meta.GroupVersionForDiscovery{GroupVersion: version})
		}
	}
	if group.Versions == nil {
		return failure(404, meta.StatusReasonNotFound, "not found")
	}
	return group
}
