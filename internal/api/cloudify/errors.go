package cloudify

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
)

var codes = map[fault.Kind]client.Code{
	fault.Internal:            client.Internal,
	fault.Unavailable:         client.Unavailable,
	fault.Unauthenticated:     client.Unauthorized,
	fault.Forbidden:           client.Forbidden,
	fault.TooLarge:            client.TooLarge,
	fault.TooMany:             client.TooManyRequests,
	fault.Invalid:             client.BadParameters,
	fault.InvalidBlueprint:    client.InvalidBlueprint,
	fault.InvalidPlugin:       client.InvalidPlugin,
	fault.InvalidParameters:   client.IllegalParameters,
	fault.MissingInput:        client.MissingInput,
	fault.UnknownInput:        client.UnknownInput,
	fault.BrokenConstraint:    client.BrokenConstraint,
	fault.Undeployable:        client.DeploymentCreation,
	fault.NotFound:            client.NotFound,
	fault.Deleted:             client.NotFound,
	fault.MissingSecret:       client.UnknownSecret,
	fault.NoSuchWorkflow:      client.NoSuchWorkflow,
	fault.Conflict:            client.Conflict,
	fault.Busy:                client.RunningExecution,
	fault.WrongState:          client.IllegalAction,
	fault.UnavailableWorkflow: client.UnavailableWorkflow,
	fault.Needed:              client.DependentExists,
	fault.BlueprintShared:     client.BlueprintInUse,
	fault.PluginUsed:          client.PluginInUse,
}

// statuses holds the codes whose status is not 400.
var statuses = map[client.Code]int{
	client.Unauthorized:    http.StatusUnauthorized,
	client.Forbidden:       http.StatusForbidden,
	client.NotFound:        http.StatusNotFound,
	client.BlueprintInUse:  http.StatusMethodNotAllowed,
	client.PluginInUse:     http.StatusMethodNotAllowed,
	client.Conflict:        http.StatusConflict,
	client.TooLarge:        http.StatusRequestEntityTooLarge,
	client.TooManyRequests: http.StatusTooManyRequests,
	client.Unavailable:     http.StatusServiceUnavailable,
	client.Internal:        http.StatusInternalServerError,
}

// failure is a client.Error in the form that huma writes out.
type failure client.Error

func (f *failure) Error() string  { return f.Message }
func (f *failure) GetStatus() int { return f.Status }

func newFailure(code client.Code, message string) *failure {
	return &failure{Status: cmp.Or(statuses[code], http.StatusBadRequest), Code: code, Message: message}
}

func failureOf(err error) *failure {
	if own, ok := errors.AsType[*failure](err); ok {
		return own
	}
	cause := fault.Of(err)
	f := newFailure(codes[cause.Kind], cause.Message)
	f.Deleted, f.Diagnostics = cause.Kind == fault.Deleted, cause.Diagnostics
	return f
}

func init() {
	// This is huma's one way to give its own refusals another form.
	huma.NewError = func(status int, message string, causes ...error) huma.StatusError {
		// A detail's value may be a whole body, with a secret in it.
		if detail, ok := errors.AsType[*huma.ErrorDetail](errors.Join(causes...)); ok {
			message = detail.Location + ": " + detail.Message
		}
		switch {
		case status == http.StatusRequestEntityTooLarge:
			return newFailure(client.TooLarge, message)
		case status >= http.StatusInternalServerError:
			return newFailure(client.Internal, message)
		}
		return newFailure(client.BadParameters, message)
	}
}

// reporter answers errors, and logs those that are the manager's own.
type reporter struct{ logger *slog.Logger }

func (r reporter) classify(err error) *failure {
	f := failureOf(err)
	if f.Code == client.Internal && !errors.Is(err, context.Canceled) {
		r.logger.Error("request failed", "error", err)
	}
	return f
}

func (r reporter) refuse(w http.ResponseWriter, err error) {
	f := r.classify(err)
	if f.Code == client.TooManyRequests {
		w.Header().Set("Retry-After", "60")
	}
	writeJSON(w, f.Status, f)
}

// refusing answers a handler's error. One that fails must have written nothing.
func (r reporter) refusing(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if err := handle(w, request); err != nil {
			r.refuse(w, err)
		}
	}
}
