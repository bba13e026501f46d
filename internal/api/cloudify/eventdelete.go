package cloudify

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

func addEventDeletion(r *router, events *manager.Events) {
	const pattern = "DELETE /events"
	r.takes(pattern, "deployment_id", "type", "level", "event_type", "message", "message.text", "_range")
	r.passesOver(pattern, idle{"_sort": whatever, "store_before": "false"})
	route(r, auth.Operate, pattern, http.StatusOK,
		func(ctx context.Context, c caller, _ *struct{}) (none client.List[int], _ error) {
			if !c.query.Has("deployment_id") {
				return none, fault.New(fault.Invalid, "give the deployment_id whose events are to go")
			}
			if err := checkTimes(c.query["_range"]); err != nil {
				return none, err
			}
			q, err := readEventQuery(c.query)
			if err != nil {
				return none, err
			}
			c.note("deployment %s", q.Deployment)
			deleted, err := events.Delete(ctx, c.principal, q.Deployment, q.Match)
			return newList([]int{deleted}, client.Pagination{Total: 1, Size: 1}), err
		})
}

var timeBound = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4}-\d\d-\d\d([T ]\d\d(:\d\d(:\d\d(\.\d+)?)?)?Z?)?)?$`)
})

// checkTimes is for bounds that compare as texts, where a word would be later than any event.
func checkTimes(ranges []string) error {
	for _, bounds := range ranges {
		for _, bound := range strings.Split(bounds, ",")[1:] {
			if !timeBound().MatchString(bound) {
				return fault.New(fault.Invalid, "%.60q is no time in UTC, such as 2030-01-31 12:00", bound)
			}
		}
	}
	return nil
}
