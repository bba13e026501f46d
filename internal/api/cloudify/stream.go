package cloudify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/manager"
)

const (
	streamPage = 500
	// heartbeat is how often a quiet stream is written to.
	heartbeat = 15 * time.Second
)

func addStream(g *gate) {
	g.routeRaw(auth.View, "GET /executions/{id}/stream", http.StatusOK, "Follow an execution as server-sent events",
		streams{g}.serve)
	g.takes("GET /executions/{id}/stream", "_offset")
}

// streams outlast the gate's decision, so they ask it again at each page.
type streams struct{ *gate }

// serve sends an execution's events from the store, at the client's own
// pace: the execution does not know of it.
func (s streams) serve(w http.ResponseWriter, r *http.Request) {
	ctx, c, id := r.Context(), callerOf(r.Context()), r.PathValue("id")
	leave, err := s.quotas.openStream(c.who.Name)
	if err != nil {
		s.refuse(w, err)
		return
	}
	defer leave()
	from := cmp.Or(r.Header.Get("Last-Event-ID"), c.query.Get("_offset"), "0")
	offset, badOffset := count(url.Values{"_offset": {from}}, "_offset", 0)
	execution, badExecution := s.Manager.Executions.Get(ctx, c.principal, id)
	if err := cmp.Or(badOffset, badExecution); err != nil {
		s.refuse(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	var messages bytes.Buffer
	for ; ; messages.Reset() {
		ended := execution.Status.Final() && offset >= execution.Events
		appendMessage(&messages, "execution", offset, describeExecution(execution))
		if ended {
			appendMessage(&messages, "end", offset, describeExecution(execution))
		}
		if _, err := w.Write(messages.Bytes()); err != nil || http.NewResponseController(w).Flush() != nil || ended {
			return
		}
		messages.Reset()
		next := manager.EventQuery{Execution: id, Offset: offset, Size: streamPage, Wait: heartbeat}
		events, _, err := s.Manager.Events.Find(ctx, c.principal, next)
		if err == nil {
			err = s.checkStillAllowed(r, &c)
		}
		if err == nil {
			execution, err = s.Manager.Executions.Get(ctx, c.principal, id)
		}
		for _, event := range events {
			offset++
			appendMessage(&messages, "event", offset, describeEvent(event))
		}
		if err != nil {
			return // the client is told why when it connects again
		}
		if _, err := w.Write(messages.Bytes()); err != nil {
			return
		}
	}
}

// checkStillAllowed gives c the rights that its user has now.
func (s streams) checkStillAllowed(r *http.Request, c *caller) error {
	leave, err := s.admit(r, c, auth.View)
	if err == nil {
		leave()
	}
	return err
}

// appendMessage needs one data line only, as JSON holds no line break.
func appendMessage[T client.Event | client.Execution](to *bytes.Buffer, kind string, id int, body T) {
	data, _ := json.Marshal(body) // it was read from JSON
	fmt.Fprintf(to, "event: %s\nid: %d\ndata: %s\n\n", kind, id, data)
}
