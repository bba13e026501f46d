// Package wire is what a manager and its agents say to each other.
//
// The manager asks and the agent replies, and any request may be sent again.
// Logs, an operation's questions and its outcome all travel as replies, so an
// agent reaches nothing but the calls that a manager is running on it. Only
// beats are sent unasked.
package wire

import (
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/diamond"
	"github.com/cfy-go/cfy-go/workflow/model"
)

const (
	// Hold is the longest that an agent keeps a request while it has no news.
	Hold = 4 * time.Second
	// BeatInterval is the time between the beats of an idle agent.
	BeatInterval = 15 * time.Second
	// PageSize is how much of a file one answer holds.
	PageSize = 256 << 10
)

// Request is about one task, or else is a command.
type Request struct {
	Task string `json:"task,omitempty"`
	// Call is sent until the agent has replied once.
	Call *plugins.Call `json:"call,omitempty"`
	// Timeout lets the agent end the task even with no manager in reach.
	Timeout time.Duration `json:"timeout,omitempty"`
	// Noted counts the task's notes that have arrived.
	Noted  int     `json:"noted,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
	Cancel bool    `json:"cancel,omitempty"`

	Command Command `json:"command,omitempty"`
	// Boot names the process that a command is for, so a repeat does nothing.
	Boot string `json:"boot,omitempty"`
}

// Command is something for the agent itself to do.
type Command string

// The commands.
const (
	Ping    Command = "ping"
	Restart Command = "restart"
	Upgrade Command = "upgrade"
	Retire  Command = "retire"
)

// Reply tells how a task stands. With nothing set, it still runs.
type Reply struct {
	// Notes begin with the task's note number First.
	First    int       `json:"first,omitempty"`
	Notes    []Note    `json:"notes,omitempty"`
	Question *Question `json:"question,omitempty"`
	Outcome  *Outcome  `json:"outcome,omitempty"`
	// Identity is the reply to a command.
	Identity *Identity `json:"identity,omitempty"`
}

// Note is a line for the log, or with Secret a text to conceal.
type Note struct {
	Level  slog.Level `json:"level,omitempty"`
	Text   string     `json:"text"`
	Secret bool       `json:"secret,omitempty"`
}

// Topic is what a question asks for.
type Topic string

// The topics.
const (
	Checkpoint    Topic = "checkpoint"
	Refresh       Topic = "refresh"
	Relationships Topic = "relationships"
	Stat          Topic = "stat"
	Read          Topic = "read"
	API           Topic = "api"
)

// Question is an operation's use of its engine. It is repeated until answered.
type Question struct {
	Number   int              `json:"number"`
	Topic    Topic            `json:"topic"`
	Changes  Changes          `json:"changes,omitempty"`
	Instance plan.InstanceID  `json:"instance,omitempty"`
	Path     string           `json:"path,omitempty"`
	Offset   int64            `json:"offset,omitempty"`
	Request  *plugins.Request `json:"request,omitempty"`
}

// Answer holds what its question's topic calls for.
type Answer struct {
	Number        int                           `json:"number"`
	Failure       *Failure                      `json:"failure,omitempty"`
	Runtime       map[plan.InstanceID]value.Map `json:"runtime,omitempty"`
	Relationships []plugins.Relationship        `json:"relationships,omitempty"`
	// Files are a path's own entry, and then those of a folder.
	Files    []File           `json:"files,omitempty"`
	Data     []byte           `json:"data,omitempty"`
	Response plugins.Response `json:"response,omitzero"`
}

// File is an entry of the blueprint's files.
type File struct {
	Base  string      `json:"name"`
	Bytes int64       `json:"size"`
	Bits  fs.FileMode `json:"mode"`
}

// Changes are the runtime properties set and removed since the last checkpoint.
type Changes map[plan.InstanceID]model.Change

// Outcome is how a task or a command ended.
type Outcome struct {
	Result  value.Box `json:"result"`
	Failure *Failure  `json:"failure,omitempty"`
	Changes Changes   `json:"changes,omitempty"`
}

// Failure is an error that keeps its meaning for the executor.
type Failure struct {
	Message  string                 `json:"message"`
	Fatal    bool                   `json:"fatal,omitempty"`
	Missing  bool                   `json:"missing,omitempty"`
	Retry    bool                   `json:"retry,omitempty"`
	After    time.Duration          `json:"after,omitempty"`
	Conflict *plugins.ConflictError `json:"conflict,omitempty"`
}

// FailureOf returns nil for nil.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	f := &Failure{Message: err.Error(), Missing: errors.Is(err, fs.ErrNotExist)}
	_, f.Fatal = errors.AsType[*plugins.FatalError](err)
	f.Conflict, _ = errors.AsType[*plugins.ConflictError](err)
	if retry, ok := errors.AsType[*plugins.RetryError](err); ok {
		f.Retry, f.After = true, retry.After
	}
	return f
}

// Err reverses FailureOf.
func (f *Failure) Err() error {
	switch {
	case f == nil:
		return nil
	case f.Conflict != nil:
		return f.Conflict
	case f.Fatal:
		return plugins.Fatal(errors.New(f.Message))
	case f.Retry:
		return plugins.RetryAfter(f.After, f.Message)
	case f.Missing:
		return missing(f.Message)
	}
	return errors.New(f.Message)
}

type missing string

func (m missing) Error() string { return string(m) }
func (missing) Unwrap() error   { return fs.ErrNotExist }

// Identity describes an agent's process.
type Identity struct {
	Version string `json:"version"`
	// Boot changes at each start.
	Boot string `json:"boot"`
}

// Beat tells every manager that an agent is there.
type Beat struct {
	Identity
	// Connected tells that requests sent before now may have been lost.
	Connected bool             `json:"connected,omitempty"`
	Samples   []diamond.Sample `json:"samples,omitempty"`
}

// Instances returns a call's own instances, each once. After JSON, Self is a
// copy of Source or Target.
func Instances(call *plugins.Call) []*plugins.Instance {
	if call.Source == nil {
		return []*plugins.Instance{call.Self}
	}
	return []*plugins.Instance{call.Source, call.Target}
}
