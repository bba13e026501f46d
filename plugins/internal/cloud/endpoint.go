package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/cfy-go/cfy-go/plugins"
)

// service is one API of the catalogue.
type service struct {
	name string
	open func(*gophercloud.ProviderClient, gophercloud.EndpointOpts) (*gophercloud.ServiceClient, error)
	// types are the prefixes of its settings, as in compute_endpoint_override.
	types []string
	// path leads from the service's root to its resources.
	path string
}

var (
	nova     = &service{"compute", openstack.NewComputeV2, []string{"compute"}, "v2.1/"}
	neutron  = &service{"network", openstack.NewNetworkV2, []string{"network"}, "v2.0/"}
	keystone = &service{"identity", openstack.NewIdentityV3, []string{"identity"}, "v3/"}
	glance   = &service{"image", openstack.NewImageV2, []string{"image"}, "v2/"}
	octavia  = &service{"load balancer", openstack.NewLoadBalancerV2, []string{"load_balancer"}, "v2.0/"}
	cinder   = &service{
		"block storage", openstack.NewBlockStorageV3,
		[]string{"block_storage", "volumev3", "volumev2", "volume", "block_store"}, "v3/%(project_id)s/",
	}
	aodh      = &service{"alarming", openAlarming, []string{"alarming"}, "v2/"}
	designate = &service{"DNS", openstack.NewDNSV2, []string{"dns"}, "v2/"}
	swift     = &service{
		"object storage", openstack.NewObjectStorageV1, []string{"object_store"}, "v1/AUTH_%(project_id)s/",
	}

	services = [...]*service{nova, neutron, cinder, keystone, glance, octavia, aodh, designate, swift}
)

// endpoint says where a service is: at url, or else in the catalogue.
type endpoint struct{ url, region, availability string }

// endpointSetting matches the settings that say where one service is.
var endpointSetting = regexp.MustCompile(`._(endpoint|endpoint_override|endpoint_type|interface|region_name)$`)

func (s settings) endpoints() (all [len(services)]endpoint) {
	for i, service := range services {
		own := func(keys ...string) (text string) {
			for _, key := range keys {
				for _, prefix := range service.types {
					text = cmp.Or(text, s[prefix+"_"+key])
				}
			}
			return text
		}
		all[i] = endpoint{
			url:          s.expand(own("endpoint_override", "endpoint")),
			region:       cmp.Or(own("region_name"), s["region_name"]),
			availability: strings.TrimSuffix(cmp.Or(own("interface", "endpoint_type"), s["interface"], "public"), "URL"),
		}
	}
	return all
}

var placeholder = regexp.MustCompile(`\{(region_name|project_id|project_name|interface)\}`)

// expand fills in a URL such as https://{region_name}.example.com.
func (s settings) expand(url string) string {
	return placeholder.ReplaceAllStringFunc(url, func(name string) string { return s[strings.Trim(name, "{}")] })
}

func (c Credentials) endpointOf(s *service) endpoint {
	return c.endpoints[slices.Index(services[:], s)]
}

// locate returns the URL under which a service's resources lie.
func (c *connection) locate(s *service) (string, error) {
	at := c.credentials.endpointOf(s)
	if at.url != "" {
		base, project := gophercloud.NormalizeURL(at.url), projectOf(c.provider)
		if !versionRoot.MatchString(base) {
			base += s.path
		}
		return strings.NewReplacer("%(project_id)s", project, "%(tenant_id)s", project).Replace(base), nil
	}
	client, err := s.open(c.provider, gophercloud.EndpointOpts{
		Region: at.region, Availability: gophercloud.Availability(at.availability),
	})
	if _, missing := errors.AsType[*gophercloud.ErrEndpointNotFound](err); missing {
		return "", plugins.Fatalf("the catalogue for %v has no %s %s endpoint in region %q",
			c.credentials, at.availability, s.name, at.region)
	}
	if err != nil {
		return "", fmt.Errorf("finding the %s service: %w", s.name, err)
	}
	return client.ResourceBaseURL(), nil
}
