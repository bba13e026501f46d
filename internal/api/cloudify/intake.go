package cloudify

import (
	"io"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/fault"
)

// intake is what a route reads of a request. The gate refuses whatever else a request has, so that
// nothing is dropped in silence. A typed route's intake comes from its input's type. A handler that
// reads more of the query says so with router.takes.
type intake struct {
	parameters []string
	idle       idle
	// filters tells that the handler answers for each name that does not begin with "_".
	filters bool
	// body is nil if the route reads none, and rawBody if its handler answers for it.
	body reflect.Type
}

var rawBody = reflect.TypeFor[[]byte]()

// idle names what Cloudify's client sends and no handler reads, each with the value that asks for
// what happens anyway.
type idle map[string]string

// whatever is for a name of which no value would make a difference here.
const whatever = "*"

func (i idle) allows(name, text string) bool {
	harmless, known := i[name]
	return known && (harmless == whatever || strings.EqualFold(harmless, text))
}

// refusal names the one value that is taken, or else the name that was probably meant.
func (i idle) refusal(kind, path, name string, known []string) error {
	if harmless, isIdle := i[name]; isIdle {
		return fault.New(fault.Invalid, "the %s %q is supported only as %s: leave it out", kind, path, harmless)
	}
	return fault.New(fault.Invalid, "the %s %.100q is not supported here: %s", kind, path,
		strings.TrimSpace("leave it out. "+diag.Suggest(name, slices.Values(known))))
}

// listingParameters are read by each listing, or refused by it.
var listingParameters = []string{
	"_size", "_offset", "_sort", "_search", "_search_name", "_range", "_get_all_results", "_all_tenants",
	"_filter_id", "_group_id", "_dependencies_of", "_environments_only", mentionsParameter,
}

// intakeOf returns that of a pattern such as "GET /secrets/{id}", whether or not it has its route yet.
func (s *router) intakeOf(pattern string) *intake {
	whole := strings.Replace(pattern, " ", " "+client.BasePath, 1)
	if s.intakes[whole] == nil {
		// Related records are always given by name, and the Go client has always sent force.
		s.intakes[whole] = &intake{parameters: []string{"_tenant"}, idle: idle{"_get_data": whatever, "force": "false"}}
	}
	return s.intakes[whole]
}

// takes names further parameters that a route's handler reads from the query.
func (s *router) takes(pattern string, parameters ...string) {
	in := s.intakeOf(pattern)
	in.parameters = append(in.parameters, parameters...)
}

// passesOver lets a route's query have parameters that are not read.
func (s *router) passesOver(pattern string, parameters idle) {
	maps.Copy(s.intakeOf(pattern).idle, parameters)
}

// passOver lets each body of a type have fields that the type lacks.
func passOver[Body any](s *router, fields idle) { s.bodies.idle[reflect.TypeFor[Body]()] = fields }

// noteInput fills in the intake of a route with these types of input and reply, which is nil for none.
func (s *router) noteInput(method, path string, input, output reflect.Type) {
	in := s.intakeOf(method + " " + path)
	for _, f := range reflect.VisibleFields(input) {
		if name := f.Tag.Get("query"); name != "" {
			in.parameters = append(in.parameters, name)
		} else if f.Name == "Body" {
			in.body = f.Type
		}
	}
	if output == nil {
		return
	}
	in.parameters = append(in.parameters, "_include")
	if fieldsOf(output)["metadata"] != nil && (method == http.MethodGet || strings.HasPrefix(path, "/searches/")) {
		in.parameters, in.filters = append(in.parameters, listingParameters...), true
	}
}

func (in *intake) reads(parameter string) bool {
	return slices.Contains(in.parameters, parameter) || in.filters && !strings.HasPrefix(parameter, "_")
}

// checkQuery leaves in query only what the route reads.
func (in *intake) checkQuery(query url.Values) error {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if in.reads(name) {
			continue
		}
		for _, text := range query[name] {
			if text != "" && !in.idle.allows(name, text) {
				return in.idle.refusal("parameter", name, name, in.parameters)
			}
		}
		query.Del(name)
	}
	return nil
}

// checkIntake refuses what a route would not read, but for the fields of a body that it does read.
func (s *router) checkIntake(w http.ResponseWriter, r *http.Request, pattern string, query url.Values) error {
	in := s.intakes[pattern]
	if in == nil { // it is no route of the API
		return nil
	}
	if _, err := url.ParseQuery(r.URL.RawQuery); err != nil {
		return fault.New(fault.Invalid, "the query is not well formed: escape each %% and ; in it")
	}
	if err := in.checkQuery(query); err != nil || in.body != nil || r.ContentLength == 0 {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSignInSize))
	if err != nil {
		return fault.New(fault.Invalid, "this route takes no body")
	} else if len(body) == 0 {
		return nil
	}
	return s.bodies.decode(body, &struct{}{})
}
