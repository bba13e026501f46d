package tosca

import (
	"context"
	"net/url"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

// chooseNetwork finds the one that is named, or else the only one that a project's servers can be on.
func chooseNetwork(ctx context.Context, c *choice) error {
	network, err := c.keep("network", c.Properties["name"], func() (cloud.Object, error) {
		network, err := c.namedOr(ctx, c.usualNetwork)
		if err != nil {
			return nil, err
		}
		subnets, err := c.List(ctx, cloud.Subnet, url.Values{"network_id": {network.ID()}})
		if err != nil {
			return nil, err
		} else if len(subnets) == 0 {
			return nil, plugins.Fatalf("the network %s has no subnet", network.Text("name"))
		}
		subnet := subnets[max(slices.IndexFunc(subnets, func(s cloud.Object) bool { return s.Number("ip_version") == 4 }), 0)]
		return cloud.Object{"id": network["id"], "name": network["name"], "subnet": subnet["id"], "cidr": subnet["cidr"]}, nil
	})
	if err == nil {
		c.runtime[plan.ResourceID], c.runtime["network"] = network["id"], network["name"]
		c.runtime["subnet_id"], c.runtime["cidr"] = network["subnet"], network["cidr"]
	}
	return err
}

func (c *choice) namedOr(ctx context.Context, pick func(context.Context) (cloud.Object, error)) (cloud.Object, error) {
	if name := c.Properties.Text("name"); name != "" {
		return c.Find(ctx, cloud.Network, name)
	}
	return pick(ctx)
}

// usualNetwork passes over those that deployments have made, which go when those do.
func (c *choice) usualNetwork(ctx context.Context) (cloud.Object, error) {
	all, err := c.List(ctx, cloud.Network, nil)
	if err != nil {
		return nil, err
	}
	return single(all, "network", func(network cloud.Object) string {
		switch {
		case network.Flag("router:external"):
			return "it is external"
		case cloud.Network.Mark(network) != "":
			return "it belongs to a deployment"
		}
		return ""
	}, func(network cloud.Object) bool { return network.Text("name") == "private" })
}

func chooseExternalNetwork(ctx context.Context, c *choice) error {
	network, err := c.keep("external network", c.Properties["name"], func() (cloud.Object, error) {
		network, err := c.namedOr(ctx, func(ctx context.Context) (cloud.Object, error) {
			all, err := c.ExternalNetworks(ctx)
			if err != nil {
				return nil, err
			}
			return single(all, "external_network", func(cloud.Object) string { return "" },
				func(network cloud.Object) bool { return network.Flag("is_default") })
		})
		return only(network, "id", "name"), err
	})
	if err == nil {
		c.runtime[plan.ResourceID], c.runtime["network"] = network["id"], network["name"]
	}
	return err
}

// single returns the only one that has no flaw, or of several the only one that is preferred.
func single(
	all []cloud.Object, input string, flaw func(cloud.Object) string, preferred func(cloud.Object) bool,
) (cloud.Object, error) {
	var fit, flawed []candidate
	for _, one := range all {
		if why := flaw(one); why != "" {
			flawed = append(flawed, candidate{one, why})
		} else {
			fit = append(fit, candidate{one, "it fits, and has the id " + one.ID()})
		}
	}
	best := slices.DeleteFunc(slices.Clone(fit), func(c candidate) bool { return len(fit) > 1 && !preferred(c.Object) })
	switch {
	case len(best) == 1:
		return best[0].Object, nil
	case len(fit) == 0:
		return nil, undecided("none fits", input, flawed)
	}
	return nil, undecided("several fit", input, fit)
}
