//go:build cloud

package parity

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// parameters returns those of the stack.
func parameters() map[string]string {
	setting := func(name, otherwise string) string { return cmp.Or(os.Getenv("CFY_GO_TEST_"+name), otherwise) }
	return map[string]string{
		"image": setting("IMAGE", "cirros"), "other_image": setting("OTHER_IMAGE", "debian"),
		"external": setting("EXTERNAL_NETWORK", "external"),
	}
}

// cloud holds the services that OS_* names, and shares no code with the plugins.
type cloud map[string]*gophercloud.ServiceClient

func connect(t *testing.T) cloud {
	provider, err := openstack.AuthenticatedClient(context.Background(), gophercloud.AuthOptions{
		IdentityEndpoint: os.Getenv("OS_AUTH_URL"), Username: os.Getenv("OS_USERNAME"),
		DomainName: cmp.Or(os.Getenv("OS_USER_DOMAIN_NAME"), "Default"), TenantName: os.Getenv("OS_PROJECT_NAME"),
		Password: os.Getenv("OS_PASSWORD"), AllowReauth: true,
	})
	check(t, err)
	type opener func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)
	c := cloud{}
	for name, open := range map[string]opener{
		"compute": openstack.NewComputeV2, "network": openstack.NewNetworkV2,
		"volume": openstack.NewBlockStorageV3, "heat": openstack.NewOrchestrationV1,
	} {
		c[name], err = open(provider, gophercloud.EndpointOpts{Region: os.Getenv("OS_REGION_NAME")})
		check(t, err)
	}
	return c
}

// call takes a path that begins with its service, as in compute/servers. It tells whether that was found.
func (c cloud) call(t *testing.T, method, path string, body, reply any) bool {
	t.Helper()
	service, path, _ := strings.Cut(path, "/")
	options := &gophercloud.RequestOpts{JSONBody: body, JSONResponse: reply, OkCodes: []int{200, 201, 202, 204}}
	//nolint:bodyclose // gophercloud closes it
	_, err := c[service].Request(context.Background(), method, c[service].ServiceURL(path), options)
	if gophercloud.ResponseCodeIs(err, http.StatusNotFound) {
		return false
	}
	check(t, err)
	return true
}
