package plugins

import (
	"context"
	"net/http"
)

// API is the part of Engine through which a Python plugin's SDK calls Cloudify's API. A request has
// at most the rights of whoever started the execution. Like a checkpoint, it touches the call's maps.
type API interface {
	// Request fails only if no answer can be had. A refusal is a Response.
	Request(ctx context.Context, request Request) (Response, error)
}

// Request is an HTTP request that survives JSON.
type Request struct {
	Method string `json:"method"`
	// URI is the path and the query.
	URI    string      `json:"uri"`
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
}

// Response answers a Request.
type Response struct {
	Status int         `json:"status"`
	Header http.Header `json:"header,omitempty"`
	Body   []byte      `json:"body,omitempty"`
}

// Detached is a key of Call.Memo. An operation sets it while its work goes on in another process, and is
// then called after a crash even if its execution is being cancelled, so that it can collect the outcome.
const Detached = "detached"
