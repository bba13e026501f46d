package cloud

import (
	"context"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// isHalted tells whether a resource is a server that someone has put out of service.
func (k *Kind) isHalted(resource Object) bool {
	return k == Server &&
		slices.Contains([]string{"SHUTOFF", "SUSPENDED", "PAUSED", "SHELVED", "SHELVED_OFFLOADED"}, resource.Text("status"))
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

// Checker looks at what an instance stands for, and mends it.
type Checker struct {
	Owner
	kind *Kind
	// external is the id of a resource that the instance has found and not made, or "".
	external string
}

// Checks takes the id of the instance's resource if that is external, and else "".
func (o Owner) Checks(kind *Kind, external string) Checker { return Checker{o, kind, external} }

// Health returns plugins.Broken for a resource that is gone, has failed or is
// stopped. The instance's links count only if it has nothing else, as a resource
// must not be made anew for the sake of a link.
func (ch Checker) Health(ctx context.Context) error {
	if ch.external != "" {
		resource, err := ch.Get(ctx, ch.kind, ch.external)
		if IgnoreGone(err) != nil {
			return err
		}
		return ch.kind.health(ch.external, resource)
	}
	made := ch.claims.made()
	for _, c := range made {
		resource, err := ch.owned(ctx, c)
		if err != nil {
			return err
		}
		if err := c.Kind.health(c.ID, resource); err != nil && c.Part == "" {
			return err
		}
	}
	if len(made) > 0 {
		return nil
	}
	missing, err := ch.Links().missing(ctx)
	if len(missing) > 0 {
		return plugins.Broken("the %s is gone", missing[0].what)
	}
	return err
}

// Heal starts a server that is stopped and makes links again. It returns
// plugins.Broken if only a new resource can help. An external one is left as it is.
func (ch Checker) Heal(ctx context.Context) error {
	if ch.external != "" {
		return ch.Health(ctx)
	}
	for _, c := range ch.claims.made() {
		resource, err := ch.owned(ctx, c)
		switch {
		case err != nil:
		case (c.Kind == Volume || c.Kind == Zone) && c.Kind.failure(resource) != nil:
			err = plugins.Fatalf("%v; it may still hold data, so it is not replaced", c.Kind.failure(resource))
		case c.Kind == Server && resource != nil && c.Kind.failure(resource) == nil:
			_, err = ch.Servers().SetPower(ctx, c.ID, Running)
		case c.Part == "":
			err = c.Kind.health(c.ID, resource)
		}
		if err != nil {
			return err
		}
	}
	err := ch.Links().Relink(ctx)
	if IsFatal(err) && len(ch.claims.made()) == 0 {
		return plugins.Broken("%v", err)
	} else if err != nil {
		return err
	}
	return ch.Health(ctx)
}
