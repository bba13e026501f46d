package cloudify

import (
	"context"
	"encoding/base64"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// Each function here adds a route with what it needs of its caller. A route
// that reaches the mux in another way is served to nobody.

// mount adds a plain handler, under a whole pattern such as "GET /metrics".
func (s *server) mount(need auth.Need, pattern string, handler http.HandlerFunc) {
	s.needs[pattern] = need
	s.mux.Handle(pattern, handler)
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// routeRaw adds a route of the API whose body or reply is not JSON.
func (s *server) routeRaw(need auth.Need, pattern string, status int, summary string, handler http.HandlerFunc) {
	op := s.operation(need, pattern, status)
	op.Summary, op.Responses = summary, map[string]*huma.Response{strconv.Itoa(status): {Description: http.StatusText(status)}}
	for _, name := range pathParameter.FindAllStringSubmatch(pattern, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{Name: name[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	}
	s.api.OpenAPI().AddOperation(&op)
	s.mux.Handle(op.Method+" "+client.BasePath+op.Path, handler)
}

// operation reads a pattern such as "GET /secrets/{id}". Bodies are not checked
// against their schema: Cloudify's client sends unused keys, and flags as text.
func (s *server) operation(need auth.Need, pattern string, status int) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	s.needs[method+" "+client.BasePath+path] = need
	op := huma.Operation{
		Method: method, Path: path, DefaultStatus: status, SkipValidateBody: true, MaxBodyBytes: maxBodySize, BodyReadTimeout: bodyPatience,
		OperationID: strings.ToLower(method) + strings.NewReplacer("/", "-", "{", "by-", "}", "", ".", "-").Replace(path),
		Tags:        []string{strings.Split(path, "/")[1]}, Extensions: map[string]any{"x-least-role": need.String()},
	}
	if need != auth.Anyone {
		op.Security = []map[string][]string{{"token": {}}, {"password": {}}, {"session": {}}}
	}
	if pattern == startUpdate {
		op.MaxBodyBytes, op.BodyReadTimeout = maxBodySize+int64(base64.StdEncoding.EncodedLen(archive.MaxSize)), uploadPatience
	}
	return op
}

// auditReads has the audit log take the requests to a GET route too.
func (s *server) auditReads(path string) { s.audited["GET "+client.BasePath+path] = true }

type reply[T any] struct{ Body T }

// route adds a route that answers with a body.
func route[In, Out any](s *server, need auth.Need, pattern string, status int, handle func(context.Context, caller, *In) (Out, error)) {
	addRoute(s, s.operation(need, pattern, status), handle)
}

func addRoute[In, Out any](s *server, op huma.Operation, handle func(context.Context, caller, *In) (Out, error)) {
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		c := callerOf(ctx)
		if err := checkInclude[Out](c.query); err != nil {
			return nil, s.classify(err)
		}
		out, err := handle(ctx, c, in)
		if err != nil {
			return nil, s.classify(err)
		}
		return &reply[Out]{out}, nil
	})
}

// routeEmpty adds a route that answers 204.
func routeEmpty[In any](s *server, need auth.Need, pattern string, handle func(context.Context, caller, *In) error) {
	huma.Register(s.api, s.operation(need, pattern, http.StatusNoContent), func(ctx context.Context, in *In) (*struct{}, error) {
		if err := handle(ctx, callerOf(ctx), in); err != nil {
			return nil, s.classify(err)
		}
		return nil, nil
	})
}

type byID struct {
	ID string `path:"id"`
}

type withBody[T any] struct {
	ID   string `path:"id"`
	Body T
}

type bodyOnly[T any] struct{ Body T }

// routeGet adds the route that reads what an id names.
func routeGet[Out any](s *server, need auth.Need, path string, read func(*manager.Access, context.Context, string) (Out, error)) {
	route(s, need, "GET "+path, http.StatusOK, func(ctx context.Context, c caller, in *byID) (Out, error) { return read(c.Access, ctx, in.ID) })
}

// routeChange adds a route that applies a body to what an id names.
func routeChange[In, Out any](s *server, need auth.Need, pattern string, status int, change func(*manager.Access, context.Context, string, In) (Out, error)) {
	route(s, need, pattern, status, func(ctx context.Context, c caller, in *withBody[In]) (Out, error) {
		return change(c.Access, ctx, in.ID, in.Body)
	})
}

type deletion struct {
	ID    string `path:"id"`
	Force bool   `query:"force"`
}

func routeDelete(s *server, need auth.Need, path string, remove func(*manager.Access, context.Context, string, bool) error) {
	routeEmpty(s, need, "DELETE "+path, func(ctx context.Context, c caller, in *deletion) error { return remove(c.Access, ctx, in.ID, in.Force) })
}
