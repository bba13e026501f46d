package cloud

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// isHalted tells whether a resource is a server that someone has put out of service.
func (k *Kind) isHalted(resource Object) bool {
	return k == Server && slices.Contains([]string{"SHUTOFF", "SUSPENDED", "PAUSED", "SHELVED", "SHELVED_OFFLOADED"}, resource.Text("status"))
}

func (k *Kind) health(id string, resource Object) error {
	switch {
	case resource == nil:
		return plugins.Broken("%s %s is gone", k.Name, id)
	case k.failure(resource) != nil:
		return plugins.Broken("%v", k.failure(resource))
	case k.isHalted(resource):
		return plugins.Broken("%s is %s", k.describe(resource), resource.Text("status"))
	}
	return nil
}

// Check returns plugins.Broken for a resource that is gone, has failed or is stopped.
func (c *Client) Check(ctx context.Context, kind *Kind, id string) error {
	resource, err := c.Get(ctx, kind, id)
	if IgnoreGone(err) != nil {
		return err
	}
	return kind.health(id, resource)
}

// Health is Check for the instance's resources. Its links count only if it has
// nothing else, as a resource must not be made anew for the sake of a link.
func (o Owner) Health(ctx context.Context) error {
	made := o.made()
	for _, c := range made {
		resource, err := o.owned(ctx, c)
		if err != nil {
			return err
		}
		if err := c.Kind.health(c.id, resource); err != nil && c.Part == "" {
			return err
		}
	}
	if len(made) > 0 {
		return nil
	}
	missing, err := o.missingLinks(ctx)
	if len(missing) > 0 {
		return plugins.Broken("the %s is gone", missing[0].what)
	}
	return err
}

// Heal starts a server that is stopped and makes links again. It returns
// plugins.Broken if only a new resource can help.
func (o Owner) Heal(ctx context.Context) error {
	for _, c := range o.made() {
		resource, err := o.owned(ctx, c)
		switch {
		case err != nil:
		case c.Kind == Volume && c.Kind.failure(resource) != nil:
			err = plugins.Fatalf("%v; it may still hold data, so it is not replaced", c.Kind.failure(resource))
		case c.Kind == Server && resource != nil && c.Kind.failure(resource) == nil:
			_, err = o.SetPower(ctx, c.id, Running)
		case c.Part == "":
			err = c.Kind.health(c.id, resource)
		}
		if err != nil {
			return err
		}
	}
	err := o.Relink(ctx)
	if IsFatal(err) && len(o.made()) == 0 {
		return plugins.Broken("%v", err)
	} else if err != nil {
		return err
	}
	return o.Health(ctx)
}
