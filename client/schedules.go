package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Schedule starts a workflow at set times.
type Schedule struct {
	ID         string            `json:"id"`
	Deployment string            `json:"deployment_id"`
	Workflow   string            `json:"workflow_id"`
	Parameters value.Map         `json:"parameters"`
	Arguments  ScheduleArguments `json:"execution_arguments"`
	Since      Time              `json:"since"`
	Until      Time              `json:"until"`
	Rule       ScheduleRule      `json:"rule"`
	// Recurrence is "single" for a schedule with one run, and else "recurring".
	Recurrence string `json:"recurrence"`
	Slip       int    `json:"slip"`
	StopOnFail bool   `json:"stop_on_fail"`
	Enabled    bool   `json:"enabled"`
	// Next is zero once no run is left.
	Next Time `json:"next_occurrence"`
	// Upcoming holds the next 100 runs in UTC, and is left empty in listings.
	Upcoming              []string `json:"all_next_occurrences"`
	LatestExecution       string   `json:"latest_execution"`
	LatestExecutionStatus string   `json:"latest_execution_status"`
	// Skipped tells of the last run that was not made, and why.
	Skipped string `json:"last_skipped"`
	Origin
}

// ScheduleRule is an RRule, or a Recurrence with a Count and Weekdays.
type ScheduleRule struct {
	// RRule is iCalendar's, such as "RRULE:FREQ=DAILY;INTERVAL=3".
	RRule string `json:"rrule,omitempty"`
	// Recurrence, such as "2 weeks", may be left out if Count is 1.
	Recurrence string   `json:"recurrence,omitempty"`
	Count      int      `json:"count,omitempty"`
	Weekdays   []string `json:"weekdays,omitempty"`
	// Zone is whose clocks and calendar the rule follows, or "" for UTC.
	Zone string `json:"timezone,omitempty"`
}

// ScheduleArguments are as in NewExecution.
type ScheduleArguments struct {
	AllowCustomParameters Flag     `json:"allow_custom_parameters"`
	Force                 Flag     `json:"force"`
	DryRun                Flag     `json:"dry_run"`
	WaitAfterFail         *float64 `json:"wait_after_fail"`
	Deadline              *float64 `json:"deadline,omitempty"`
}

// ScheduleChange leaves as it is whatever is zero in it.
type ScheduleChange struct {
	Workflow string `json:"workflow_id,omitempty"`
	// Since and Until are a date and time, a time of today, or a delay such as "+2h".
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
	ScheduleRule
	// Slip is how many minutes late a run may be, beyond the first.
	Slip       *int  `json:"slip,omitempty"`
	StopOnFail *Flag `json:"stop_on_fail,omitempty"`
	Enabled    *Flag `json:"enabled,omitempty"`
}

// NewSchedule needs a Workflow, Since and a rule.
type NewSchedule struct {
	ScheduleChange
	Parameters value.Map         `json:"parameters,omitempty"`
	Arguments  ScheduleArguments `json:"execution_arguments"`
}

func schedulePath(deployment, id string) string {
	return route("execution-schedules", id) + "?deployment_id=" + url.QueryEscape(deployment)
}

// CreateSchedule adds a schedule to a deployment.
func (c *Client) CreateSchedule(ctx context.Context, deployment, id string, s NewSchedule) (*Schedule, error) {
	return submit[Schedule](ctx, c, http.MethodPut, schedulePath(deployment, id), s)
}

// UpdateSchedule changes a schedule.
func (c *Client) UpdateSchedule(ctx context.Context, deployment, id string, change ScheduleChange) (*Schedule, error) {
	return submit[Schedule](ctx, c, http.MethodPatch, schedulePath(deployment, id), change)
}

// Schedule returns one schedule.
func (c *Client) Schedule(ctx context.Context, deployment, id string) (*Schedule, error) {
	return get[Schedule](ctx, c, schedulePath(deployment, id), nil)
}

// Schedules lists schedules.
func (c *Client) Schedules(ctx context.Context, query url.Values) (*List[Schedule], error) {
	return get[List[Schedule]](ctx, c, "/execution-schedules", query)
}

// DeleteSchedule removes a schedule. What it has started goes on.
func (c *Client) DeleteSchedule(ctx context.Context, deployment, id string) error {
	_, err := c.send(ctx, request{method: http.MethodDelete, path: schedulePath(deployment, id)})
	return err
}
