package cloud

import (
	"context"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/plugins"
)

// discover reads, once in a session, what a service says about itself. It
// returns nil if the service, or a proxy before it, keeps that to itself.
func (c *connection) discover(ctx context.Context, r request) (Object, error) {
	select {
	case c.discovering <- struct{}{}:
		defer func() { <-c.discovering }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if reply, known := c.discovered[r.service]; known {
		return reply, nil
	}
	r.method = http.MethodGet
	reply, err := c.send(ctx, r)
	if err != nil && (!IsFatal(err) || refusalOf(err).status == 0) {
		return nil, err
	}
	c.discovered[r.service] = reply
	return reply, nil
}

// descriptionExtension gives Neutron's resources the field that carries our mark.
const descriptionExtension = "standard-attr-description"

// CheckCreatable logs in, and fails if the cloud cannot hold a kind of resource with its mark.
func (c *connection) CheckCreatable(ctx context.Context, kind *Kind) error {
	if err := c.Reach(ctx, kind); err != nil {
		return err
	}
	if kind.service == nova { // asked now, so that a failure to ask leaves no create in doubt
		_, err := c.latestVersion(ctx, nova)
		return err
	}
	if kind.service != neutron || kind.mark == nil {
		return nil
	}
	reply, err := c.discover(ctx, request{doing: "listing Neutron's extensions", service: neutron, path: "extensions"})
	extensions := reply.Objects("extensions")
	describes := func(extension Object) bool { return extension["alias"] == descriptionExtension }
	if len(extensions) > 0 && !slices.ContainsFunc(extensions, describes) {
		return plugins.Fatalf("the cloud lacks Neutron's extension %s, so a new %s could not be marked as ours: "+
			"have it enabled, or use one that exists", descriptionExtension, kind.Name)
	}
	return err
}
