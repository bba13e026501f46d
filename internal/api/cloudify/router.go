package cloudify

import (
	"context"
	"encoding/base64"
	"log/slog"
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/store"
)

// router holds each route with what it needs of its caller. A route that
// reaches the mux in another way is served to nobody.
type router struct {
	reporter
	mux      *http.ServeMux
	api      huma.API
	bodies   bodyDecoder
	standIns []standIn
	// needs, audited and intakes are by the mux's patterns, and are not changed once it serves.
	intakes map[string]*intake
	needs   map[string]auth.Need
	audited map[string]bool
}

func newRouter(version string, logger *slog.Logger) *router {
	mux := http.NewServeMux()
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[client.Time](), reflect.TypeFor[*time.Time]())
	bodies := bodyDecoder{map[reflect.Type]idle{}}
	strict := huma.Format{Marshal: huma.DefaultJSONFormat.Marshal, Unmarshal: bodies.decode}
	api := humago.NewWithPrefix(mux, client.BasePath, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "cfy-go", Version: version},
			Servers: []*huma.Server{{URL: client.BasePath}},
			Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
				"token":    {Type: "apiKey", In: "header", Name: "Authentication-Token"},
				"password": {Type: "http", Scheme: "basic"},
				"session":  {Type: "apiKey", In: "cookie", Name: sessionCookie},
			}},
		},
		Formats: map[string]huma.Format{"application/json": strict, "json": strict}, DefaultFormat: "application/json",
		Transformers: []huma.Transformer{project, flattenEvents},
	})
	return &router{
		reporter: reporter{logger}, mux: mux, api: api, bodies: bodies,
		intakes: map[string]*intake{}, needs: map[string]auth.Need{}, audited: map[string]bool{},
	}
}

// schemaName keeps apart the types of one name in two packages. Clients are generated from
// these names, so a type keeps the prefix of the package that it was first published in.
func schemaName(t reflect.Type, hint string) string {
	prefix, name := t.PkgPath()[strings.LastIndexByte(t.PkgPath(), '/')+1:], huma.DefaultSchemaNamer(t, hint)
	switch {
	case prefix == "cloudify":
		prefix = "rest"
	case prefix == "plan" && strings.HasSuffix(name, "Document"):
		prefix = "dsl"
	}
	return prefix + name
}

var leastRoles = map[auth.Need]string{
	auth.Anyone:     "anyone",
	auth.SignedIn:   "any user",
	auth.View:       string(store.Viewer),
	auth.Operate:    string(store.Operator),
	auth.Author:     string(store.Author),
	auth.Administer: client.SystemAdmin,
}

// mount adds a plain handler, under a whole pattern such as "GET /metrics".
func (s *router) mount(need auth.Need, pattern string, handler http.HandlerFunc) {
	s.needs[pattern] = need
	s.mux.Handle(pattern, handler)
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// routeRaw adds a route of the API whose body or reply is not JSON.
func (s *router) routeRaw(need auth.Need, pattern string, status int, summary string, handler http.HandlerFunc) {
	op := s.operation(need, pattern, status)
	op.Summary = summary
	if in := s.intakeOf(pattern); op.Method != http.MethodGet && op.Method != http.MethodDelete {
		in.body = rawBody
	}
	op.Responses = map[string]*huma.Response{strconv.Itoa(status): {Description: http.StatusText(status)}}
	for _, name := range pathParameter.FindAllStringSubmatch(pattern, -1) {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: name[1], In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString},
		})
	}
	s.api.OpenAPI().AddOperation(&op)
	s.mux.Handle(op.Method+" "+client.BasePath+op.Path, handler)
}

// operation reads a pattern such as "GET /secrets/{id}". Bodies are not checked
// against their schema, as Cloudify's client sends flags as text, but by the bodyDecoder.
func (s *router) operation(need auth.Need, pattern string, status int) huma.Operation {
	method, path, _ := strings.Cut(pattern, " ")
	s.needs[method+" "+client.BasePath+path] = need
	slug := strings.NewReplacer("/", "-", "{", "by-", "}", "", ".", "-").Replace(path)
	op := huma.Operation{
		Method:           method,
		Path:             path,
		DefaultStatus:    status,
		SkipValidateBody: true,
		MaxBodyBytes:     maxBodySize,
		BodyReadTimeout:  bodyPatience,
		OperationID:      strings.ToLower(method) + slug,
		Tags:             []string{strings.Split(path, "/")[1]},
		Extensions:       map[string]any{"x-least-role": leastRoles[need]},
	}
	if need != auth.Anyone {
		op.Security = []map[string][]string{{"token": {}}, {"password": {}}, {"session": {}}}
	}
	if pattern == startUpdate {
		op.MaxBodyBytes += int64(base64.StdEncoding.EncodedLen(archive.MaxSize))
		op.BodyReadTimeout = uploadPatience
	}
	return op
}

// auditReads has the audit log take the requests to a GET route too.
func (s *router) auditReads(path string) { s.audited["GET "+client.BasePath+path] = true }

type reply[T any] struct{ Body T }

// route adds a route that answers with a body.
func route[In, Out any](
	s *router, need auth.Need, pattern string, status int, handle func(context.Context, caller, *In) (Out, error),
) {
	addRoute(s, s.operation(need, pattern, status), handle)
}

func addRoute[In, Out any](s *router, op huma.Operation, handle func(context.Context, caller, *In) (Out, error)) {
	s.noteInput(op.Method, op.Path, reflect.TypeFor[In](), reflect.TypeFor[Out]())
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
func routeEmpty[In any](s *router, need auth.Need, pattern string, handle func(context.Context, caller, *In) error) {
	op := s.operation(need, pattern, http.StatusNoContent)
	s.noteInput(op.Method, op.Path, reflect.TypeFor[In](), nil)
	huma.Register(s.api, op,
		func(ctx context.Context, in *In) (*struct{}, error) {
			if err := handle(ctx, callerOf(ctx), in); err != nil {
				return nil, s.classify(err)
			}
			return nil, nil
		})
}

func routeConstant[T any](s *router, need auth.Need, path string, answer T) {
	route(s, need, "GET "+path, http.StatusOK, func(context.Context, caller, *struct{}) (T, error) { return answer, nil })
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
func routeGet[Record, Out any](
	s *router, need auth.Need, path string,
	read func(context.Context, auth.Principal, string) (Record, error), describe func(Record) Out,
) {
	route(s, need, "GET "+path, http.StatusOK, func(ctx context.Context, c caller, in *byID) (Out, error) {
		record, err := read(ctx, c.principal, in.ID)
		return describe(record), err
	})
}

// routeChange adds a route that translates a body, and applies it to what an id names.
func routeChange[In, Request, Record, Out any](
	s *router, need auth.Need, pattern string, status int, translate func(In) (Request, error),
	change func(context.Context, auth.Principal, string, Request) (Record, error), describe func(Record) Out,
) {
	route(s, need, pattern, status, func(ctx context.Context, c caller, in *withBody[In]) (none Out, _ error) {
		request, err := translate(in.Body)
		if err != nil {
			return none, err
		}
		record, err := change(ctx, c.principal, in.ID, request)
		return describe(record), err
	})
}

type deletion struct {
	ID    string `path:"id"`
	Force bool   `query:"force"`
}

func routeDelete(
	s *router, need auth.Need, path string, remove func(context.Context, auth.Principal, string, bool) error,
) {
	routeEmpty(s, need, "DELETE "+path, func(ctx context.Context, c caller, in *deletion) error {
		return remove(ctx, c.principal, in.ID, in.Force)
	})
}
