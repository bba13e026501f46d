package cloud

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/objectstorage/v1/objects"
	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/plugins"
)

// Objects reads and deletes what is in one container.
type Objects struct {
	client    *Client
	container string
}

// Objects returns the part for a container's content.
func (c *Client) Objects(container string) Objects { return Objects{c, container} }

// names lists one page of a container's objects, or for "", of the account's containers.
func (c *Client) names(ctx context.Context, container, after string) (names []string, err error) {
	r := Container.request("listing", http.MethodGet, container)
	r.path += "?" + url.Values{"format": {"json"}, "limit": {"1000"}, "marker": {after}}.Encode()
	reply, err := c.send(ctx, r)
	for _, item := range reply.Objects(bareList) {
		names = append(names, item.Text("name"))
	}
	return names, err
}

func (c *Client) eachPage(ctx context.Context, container string, visit func(names []string) error) error {
	for after := ""; ; {
		names, err := c.names(ctx, container, after)
		if len(names) == 0 || names[len(names)-1] == after {
			return err
		}
		if err := visit(names); err != nil {
			return err
		}
		after = names[len(names)-1]
	}
}

// request escapes dots too, as a proxy would take an object named ".." for the way up.
func (o Objects) request(verb, method, name string) request {
	r := Container.request(verb+" an object of", method, o.container)
	r.path += "/" + strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
	r.parse = func(_ http.Header, body []byte) Object { return Object{"content": string(body)} }
	return r
}

// Purge deletes them all. It returns a wait while the listing, which may lag, still shows any.
func (o Objects) Purge(ctx context.Context) error {
	const atOnce = 8
	err := o.client.eachPage(ctx, o.container, func(names []string) error {
		deletes, ctx := errgroup.WithContext(ctx)
		deletes.SetLimit(atOnce)
		for _, name := range names {
			deletes.Go(func() error {
				_, err := o.client.send(ctx, o.request("deleting", http.MethodDelete, name))
				return IgnoreGone(err)
			})
		}
		return deletes.Wait()
	})
	if err != nil {
		return IgnoreGone(err)
	}
	left, err := o.client.names(ctx, o.container, "")
	if len(left) > 0 {
		return plugins.Wait(releaseLimit, "container %s to be empty", o.container)
	}
	return IgnoreGone(err)
}

func refuseFull(ctx context.Context, d deleter, container string) error {
	names, err := d.names(ctx, container, "")
	if len(names) > 0 {
		return d.blocked(Container, Object{"id": container},
			"it has objects, such as %q, and is not to be purged: delete those", names[0])
	}
	return err
}

// ReadAll returns the content of each object, in the order of their names. It fails past limit bytes in all.
func (o Objects) ReadAll(ctx context.Context, limit int) (contents []string, err error) {
	left := limit
	err = o.client.eachPage(ctx, o.container, func(names []string) error {
		for _, name := range names {
			reply, err := o.client.send(ctx, o.request("reading", http.MethodGet, name))
			if IsGone(err) {
				continue
			} else if err != nil {
				return err
			}
			contents = append(contents, reply.Text("content"))
			if left -= len(reply.Text("content")); left < 0 {
				return plugins.Fatalf("the objects of container %s pass the limit of %d MiB", o.container, limit>>20)
			}
		}
		return nil
	})
	return contents, err
}

// UploadURL returns one to which anybody may PUT an object, for as long as the container has this TempURLKey.
func (o Objects) UploadURL(ctx context.Context, name, key string) (string, error) {
	provider, base, err := o.client.reach(ctx, swift)
	if err != nil {
		return "", err
	}
	account := &gophercloud.ServiceClient{ProviderClient: provider, Endpoint: base}
	signed, err := objects.CreateTempURL(ctx, account, o.container, name, objects.CreateTempURLOpts{
		Method: objects.PUT, Timestamp: time.Unix(math.MaxInt32, 0), TempURLKey: key, Digest: "sha256",
	})
	return signed, plugins.Fatal(err)
}
