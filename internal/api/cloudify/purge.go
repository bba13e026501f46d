package cloudify

import (
	"context"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

// purge says which executions are old, in one way or the other.
type purge struct {
	KeepLast int    `json:"keep_last"`
	Before   string `json:"to_datetime"`
}

type purged struct {
	Count int `json:"count"`
}

func (s *server) deleteExecutions(ctx context.Context, c caller, in *bodyOnly[*purge]) (reply client.List[purged], err error) {
	q, rest := splitQuery(c.query, "id", store.ExecutionFields)
	if in.Body == nil || len(rest) > 0 || c.query.Has("_range") {
		return reply, fault.New(fault.Invalid, "give keep_last or to_datetime, and filter by none but %v", store.ExecutionFields)
	}
	before, good := readTime(in.Body.Before)
	if !good || in.Body.KeepLast < 0 || (in.Body.KeepLast == 0) == before.IsZero() {
		return reply, fault.New(fault.Invalid, "give either keep_last, above 0, or to_datetime, such as 2030-01-31T12:00:00")
	}
	c.note("keep_last %d, to_datetime %q", in.Body.KeepLast, in.Body.Before)
	q.ByID, q.Descending, q.Before, q.Offset, q.Size = false, true, before, min(in.Body.KeepLast, store.All), store.All
	accesses := []*manager.Access{c.Access}
	if c.who.Admin { // another user's role may be lower elsewhere
		if accesses, err = s.accesses(ctx, c); err != nil {
			return reply, err
		}
	}
	var total purged
	for i := 0; i < len(accesses) && err == nil; i++ {
		var count int
		count, err = accesses[i].DeleteExecutions(ctx, q)
		total.Count += count
	}
	return newList([]purged{total}, client.Pagination{Total: 1, Size: 1}), err
}
