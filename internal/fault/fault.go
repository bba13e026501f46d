// Package fault gives errors the form and the status in which the API reports them.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// statuses holds the codes whose status is not 400.
var statuses = map[client.Code]int{
	client.Unauthorized:    http.StatusUnauthorized,
	client.Forbidden:       http.StatusForbidden,
	client.NotFound:        http.StatusNotFound,
	client.BlueprintInUse:  http.StatusMethodNotAllowed,
	client.Conflict:        http.StatusConflict,
	client.TooLarge:        http.StatusRequestEntityTooLarge,
	client.TooManyRequests: http.StatusTooManyRequests,
	client.Unavailable:     http.StatusServiceUnavailable,
	client.Internal:        http.StatusInternalServerError,
}

var refusals = map[workflow.Reason]client.Code{
	workflow.BadParameters:  client.IllegalParameters,
	workflow.NoSuchWorkflow: client.NoSuchWorkflow,
	workflow.Unavailable:    client.UnavailableWorkflow,
	workflow.Busy:           client.RunningExecution,
	workflow.WrongStatus:    client.IllegalAction,
	workflow.Outdated:       client.Conflict,
}

var inputProblems = map[diag.Code]client.Code{
	diag.MissingInput:     client.MissingInput,
	diag.UnknownInput:     client.UnknownInput,
	diag.BrokenConstraint: client.BrokenConstraint,
}

// New returns an error with the status of its code.
func New(code client.Code, format string, args ...any) *client.Error {
	return &client.Error{Status: cmp.Or(statuses[code], http.StatusBadRequest), Code: code, Message: fmt.Sprintf(format, args...)}
}

// Diagnosed reports the errors among problems, under code unless one of them
// has a code of its own. It returns nil if there are only warnings.
func Diagnosed(code client.Code, problems diag.List) error {
	var errs diag.List
	for _, problem := range problems {
		if problem.Severity == diag.Error {
			errs = append(errs, problem)
			code = cmp.Or(inputProblems[problem.Code], code)
		}
	}
	if len(errs) == 0 {
		return nil
	}
	failure := New(code, "%s", errs.Error())
	failure.Diagnostics = errs
	return failure
}

// Of classifies err. What is not known to be the caller's mistake is internal.
func Of(err error) *client.Error {
	if failure, ok := errors.AsType[*client.Error](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*workflow.Refusal](err); ok {
		return New(refusals[refusal.Reason], "%v", err)
	}
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return New(client.TooLarge, "the request is larger than %d MiB", limit.Limit>>20)
	}
	if errors.Is(err, store.ErrUnavailable) {
		return New(client.Unavailable, "%v: try again later", store.ErrUnavailable)
	}
	if errors.Is(err, store.ErrLongName) {
		return New(client.BadParameters, "%v", err)
	}
	if errors.Is(err, store.ErrNotFound) {
		return New(client.NotFound, "%v", err)
	}
	return New(client.Internal, "%v", err)
}
