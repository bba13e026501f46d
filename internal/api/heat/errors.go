package heat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

// failure has the name of the exception that Heat would have raised.
type failure struct {
	status    int
	exception string
	message   string
}

func (f *failure) Error() string { return f.message }

var failures = map[fault.Kind]failure{
	fault.Internal:        {status: http.StatusInternalServerError, exception: "InternalError"},
	fault.Unavailable:     {status: http.StatusServiceUnavailable, exception: "HTTPServiceUnavailable"},
	fault.Unauthenticated: {status: http.StatusUnauthorized, exception: "HTTPUnauthorized"},
	fault.Forbidden:       {status: http.StatusForbidden, exception: "Forbidden"},
	fault.TooLarge:        {status: http.StatusBadRequest, exception: "RequestLimitExceeded"},
	fault.TooMany:         {status: http.StatusTooManyRequests, exception: "HTTPTooManyRequests"},
	fault.Invalid:         {status: http.StatusBadRequest, exception: "HTTPBadRequest"},
	fault.MissingInput:    {status: http.StatusBadRequest, exception: "UserParameterMissing"},
	fault.UnknownInput:    {status: http.StatusBadRequest, exception: "UnknownUserParameter"},
	fault.NotFound:        {status: http.StatusNotFound, exception: "EntityNotFound"},
	fault.Deleted:         {status: http.StatusNotFound, exception: "EntityNotFound"},
	fault.Conflict:        {status: http.StatusConflict, exception: "StackExists"},
	fault.Busy:            {status: http.StatusConflict, exception: "ActionInProgress"},
	fault.WrongState:      {status: http.StatusBadRequest, exception: "NotSupported"},
}

var mistakeExceptions = map[diag.Code]string{
	diag.UnsupportedType: "ResourceTypeUnavailable", diag.TooManyResources: "RequestLimitExceeded",
}

func failureOf(err error) *failure {
	if own, isOwn := errors.AsType[*failure](err); isOwn {
		return own
	} else if errors.Is(err, keystone.ErrRejected) {
		err = fault.New(fault.Unauthenticated, "The request you have made requires authentication.")
	}
	cause := fault.Of(err)
	f, known := failures[cause.Kind]
	if !known {
		f = failure{status: http.StatusBadRequest, exception: "StackValidationFailed"}
	}
	f.message = strings.ReplaceAll(cause.Message, dsl.SentLabel, "")
	if len(cause.Diagnostics) > 0 { // Heat stops at the first
		first := cause.Diagnostics[0]
		f.message = strings.TrimPrefix(first.Upstream+"\n"+f.message, "\n")
		f.exception = cmp.Or(mistakeExceptions[first.Code], f.exception)
	}
	return &f
}

func invalid(format string, args ...any) error { return fault.New(fault.Invalid, format, args...) }

func notSupported(format string, args ...any) error {
	return &failure{http.StatusBadRequest, "NotSupported", fmt.Sprintf(format, args...) + " is not supported."}
}

// notServed must not read as if a stack or a config were gone, as a 404 would.
func notServed(method, path string) error { return notSupported("%.10s %.200s", method, path) }

type errorBody struct {
	Code        int    `json:"code"`
	Title       string `json:"title"`
	Explanation string `json:"explanation"`
	Error       struct {
		Type      string  `json:"type"`
		Message   string  `json:"message"`
		Traceback *string `json:"traceback"`
	} `json:"error"`
}

func (s *server) refusal(err error) answer {
	f := failureOf(err)
	if f.status == http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		s.Logger.Error("request failed", "error", err)
	}
	body := errorBody{Code: f.status, Title: http.StatusText(f.status), Explanation: f.message}
	body.Error.Type, body.Error.Message = f.exception, f.message
	a, _ := ok(body) // it has nothing that JSON lacks
	a.status = f.status
	return a
}
