package client

import (
	"errors"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// Code is the kind of an Error.
type Code string

// The codes that a manager answers with.
const (
	BadParameters       Code = "bad_parameters_error"
	NoSuchIncludeField  Code = "no_such_include_field_error"
	InvalidBlueprint    Code = "invalid_blueprint_error"
	InvalidPlugin       Code = "invalid_plugin_error"
	IllegalAction       Code = "illegal_action_error"
	DependentExists     Code = "dependent_exists_error"
	MissingInput        Code = "missing_required_deployment_input_error"
	UnknownInput        Code = "unknown_deployment_input_error"
	UnknownSecret       Code = "unknown_deployment_secret_error"
	BrokenConstraint    Code = "constraint_error"
	DeploymentCreation  Code = "deployment_creation_error"
	NoSuchWorkflow      Code = "nonexistent_workflow_error"
	UnavailableWorkflow Code = "unavailable_workflow_error"
	IllegalParameters   Code = "illegal_execution_parameters_error"
	RunningExecution    Code = "existing_running_execution_error"
	FunctionsEvaluation Code = "functions_evaluation_error"
	Unauthorized        Code = "unauthorized_error"
	Forbidden           Code = "forbidden_error"
	NotFound            Code = "not_found_error"
	BlueprintInUse      Code = "blueprint_in_use"
	PluginInUse         Code = "plugin_in_use"
	Conflict            Code = "conflict_error"
	TooLarge            Code = "request_too_large_error"
	TooManyRequests     Code = "too_many_requests_error"
	Unavailable         Code = "service_unavailable_error"
	Internal            Code = "internal_server_error"
)

// Error is a manager's refusal or failure.
type Error struct {
	// Status is the HTTP status.
	Status  int    `json:"-"`
	Message string `json:"message"`
	Code    Code   `json:"error_code"`
	// Traceback is always null. Cloudify's client reads the key.
	Traceback *string `json:"server_traceback"`
	// Deleted tells that the deployment which is not found was there once.
	Deleted bool `json:"deleted,omitempty"`
	// Diagnostics holds the problems of a blueprint or its inputs one by one.
	Diagnostics diag.List `json:"diagnostics,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Is tells whether err is, or wraps, an Error with this code.
func (c Code) Is(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == c
}
