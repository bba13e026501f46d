// Package runner runs users' scripts, here or on another machine, and answers
// what they ask through the ctx command and the cloudify Python package.
//
// A run has a private folder. A client leaves a request there as q.ID, makes
// the named pipe a.ID, writes ID to the named pipe "calls", and reads its
// answer from a.ID. That takes nothing but a POSIX shell, and the folder's
// permissions are the authentication.
package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// MaxRequest is the size of the largest request that a script may make.
const MaxRequest = 32 << 20

// Stage puts content in a new file in the run's folder, and returns its path.
type Stage func(ctx context.Context, content io.Reader) (string, error)

// Session is the operation's side of one run of a script.
type Session struct {
	// Output takes what the script prints.
	Output *Output
	// Methods are further requests that Python code may make.
	Methods map[string]Method

	call *plugins.Call
	// inputs are those that Python code may see.
	inputs value.Map

	mu        sync.Mutex // guards the call's maps and the fields below
	stage     Stage
	saved     map[plan.InstanceID]value.Map // the runtime properties as last read or saved
	decided   bool                          // returns, retry or abort was called
	result    any                           // from returns
	verdict   error                         // holds whatever the exit code
	retry     error                         // holds if the script succeeds
	broken    error                         // refuses all further requests, and is the outcome
	unweighed int                           // counts the requests' bytes since the runtime properties were weighed
}

// NewSession starts a session for call.
func NewSession(call *plugins.Call) *Session {
	s := &Session{call: call, inputs: maps.Clone(call.Inputs), Output: newOutput(call.Engine)}
	s.saved = map[plan.InstanceID]value.Map{}
	s.markSaved(call.Self, call.Source, call.Target)
	return s
}

// Answer serves one request, of which it needs at most MaxRequest+1 bytes. The
// answer holds no NUL.
func (s *Session) Answer(ctx context.Context, request []byte, stage Stage) (answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stage = stage
	kind, body, _ := bytes.Cut(request, []byte{0})
	python := string(kind) == "python"
	refuse := func(err error) string {
		if python {
			return pythonAnswer(nil, err)
		}
		return shellFailure(1, err)
	}
	defer func() {
		if cause := recover(); cause != nil { // which on this goroutine would end the process
			s.broken = plugins.Fatalf("a request of the script met a panic: %v", cause)
			answer = refuse(s.broken)
		}
	}()
	if err := s.admit(request); err != nil {
		return refuse(err)
	}
	if python {
		return pythonAnswer(s.servePython(ctx, body))
	}
	words := strings.Split(string(body), "\x00")
	return s.serveWords(ctx, words[:len(words)-1])
}

// admit weighs the runtime properties whenever the requests may have added much to them.
func (s *Session) admit(request []byte) error {
	if len(request) > MaxRequest {
		return plugins.Fatalf("the request is larger than %d MiB", MaxRequest>>20)
	}
	if s.unweighed > 1<<20 && s.broken == nil {
		s.unweighed, s.broken = 0, s.weigh()
	}
	s.unweighed += len(request)
	return s.broken
}

// Outcome turns the exit code of the script called name into the operation's
// outcome. No request may be under way.
func (s *Session) Outcome(name string, code int) (any, error) {
	s.Output.Flush()
	switch {
	case s.broken != nil:
		return nil, s.broken
	case s.verdict != nil:
		return nil, s.verdict
	case code != 0:
		return nil, s.Output.Failure(name, code)
	case s.retry != nil:
		return nil, s.retry
	}
	return s.result, nil
}

// decide records the one call of returns, retry or abort that a run may make.
func (s *Session) decide(result any, verdict error) error {
	if s.decided {
		s.verdict = plugins.Fatal(errors.New("ctx may only abort, retry or return once"))
		return s.verdict
	}
	s.decided, s.result, s.verdict = true, result, verdict
	return verdict
}

// ExitError tells that a script or a command ended with a code other than 0.
type ExitError struct {
	Name string
	Code int
	// Tail holds the last lines that it printed.
	Tail string
}

func (e *ExitError) Error() string {
	message := fmt.Sprintf("%s exited with code %d", e.Name, e.Code)
	if e.Tail != "" {
		message += ": " + e.Tail
	}
	return message
}
