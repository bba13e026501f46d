package cloud

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/cfy-go/cfy-go/plugins"
)

// Container is the one kind of Swift. Its id is its name. It has all its "headers" in lower
// case, and some of them again as "metadata" and under the names of its two access lists.
var Container = define(Kind{
	Name: "container", service: swift, idIsChosen: true, mark: inMap{field: "metadata"}, data: "the container's objects",
})

// The fields of a container that are headers.
const (
	ReadACL  = "x-container-read"
	WriteACL = "x-container-write"
	// Archive names the container that keeps each object which is overwritten.
	Archive = "x-versions-location"
)

// TempURLKey is the key of a container's metadata that signs its URLs.
const TempURLKey = "temp-url-key"

const metadataHeader = "x-container-meta-"

func init() {
	Container.protocol, Container.beforeDelete = containers{}, refuseFull
	Container.fields = map[string]field{
		ReadACL: accessHeader(ReadACL), WriteACL: accessHeader(WriteACL),
		"metadata": {resets: true, blank: map[string]any{}, open: true, write: writeContainerMetadata},
	}
}

// containers is Swift's protocol, which has a container's fields in headers.
type containers struct{}

func (containers) read(ctx context.Context, c *Client, name string) (Object, error) {
	r := Container.request("reading", http.MethodHead, name)
	// On some versions of eventlet, Swift sends the end of a chunked body after this answer.
	r.headers = map[string]string{"Connection": "close"}
	r.parse = func(received http.Header, _ []byte) Object {
		headers, metadata := map[string]any{}, map[string]any{}
		for header := range received {
			headers[strings.ToLower(header)] = received.Get(header)
			if key, isMetadata := strings.CutPrefix(strings.ToLower(header), metadataHeader); isMetadata {
				metadata[key] = received.Get(header)
			}
		}
		delete(headers, metadataHeader+markKey)
		return Object{
			"id": name, "name": name, "headers": headers, "metadata": metadata,
			ReadACL: tidyAccessList(headers[ReadACL]), WriteACL: tidyAccessList(headers[WriteACL]),
		}
	}
	return c.send(ctx, r)
}

// list reads each container, as the account's listing shows no mark.
func (p containers) list(ctx context.Context, c *Client, query url.Values) (found []Object, err error) {
	add := func(names []string) error {
		for _, name := range names {
			if container, err := p.read(ctx, c, name); err == nil {
				found = append(found, container)
			} else if !IsGone(err) {
				return err
			}
		}
		return nil
	}
	if query.Has("name") {
		err = add(query["name"])
	} else {
		err = c.eachPage(ctx, "", add)
	}
	return found, err
}

// create looks first, as Swift would lay the request over a container that exists.
func (p containers) create(ctx context.Context, c *Client, body Object) (Object, error) {
	name := body.Text("name")
	r := Container.request("creating", http.MethodPut, name)
	if _, err := p.read(ctx, c, name); err == nil {
		return nil, plugins.Fatal(&refusal{
			doing: r.doing, status: http.StatusConflict, message: "it exists already: to use it, name it with external_id",
		})
	} else if !IsGone(err) {
		return nil, err
	}
	r.headers, r.parse = headersOf(metadataHeader, body.Object("metadata")), ignoreReply
	for _, header := range []string{ReadACL, WriteACL, Archive} {
		if body.Text(header) != "" {
			r.headers[header] = body.Text(header)
		}
	}
	if _, err := c.send(ctx, r); err != nil {
		return nil, err
	}
	return with(body, Object{"id": name}), nil
}

func ignoreReply(http.Header, []byte) Object { return nil }

func headersOf(prefix string, metadata Object) map[string]string {
	headers := map[string]string{}
	for key := range metadata {
		headers[prefix+key] = metadata.Text(key)
	}
	return headers
}

// postHeaders changes those of a container, and leaves the rest.
func (s subject) postHeaders(ctx context.Context, headers map[string]string) error {
	r := Container.request("updating", http.MethodPost, s.ID)
	r.headers, r.parse = headers, ignoreReply
	_, err := s.send(ctx, r)
	return err
}

func writeContainerMetadata(ctx context.Context, s subject, wanted, actual any) error {
	headers := headersOf(metadataHeader, AsObject(wanted))
	for key := range AsObject(actual) {
		if _, kept := AsObject(wanted)[key]; !kept {
			headers["x-remove-container-meta-"+key] = "x"
		}
	}
	return s.postHeaders(ctx, headers)
}

func accessHeader(name string) field {
	write := func(ctx context.Context, s subject, wanted, _ any) error {
		if wanted == "" {
			return s.postHeaders(ctx, map[string]string{"x-remove-" + strings.TrimPrefix(name, "x-"): "x"})
		}
		return s.postHeaders(ctx, headersOf("", Object{name: wanted}))
	}
	return field{resets: true, blank: "", tidy: tidyAccessList, write: write}
}

// referrer matches the ways to begin an item that admits or bars a host.
var referrer = regexp.MustCompile(`^\.(?:r|ref|referr?er)\s*:\s*(-?)\s*(?:\*(\.))?`)

// tidyAccessList spells a list as Swift keeps it.
func tidyAccessList(list any) any {
	var items []string
	for item := range strings.SplitSeq(Object{"": list}.Text(""), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, referrer.ReplaceAllString(item, ".r:${1}${2}"))
		}
	}
	return strings.Join(items, ",")
}

// SetAccountMetadata adds to that of the project's account in Swift.
func (c *Client) SetAccountMetadata(ctx context.Context, metadata Object) error {
	_, err := c.send(ctx, request{
		doing: "updating the account's metadata", service: swift, method: http.MethodPost,
		headers: headersOf("x-account-meta-", metadata), parse: ignoreReply,
	})
	return err
}

// AccountURL returns that beneath which the project's containers lie.
func (c *Client) AccountURL(ctx context.Context) (string, error) {
	_, base, err := c.reach(ctx, swift)
	return strings.TrimSuffix(base, "/"), err
}
