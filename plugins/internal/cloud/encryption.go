package cloud

import (
	"context"
	"net/http"

	"github.com/cfy-go/cfy-go/plugins"
)

// Encryption returns the link that gives a volume type these specs. It changes those that
// the instance gave it earlier in place, lest a volume be made in the clear meanwhile.
func (l Linker) Encryption(ctx context.Context, volumeType string, specs Object) (Link, error) {
	link := encryption(volumeType, specs)
	if l.Instance.Private[linkPrefix+link.key] != nil || l.Adopting() {
		l.Instance.Private[linkPrefix+link.key] = link.recipe
		return link, nil
	}
	found, err := l.Do(ctx, VolumeType, volumeType, http.MethodGet, "encryption", nil)
	if len(found) > 0 {
		err = plugins.Fatalf("volume type %s is encrypted already", volumeType)
	}
	return link, err
}

func encryption(volumeType string, specs Object) Link {
	call := func(ctx context.Context, c *Client, method, path string, body any) (Object, error) {
		return c.Do(ctx, VolumeType, volumeType, method, "encryption"+path, body)
	}
	return Link{
		key: linkKey("encryption", volumeType, ""), recipe: []any{"encryption", volumeType, map[string]any(specs)},
		what:   "encryption of volume type " + volumeType,
		listed: true, // one with other specs looks absent, and must go too
		look: func(ctx context.Context, c *Client) (linkState, error) {
			found, err := call(ctx, c, http.MethodGet, "", nil)
			return presentIf(matches(map[string]any(specs), found)), err
		},
		make: func(ctx context.Context, c *Client) error {
			found, err := call(ctx, c, http.MethodGet, "", nil)
			if len(found) > 0 {
				_, err = call(ctx, c, http.MethodPut, "/provider", Object{"encryption": specs})
			} else if err == nil {
				_, err = call(ctx, c, http.MethodPost, "", Object{"encryption": specs})
			}
			return err
		},
		undo: func(ctx context.Context, c *Client) error {
			_, err := call(ctx, c, http.MethodDelete, "/provider", nil)
			return err
		},
	}
}
