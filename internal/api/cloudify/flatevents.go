package cloudify

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/cfy-go/cfy-go/client"
)

// flatEvent has the JSON of a client.Event, with no MarshalJSON on the way. What one of those writes is
// checked and copied again, and a command that follows a wide install spent a seventh of its time on that.
type flatEvent struct {
	*eventFields
	Timestamp  *string `json:"timestamp"`
	ReportedAt *string `json:"reported_timestamp"`
	Node       *string `json:"node_name"`
	Instance   *string `json:"node_instance_id"`
	Operation  *string `json:"operation"`
}

type eventFields client.Event

// flattenEvents is a huma.Transformer, which leaves all but a page of events as it is.
func flattenEvents(_ huma.Context, _ string, body any) (any, error) {
	page, isPage := body.(client.List[client.Event])
	if !isPage {
		return body, nil
	}
	flat := client.List[flatEvent]{Items: make([]flatEvent, len(page.Items)), Metadata: page.Metadata}
	for i := range page.Items {
		e := &page.Items[i]
		flat.Items[i] = flatEvent{
			eventFields: (*eventFields)(e),
			Timestamp:   nullIfEmpty(e.Timestamp.String()), ReportedAt: nullIfEmpty(e.ReportedAt.String()),
			Node: nullIfEmpty(e.Node), Instance: nullIfEmpty(e.Instance), Operation: nullIfEmpty(e.Operation),
		}
	}
	return flat, nil
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
