// Package client is the REST API's types and its Go client. The routes and the
// field names are those of Cloudify's API v3.1.
//
// Its exported names are promised to users. Its structs may gain fields.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// BasePath is where the API's routes begin.
const BasePath = "/api/v3.1"

// Client talks to one manager. It is safe for concurrent use.
type Client struct {
	// URL is the manager's, with no path.
	URL   string
	Token string
	// Username and Password are used if there is no Token.
	Username, Password string
	// Tenant is empty for the default one.
	Tenant string
	// HTTP is nil for http.DefaultClient. No redirect is followed, as it would
	// take the token to any host.
	HTTP *http.Client
}

type request struct {
	method string
	// path is escaped.
	path        string
	query       url.Values
	contentType string
	body        io.Reader
	// length is that of a body which cannot tell it itself.
	length int64
}

func route(parts ...string) string {
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
		if part == "." || part == ".." { // which would lead to another route
			parts[i] = strings.Repeat("%2E", len(part))
		}
	}
	return "/" + strings.Join(parts, "/")
}

func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	body, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// open returns the body of a successful reply.
func (c *Client) open(ctx context.Context, r request) (io.ReadCloser, error) {
	target := strings.TrimSuffix(c.URL, "/") + BasePath + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.method, target, r.body)
	if err != nil {
		return nil, err
	}
	req.ContentLength = cmp.Or(r.length, req.ContentLength)
	if c.Token == "" && c.Username != "" {
		req.SetBasicAuth(c.Username, c.Password)
	} else {
		req.Header.Set("Authentication-Token", c.Token)
	}
	req.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	if c.Tenant != "" {
		req.Header.Set("Tenant", c.Tenant)
	}
	sender := *cmp.Or(c.HTTP, http.DefaultClient)
	sender.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	reply, err := sender.Do(req)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	if err != nil {
		return nil, err
	}
	failure := &Error{Status: reply.StatusCode}
	if json.Unmarshal(data, failure) != nil || failure.Message == "" {
		failure.Message = fmt.Sprintf("%s answered %s", c.URL, reply.Status)
	}
	return nil, failure
}

func receive[T any](ctx context.Context, c *Client, r request) (*T, error) {
	data, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	reply := new(T)
	if err := json.Unmarshal(data, reply); err != nil {
		return nil, fmt.Errorf("read the reply of %s: %w", c.URL, err)
	}
	return reply, nil
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (*T, error) {
	return receive[T](ctx, c, request{method: http.MethodGet, path: path, query: query})
}

func submit[T, B any](ctx context.Context, c *Client, method, path string, body B) (*T, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return receive[T](ctx, c, request{method: method, path: path, body: bytes.NewReader(data)})
}

func (c *Client) remove(ctx context.Context, path string, force bool) error {
	_, err := c.send(ctx, request{method: http.MethodDelete, path: path, query: url.Values{"force": {fmt.Sprint(force)}}})
	return err
}

// removeBy is for a deletion whose body says what goes.
func removeBy[B any](ctx context.Context, c *Client, path string, body B) error {
	data, err := json.Marshal(body)
	if err == nil {
		_, err = c.send(ctx, request{method: http.MethodDelete, path: path, body: bytes.NewReader(data)})
	}
	return err
}
