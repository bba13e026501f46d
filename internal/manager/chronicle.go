package manager

import (
	"slices"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/store"
)

// pageOfHistory answers a query for a deployment's events that has no Match. It
// reads only the executions that have a share in the page.
func (a *Access) pageOfHistory(v *store.View, q EventQuery) ([]client.Event, int, error) {
	if hidden, err := a.hides(v, q.Deployment); hidden || err != nil {
		return nil, 0, err
	}
	span, err := v.Events().Span(a.deploymentKey(q.Deployment), q.Offset, q.Size, q.Descending)
	if err != nil {
		return nil, 0, err
	}
	page, _, err := readEvents(v, span.Executions, EventQuery{Offset: span.Offset, Size: span.Size})
	if q.Descending {
		slices.Reverse(page)
	}
	return page, span.Total, err
}
