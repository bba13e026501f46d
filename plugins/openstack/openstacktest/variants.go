package openstacktest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// LimitCompute gives Nova's API no later version than 2.minor.
func (c *Cloud) LimitCompute(minor int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.latestCompute = minor
}

// ReclaimServers has Nova delete softly, as with a reclaim_instance_interval.
func (c *Cloud) ReclaimServers() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reclaims = true
}

// DropExtension takes one of Neutron's extensions out of their listing.
func (c *Cloud) DropExtension(alias string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.extensions = slices.DeleteFunc(c.extensions, func(extension object) bool { return extension["alias"] == alias })
}

// Set changes a field of all in a collection that the cloud did not start with, as a fault or an operator would.
func (c *Cloud) Set(collection, field string, to any) {
	c.Finish()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, item := range c.tables[collection].items {
		if !c.baseline[item.ID()] {
			item[field] = to
		}
	}
}

// computeVersion returns the minor version of Nova's API in which a request is.
func computeVersion(r *http.Request) int {
	minor, _ := strconv.Atoi(strings.TrimPrefix(r.Header.Get("X-OpenStack-Nova-API-Version"), "2."))
	return minor
}

// checkVersion refuses what Nova does not take in the version of a request.
func (c *Cloud) checkVersion(r *http.Request, body object) *refusal {
	minor, server := computeVersion(r), body.Object("server")
	sharesVolume := slices.ContainsFunc(append(server.Objects("block_device_mapping_v2"), body.Object("volumeAttachment")),
		func(disk object) bool {
			volume, _ := c.tables["volumes"].need(disk.Text("uuid") + disk.Text("volumeId"))
			return volume.Flag("multiattach")
		})
	switch {
	case minor > c.latestCompute:
		return refuse(http.StatusNotAcceptable, "Version 2.%d is not supported by the API.", minor)
	case r.Method != http.MethodPost:
	case server != nil && minor >= 37 && server["networks"] == nil:
		return refuse(http.StatusBadRequest, "'networks' is a required property")
	case server["personality"] != nil && minor >= 57, server["tags"] != nil && minor < 52:
		return refuse(http.StatusBadRequest, "Additional properties are not allowed")
	case sharesVolume && minor < 60:
		return refuse(http.StatusBadRequest, "Multiattach volumes are only supported from version 2.60.")
	case strings.ContainsAny(body.Object("keypair").Text("name"), "@.") && minor < 92:
		return refuse(http.StatusBadRequest, "Keypair name contains unsafe characters")
	}
	return nil
}

// EraseMarks leaves all resources as a tool that puts no marks would have made them.
func (c *Cloud) EraseMarks() {
	c.Finish()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, table := range c.tables {
		for _, item := range table.items {
			delete(item, "cfy-go-mark")
			for field, content := range item {
				if plain := cloud.WithoutMarks(content); fmt.Sprint(plain) != fmt.Sprint(content) {
					item[field] = plain
				}
			}
		}
	}
}
