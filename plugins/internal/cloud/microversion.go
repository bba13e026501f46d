package cloud

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// latestNova is the last version of Nova's API whose requests we know.
const latestNova = "2.96"

// microversions are those of Nova's or Cinder's API in which a request means
// what we intend. Least is needed, and a later one up to most is taken if the
// service has it. With neither, a request goes in the service's first version.
type microversions struct{ least, most string }

func atLeast(version string) microversions { return microversions{least: version} }
func upTo(version string) microversions    { return microversions{most: version} }

// compareVersions takes versions of one API, and puts "" first.
func compareVersions(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func laterVersion(a, b string) string { return slices.MaxFunc([]string{a, b}, compareVersions) }

// negotiate returns the version in which to send a request, or "" for none.
func (c *connection) negotiate(ctx context.Context, r request) (string, error) {
	if r.versions == (microversions{}) {
		return "", nil
	}
	latest, err := c.latestVersion(ctx, r.service)
	if latest == "" {
		return r.versions.least, err
	}
	if compareVersions(r.versions.least, latest) > 0 {
		return "", plugins.Fatal(&refusal{doing: r.doing, status: http.StatusNotAcceptable, message: fmt.Sprintf(
			"it needs version %s of the %s API, and the cloud has %s", r.versions.least, r.service.name, latest)})
	}
	return laterVersion(r.versions.least, slices.MinFunc([]string{r.versions.most, latest}, compareVersions)), nil
}

// versionRoot matches an endpoint up to its major version, which a project's id may follow.
var versionRoot = regexp.MustCompile(`^\w+://[^/]+(?:/.*)?/(v\d+(?:\.\d+)?)/`)

// latestVersion returns "" for a service that does not tell.
func (c *connection) latestVersion(ctx context.Context, s *service) (string, error) {
	_, base, err := c.reach(ctx, s)
	root := versionRoot.FindStringSubmatch(base)
	if root == nil {
		return "", err
	}
	reply, err := c.discover(ctx, request{
		doing: "asking for the versions of the " + s.name + " API", service: s, base: root[0],
	})
	for _, version := range append(reply.Objects("versions"), reply.Object("version")) {
		if strings.HasPrefix(version.ID(), root[1]) && version.Text("version") != "" {
			return version.Text("version"), nil
		}
	}
	return "", err
}

func (s *service) versionHeaders(version string) map[string]string {
	switch {
	case version == "":
		return nil
	case s == nova: // it has known the common header only since 2.27
		return map[string]string{"OpenStack-API-Version": "compute " + version, "X-OpenStack-Nova-API-Version": version}
	}
	return map[string]string{"OpenStack-API-Version": "volume " + version}
}

// versionFor picks the first version that knows all of a body's fields.
func versionFor(since map[string]string) func(Object) string {
	return func(body Object) string {
		needed := ""
		for field, version := range since {
			if body[field] != nil {
				needed = laterVersion(needed, version)
			}
		}
		return needed
	}
}

// networksNeeded is the version from which a server's request must have networks.
const networksNeeded = "2.37"

func serverVersion(body Object) string {
	needed := versionFor(map[string]string{
		"description": "2.19", "tags": "2.52", "trusted_image_certificates": "2.63",
		"host": "2.74", "hypervisor_hostname": "2.74", "hostname": "2.90",
	})(body)
	if _, automatic := body["networks"].(string); automatic {
		needed = laterVersion(needed, networksNeeded)
	}
	for _, device := range slices.Concat(body.Objects("block_device_mapping_v2"), body.Objects("networks")) {
		needed = laterVersion(needed, versionFor(map[string]string{"tag": "2.42", "volume_type": "2.67"})(device))
	}
	return needed
}

func serverGroupVersion(body Object) string {
	isSoft := func(policy any) bool { return policy == "soft-affinity" || policy == "soft-anti-affinity" }
	if slices.ContainsFunc(body.List("policies"), isSoft) {
		return "2.15"
	}
	return versionFor(map[string]string{"policy": "2.64"})(body)
}

// latestFor returns the last version in which a body creates a resource. Later
// versions take more than the body shows: a volume that several servers share,
// a port with a guaranteed bandwidth, a key pair with a dot in its name.
func (k *Kind) latestFor(body Object) string {
	switch {
	case k == KeyPair:
		return latestNova
	case k != Server:
		return ""
	case body["networks"] == nil && body["block_device_mapping_v2"] == nil:
		return "" // "auto" would have Nova make a network for a project that has none
	case body["personality"] != nil:
		return "2.56"
	}
	return latestNova
}

// inVersion returns a request to create a resource as a version of the API wants it.
func (k *Kind) inVersion(version string, body Object) Object {
	if k == Server && body["networks"] == nil && compareVersions(version, networksNeeded) >= 0 {
		body = maps.Clone(body)
		body["networks"] = "auto"
	}
	return body
}
