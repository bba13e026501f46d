package tosca

import (
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

func TestAnImageIsFoundByItsPropertiesOrItsName(t *testing.T) {
	var images []cloud.Object
	for _, image := range []cloud.Object{
		{"name": "Ubuntu-22.04-amd64"},
		{"name": "Ubuntu-22.04-arm64"},
		{"name": "ubuntu 24.04"},
		{"name": "Fedora-Cloud-39"},
		{"name": "Fedora-Cloud-3"},
		{"name": "debian12"},
		{"name": "bookworm", "os_distro": "debian", "os_version": "12.5"},
		{"name": "backup", "os_distro": "debian", "os_version": "12", "image_type": "snapshot"},
	} {
		image["id"], image["status"] = image["name"], "active"
		images = append(images, image)
	}
	for want, os := range map[string]cloud.Object{
		"Ubuntu-22.04-amd64": {"distribution": "ubuntu", "version": "22.04", "architecture": "x86_64", "type": "Linux"},
		"ubuntu 24.04":       {"distribution": "Ubuntu", "version": "24"},
		"Fedora-Cloud-3":     {"distribution": "fedora", "version": "3.0"},
		"bookworm":           {"distribution": "debian", "version": "12"},
		"several fit":        {"distribution": "ubuntu"},
		"none fits":          {"distribution": "ubuntu", "version": "4"},
	} {
		found, err := bestImage(images, os)
		if err == nil && found["name"] != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%v gives %v, %v; want %s", os, found["name"], err, want)
		}
	}
}

func TestFlavorsOfOneSizeAreNotChosenBetween(t *testing.T) {
	flavors := []cloud.Object{
		{"name": "large", "vcpus": 4, "ram": 8192},
		{"name": "general", "vcpus": 2, "ram": 4096},
		{"name": "graphics", "vcpus": 2, "ram": 4096},
	}
	if found, err := smallestFlavor(flavors, cloud.Object{"ram": 4097}); err != nil || found["name"] != "large" {
		t.Errorf("got %v, %v", found, err)
	}
	_, err := smallestFlavor(flavors, cloud.Object{"vcpus": 2})
	if err == nil || !strings.Contains(err.Error(), "graphics: it fits") || strings.Contains(err.Error(), "large") {
		t.Errorf("got %v", err)
	}
}
