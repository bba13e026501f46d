package python

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/plugins"
)

// These are the routes that a manager adds to Cloudify's API for this package.
const (
	// CodeRoute gives the call's Code.
	CodeRoute = "/cfy-go/code"
	// WagonRoute gives the wagon of that, in ranges.
	WagonRoute = "/cfy-go/wagon"
	// WorkRoute gives what upstream's dispatcher takes: the context and the arguments.
	// A DELETE tells that the function has failed, and may be called again.
	WorkRoute = "/cfy-go/work"
	// RepeatHeader comes with work that has begun before, in a process that has died.
	RepeatHeader = "Cfy-Go-Repeat"

	// outcomeRoute is the runtime's own.
	outcomeRoute = "/cfy-go/outcome"
)

// Code says what an environment is built from: a wagon, or else a source.
type Code struct {
	wagon.Metadata
	// SHA256 and Size are the wagon's.
	SHA256 string `json:"sha256,omitempty"`
	Size   int64  `json:"size,omitempty"`
	// URL is the source's, and Arguments are for pip.
	URL       string `json:"url,omitempty"`
	Arguments string `json:"arguments,omitempty"`
}

// outcome is how a process says that its function has ended.
type outcome struct {
	Kind    outcomeKind `json:"kind"`
	Result  value.Box   `json:"result"`
	Message string      `json:"message,omitempty"`
	// After is in seconds.
	After    float64                `json:"after,omitempty"`
	Conflict *plugins.ConflictError `json:"conflict,omitempty"`
}

type outcomeKind string

const (
	returned    outcomeKind = "returned"
	retried     outcomeKind = "retried"
	fatal       outcomeKind = "fatal"
	conflicted  outcomeKind = "conflicted"
	unresumable outcomeKind = "unresumable"
)

func readOutcome(document []byte) (o outcome) {
	if err := json.Unmarshal(document, &o); err != nil {
		return outcome{Kind: fatal, Message: "the operation's outcome cannot be read: " + err.Error()}
	}
	return o
}

func (o outcome) unpack(call *plugins.Call) (any, error) {
	switch o.Kind {
	case returned:
		return o.Result.V, nil
	case retried:
		return nil, plugins.RetryAfter(time.Duration(o.After*float64(time.Second)), o.Message)
	case fatal:
		return nil, plugins.Fatal(errors.New(o.Message))
	case conflicted:
		return nil, o.Conflict
	case unresumable:
		return nil, plugins.Fatalf("outcome unknown: the process of %s was cut off, and it is not marked resumable. "+
			"Look for what it has made or changed. Then \"cfy-go executions resume %s\" runs it again",
			call.Function, call.Execution)
	}
	return nil, errors.New(o.Message)
}

// Resource answers as Cloudify's file server does: with a file, or for a folder with the files under it.
func Resource(files fs.FS, name string) plugins.Response {
	name = path.Clean(strings.TrimLeft(name, "/"))
	info, err := fs.Stat(files, name)
	var body []byte
	if err == nil && info.IsDir() {
		body, err = listFiles(files, name)
	} else if err == nil {
		body, err = fs.ReadFile(files, name)
	}
	if err != nil {
		return plugins.Response{Status: http.StatusNotFound, Body: []byte(err.Error())}
	}
	return plugins.Response{Status: http.StatusOK, Body: body}
}

func listFiles(files fs.FS, folder string) ([]byte, error) {
	modified := map[string]time.Time{}
	err := fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			modified[strings.TrimPrefix(name, folder+"/")] = info.ModTime()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(modified)
}

// fetch reads one of the manager's routes. A refusal is fatal.
func fetch(ask func(plugins.Request) (plugins.Response, error), route string, header http.Header) ([]byte, error) {
	response, err := ask(plugins.Request{Method: http.MethodGet, URI: route, Header: header})
	if err != nil || response.Status < http.StatusMultipleChoices {
		return response.Body, err
	}
	var refusal struct {
		Message string `json:"message"`
	}
	if err := json.Unmarshal(response.Body, &refusal); err != nil {
		return nil, err
	}
	if response.Status >= http.StatusInternalServerError {
		return nil, errors.New(refusal.Message)
	}
	return nil, plugins.Fatal(errors.New(refusal.Message))
}
