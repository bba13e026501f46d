// Package fault says why a request was refused or has failed, in words that belong to no protocol.
// Each adapter maps a Kind to its own status and code.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow"
)

// Kind is what a caller may act on, beside the message.
type Kind int

// Internal and Unavailable are the manager's own trouble. All other kinds are refusals.
const (
	Internal Kind = iota
	Unavailable

	// The caller is unknown, lacks a right, or asks too much.
	Unauthenticated
	Forbidden
	TooLarge
	TooMany

	// The request is wrong in itself.
	Invalid
	InvalidBlueprint
	InvalidPlugin
	InvalidParameters
	MissingInput
	UnknownInput
	BrokenConstraint
	// Undeployable is any other reason why a blueprint and its inputs make no deployment.
	Undeployable

	// What the request names is not there. Deleted tells that it once was.
	NotFound
	Deleted
	MissingSecret
	NoSuchWorkflow

	// The request does not fit what is there.
	Conflict
	Busy
	WrongState
	UnavailableWorkflow
	// Needed keeps what others depend on, and BlueprintShared a blueprint that is not one deployment's alone.
	Needed
	BlueprintShared
	PluginUsed

	// Kinds counts them, so that an adapter can test that it knows each.
	Kinds
)

// Error has a message that the caller may be shown.
type Error struct {
	Kind    Kind
	Message string
	// Diagnostics holds the problems of a blueprint or its inputs one by one.
	Diagnostics diag.List
}

func (e *Error) Error() string { return e.Message }

// New returns an error of a kind.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Is tells whether err is, or wraps, an Error of this kind.
func (k Kind) Is(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Kind == k
}

// IsRefusal tells a request that was turned down from one that succeeded or met trouble.
func IsRefusal(err error) bool {
	if err == nil {
		return false
	}
	kind := Of(err).Kind
	return kind != Internal && kind != Unavailable
}

var inputProblems = map[diag.Code]Kind{
	diag.MissingInput:     MissingInput,
	diag.UnknownInput:     UnknownInput,
	diag.BrokenConstraint: BrokenConstraint,
}

// Diagnosed reports the errors among problems, under kind unless one of them
// has a kind of its own. It returns nil if there are only warnings.
func Diagnosed(kind Kind, problems diag.List) error {
	var errs diag.List
	for _, problem := range problems {
		if problem.Severity == diag.Error {
			errs = append(errs, problem)
			kind = cmp.Or(inputProblems[problem.Code], kind)
		}
	}
	if len(errs) == 0 {
		return nil
	}
	return &Error{Kind: kind, Message: errs.Error(), Diagnostics: errs}
}

var refusals = map[workflow.Reason]Kind{
	workflow.BadParameters:  InvalidParameters,
	workflow.NoSuchWorkflow: NoSuchWorkflow,
	workflow.Unavailable:    UnavailableWorkflow,
	workflow.Busy:           Busy,
	workflow.WrongStatus:    WrongState,
	workflow.Unchangeable:   InvalidParameters,
	workflow.Outdated:       Conflict,
}

// Of classifies err. What is not known to be the caller's mistake is internal.
func Of(err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}
	if refusal, ok := errors.AsType[*workflow.Refusal](err); ok {
		return New(refusals[refusal.Reason], "%v", err)
	}
	if limit, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return New(TooLarge, "the request is larger than %d MiB", limit.Limit>>20)
	}
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return New(Unavailable, "%v: try again later", store.ErrUnavailable)
	case errors.Is(err, store.ErrLongName):
		return New(Invalid, "%v", err)
	case errors.Is(err, store.ErrNotFound):
		return New(NotFound, "%v", err)
	}
	return New(Internal, "%v", err)
}
