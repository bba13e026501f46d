package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// The values of Event.Type.
const (
	TypeEvent = "cloudify_event"
	TypeLog   = "cloudify_log"
)

// Event is one line of an execution's story: an event, or a line that an
// operation logged. Secrets in it are redacted.
type Event struct {
	Type       string `json:"type"`
	Timestamp  Time   `json:"timestamp"`
	ReportedAt Time   `json:"reported_timestamp"`
	Message    string `json:"message"`
	// EventType is set for an event, and Level for a log.
	EventType  string `json:"event_type,omitempty"`
	Level      string `json:"level,omitempty"`
	Blueprint  string `json:"blueprint_id"`
	Deployment string `json:"deployment_id"`
	Execution  string `json:"execution_id"`
	Workflow   string `json:"workflow_id"`
	Node       string `json:"node_name" nullable:"true"`
	Instance   string `json:"node_instance_id" nullable:"true"`
	// Source and Target are set for a relationship's operation.
	Source    string `json:"source_id,omitempty"`
	Target    string `json:"target_id,omitempty"`
	Operation string `json:"operation" nullable:"true"`
	// Task numbers an operation within its execution, and After is the one whose
	// end let it go on. Both are set only on the events of tasks.
	Task  int `json:"task_number,omitempty"`
	After int `json:"after_task,omitempty"`
	// ErrorCauses is always null. Cloudify's client reads the key.
	ErrorCauses []string `json:"error_causes"`
}

// MarshalJSON writes null where there is no subject, as Cloudify's command line
// would print an empty one.
func (e Event) MarshalJSON() ([]byte, error) {
	type plain Event
	orNull := func(text string) *string {
		if text == "" {
			return nil
		}
		return &text
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		plain
		Node      *string `json:"node_name"`
		Instance  *string `json:"node_instance_id"`
		Operation *string `json:"operation"`
	}{plain(e), orNull(e.Node), orNull(e.Instance), orNull(e.Operation)})
	return data.Bytes(), err
}

// Subject names the instance and the operation that the event is about, as
// "web_a1b2c3.create" or "web_a1b2c3->db_d4e5f6|establish", or is empty.
func (e Event) Subject() string {
	operation := e.Operation[strings.LastIndexByte(e.Operation, '.')+1:]
	switch {
	case e.Target != "":
		return e.Source + "->" + e.Target + "|" + operation
	case operation != "":
		return e.Instance + "." + operation
	}
	return e.Instance
}

// Text is the message, after its subject and its level.
func (e Event) Text() string {
	text := e.Message
	if e.Level != "" {
		text = strings.ToUpper(e.Level) + ": " + text
	}
	if subject := e.Subject(); subject != "" {
		text = "[" + subject + "] " + text
	}
	return text
}

// Events lists events, oldest first. The query must name an execution_id or a
// deployment_id. With _wait=SECONDS, a page that would be empty is held back
// until the execution has more events or ends.
func (c *Client) Events(ctx context.Context, query url.Values) (*List[Event], error) {
	return get[List[Event]](ctx, c, "/events", query)
}

// DeleteEvents removes those of the query's deployment_id that match its type and _range, and counts them.
// The events of an execution that runs, or can be resumed, stay.
func (c *Client) DeleteEvents(ctx context.Context, query url.Values) (deleted int, _ error) {
	counts, err := receive[List[int]](ctx, c, request{method: http.MethodDelete, path: "/events", query: query})
	if err != nil {
		return 0, err
	}
	return cmp.Or(counts.Items...), nil
}

// Follow passes an execution's events from offset on to see, as they happen,
// each time with the execution as it then stands. It returns when the execution
// has ended and see has had all its events.
func (c *Client) Follow(ctx context.Context, id string, offset int, see func(*Execution, []Event)) (*Execution, error) {
	for {
		page, err := c.Events(ctx, url.Values{"execution_id": {id}, "_offset": {strconv.Itoa(offset)}, "_wait": {"20"}})
		if err != nil {
			return nil, err
		}
		execution, err := c.Execution(ctx, id)
		if err != nil {
			return nil, err
		}
		see(execution, page.Items)
		offset += len(page.Items)
		if execution.Status.Final() && offset >= execution.Events {
			return execution, nil
		}
	}
}
