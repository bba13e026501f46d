package tosca

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	cloudConfig = "#cloud-config\n"
	// madeUser is what cloud-init is told to call the usual user of an image that does not tell its name.
	madeUser = "tosca"
)

// chooseMachine finds a server's image, and then its flavor, of which the image may ask a minimum.
func chooseMachine(ctx context.Context, c *choice) error {
	image, err := c.keep("image", c.Properties["image"], func() (cloud.Object, error) { return c.pickImage(ctx) })
	if err != nil {
		return err
	}
	wanted := only(c.Properties.Object("flavor"), "name", "vcpus", "ram", "disk")
	if wanted["name"] == nil {
		wanted["ram"] = max(wanted.Number("ram"), image.Number("min_ram"))
		wanted["disk"] = max(wanted.Number("disk"), image.Number("min_disk"))
	}
	flavor, err := c.keep("flavor", map[string]any(wanted), func() (cloud.Object, error) {
		return c.pickFlavor(ctx, wanted)
	})
	if err != nil {
		return err
	}
	r := c.runtime
	if r["flavor_id"] != flavor["id"] {
		r["flavor_policy"] = "RESIZE"
		if flavor.Number("disk") < r.Number("disk") {
			r["flavor_policy"] = "REPLACE" // Nova makes no disk smaller
		}
	}
	r["flavor"], r["flavor_id"], r["disk"] = flavor["name"], flavor["id"], flavor["disk"]
	r["image"], r["image_id"], r[plan.ResourceID] = image["name"], image["id"], string(c.Instance.ID)
	r["user"], r["user_data"] = image.Text("user"), ""
	switch login := c.Properties.Text("login"); {
	case image.Text("user") != "":
	case login == "make":
		r["user"], r["user_data"] = madeUser, cloudConfig+"user: {name: "+madeUser+"}\n"
	case login == "refuse":
		return plugins.Fatalf("the image %s does not tell who logs in to %s: give the input ssh_user",
			image["name"], c.owner())
	}
	return nil
}

func (c *choice) pickFlavor(ctx context.Context, wanted cloud.Object) (cloud.Object, error) {
	var flavor cloud.Object
	var err error
	if name := wanted.Text("name"); name != "" {
		flavor, err = c.Describe(ctx, cloud.Flavor, name)
	} else {
		var all []cloud.Object
		if all, err = c.List(ctx, cloud.Flavor, nil); err == nil {
			flavor, err = smallestFlavor(all, wanted)
		}
	}
	return only(flavor, "id", "name", "disk"), err
}

// sizes are in the order in which they count.
var sizes = []struct{ field, unit string }{{"vcpus", "CPUs"}, {"ram", "MiB of memory"}, {"disk", "GiB of disk"}}

func bySize(a, b cloud.Object) (order int) {
	for _, size := range sizes {
		order = cmp.Or(order, cmp.Compare(a.Number(size.field), b.Number(size.field)))
	}
	return order
}

func smallestFlavor(all []cloud.Object, wanted cloud.Object) (cloud.Object, error) {
	slices.SortStableFunc(all, bySize)
	var fit, flawed []candidate
	for _, flavor := range all {
		var flaws []string
		for _, size := range sizes {
			if has, needs := flavor.Number(size.field), wanted.Number(size.field); has < needs {
				flaws = append(flaws, fmt.Sprintf("%d %s, not %d", has, size.unit, needs))
			}
		}
		switch {
		case flaws != nil:
			flawed = append(flawed, candidate{flavor, "it has " + strings.Join(flaws, "; ")})
		case flavor.Flag("OS-FLV-DISABLED:disabled"):
			flawed = append(flawed, candidate{flavor, "it is disabled"})
		case fit == nil || bySize(fit[0].Object, flavor) == 0:
			fit = append(fit, candidate{flavor, "it fits, and none that does is smaller"})
		}
	}
	switch len(fit) {
	case 0:
		return nil, undecided("none fits", "flavor", flawed)
	case 1:
		return fit[0].Object, nil
	}
	return nil, undecided("several fit", "flavor", fit)
}
