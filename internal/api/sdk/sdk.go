// Package sdk is the adapter that a running Python plugin calls, through upstream's SDK.
//
// It answers for the operation's own deployment, from the executor's memory and with no secret withheld. All
// else goes on to Cloudify's API with the rights of auth.SignIn.ByExecution, unless it comes from an agent.
package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/api/cloudify"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/python"
	"github.com/cfy-go/cfy-go/workflow"
)

// API serves the requests of workflow.Callers.
type API struct {
	mux    *http.ServeMux
	signIn *auth.SignIn
	rest   http.Handler
}

// handler answers a caller. One that fails must have written nothing.
type handler func(w http.ResponseWriter, r *http.Request, c workflow.Caller) error

// errForeign is a handler's way to say that a request is not about the caller's own deployment.
var errForeign = errors.New("it is about another deployment")

// New returns the adapter in front of rest, which is Cloudify's API.
func New(rest http.Handler, signIn *auth.SignIn) *API {
	a := &API{mux: http.NewServeMux(), signIn: signIn, rest: rest}
	const v = client.BasePath
	for pattern, handle := range map[string]handler{
		"GET " + python.CodeRoute:                        describeCode,
		"GET " + python.WagonRoute:                       sendWagon,
		"GET " + python.WorkRoute:                        describeWork,
		"DELETE " + python.WorkRoute:                     endWork,
		"GET /cfy-go/init-script":                        sendInitScript,
		"GET /resources/blueprints/{tenant}/{id}/{p...}": sendResource,
		"GET /api/version":                               describeVersion,
		"GET " + v + "/version":                          describeVersion,
		"GET " + v + "/blueprints/{id}":                  describeBlueprint,
		"GET " + v + "/blueprints/{id}/archive":          sendArchive,
		"GET " + v + "/executions":                       a.listExecutions,
		"POST " + v + "/executions":                      startExecution,
		"GET " + v + "/executions/" + forcedID:           refuseToAwait,
		"GET " + v + "/executions/{id}":                  a.getExecution,
		"GET " + v + "/events":                           a.listEvents,
		"GET " + v + "/nodes":                            listNodes,
		"GET " + v + "/node-instances":                   listInstances,
		"GET " + v + "/node-instances/{id}":              getInstance,
		"PATCH " + v + "/node-instances/{id}":            changeInstance,
		"POST " + v + "/events":                          addEvents,
		"POST " + python.StepsRoute:                      forWorkflows(takeSteps),
		"GET " + modificationsPath:                       forWorkflows(listModifications),
		"POST " + modificationsPath:                      forWorkflows(startModification),
		"POST " + modificationsPath + "/{id}/finish":     endModification(workflow.ModificationFinished),
		"POST " + modificationsPath + "/{id}/rollback":   endModification(workflow.ModificationRolledBack),
		"POST " + evaluationPath:                         evaluate,
		v + "/secrets/share/export":                      refuseExport,
		v + "/secrets/{id}":                              a.passSecret,
		"/":                                              a.pass,
	} {
		a.route(pattern, handle)
	}
	return a
}

func (a *API) route(pattern string, handle handler) {
	a.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := workflow.CallerOf(r.Context())
		err := handle(w, r, c)
		if errors.Is(err, errForeign) {
			err = a.pass(w, r, c)
		}
		if _, fatal := errors.AsType[*plugins.FatalError](err); fatal || errors.Is(err, workflow.ErrOutOfReach) {
			err = fault.New(fault.Invalid, "%v", err) // the SDK would try a 403 or a 500 again for a minute
		}
		if err != nil {
			cloudify.Refuse(w, err)
		}
	})
}

// Serve is workflow.Config's API.
func (a *API) Serve(r *http.Request) plugins.Response {
	cloudify.Modernize(r.URL) // or an older client would pass by the routes that conceal secrets
	return replay(r, func() plugins.Response { return record(func(w http.ResponseWriter) { a.mux.ServeHTTP(w, r) }) })
}

// recorder keeps an answer in memory, up to a limit.
type recorder struct {
	plugins.Response
	overflowed bool
}

func record(answer func(http.ResponseWriter)) plugins.Response {
	w := &recorder{Response: plugins.Response{Status: http.StatusOK, Header: http.Header{}}}
	answer(w)
	if w.overflowed {
		return record(func(w http.ResponseWriter) {
			cloudify.Refuse(w, fault.New(fault.TooLarge, "a plugin is sent at most %d MiB at once", python.MaxBody>>20))
		})
	}
	return w.Response
}

func (w *recorder) Header() http.Header    { return w.Response.Header }
func (w *recorder) WriteHeader(status int) { w.Status = status }

func (w *recorder) Write(data []byte) (int, error) {
	if w.overflowed = w.overflowed || len(w.Body)+len(data) > python.MaxBody; w.overflowed {
		return 0, bytes.ErrTooLarge
	}
	w.Body = append(w.Body, data...)
	return len(data), nil
}

func reply[T any](w http.ResponseWriter, status int, body T) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(data) // the recorder knows if it has failed
	return nil
}

// read words a decoder's error itself, as that would name Go's types.
func read[T any](body io.Reader) (parsed T, err error) {
	err = json.NewDecoder(body).Decode(&parsed)
	if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		kind, _, _ := strings.Cut(mistyped.Value, " ")
		return parsed, fault.New(fault.Invalid, "the request's body: %q cannot be a JSON %s", mistyped.Field, kind)
	} else if err != nil {
		return parsed, fault.New(fault.Invalid, "the request's body: %v", err)
	}
	return parsed, nil
}

func describeVersion(w http.ResponseWriter, _ *http.Request, _ workflow.Caller) error {
	return reply(w, http.StatusOK,
		map[string]string{"version": cloudify.Release, "edition": "community", "distribution": runtime.GOOS})
}
