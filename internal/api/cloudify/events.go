package cloudify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/workflow/model"
)

const (
	maxEventsPage = 10_000
	longestWait   = time.Minute
)

func addEvents(r *router, m *manager.Manager) {
	r.takes("GET /events", "_wait")
	addListing(r, auth.View, "/events", func(ctx context.Context, c caller) (client.List[client.Event], error) {
		q, err := readEventQuery(c.query)
		if err != nil {
			return client.List[client.Event]{}, err
		}
		page, total, err := m.Events.Find(ctx, c.principal, q)
		if errors.Is(err, store.ErrNotFound) && q.Execution != "" {
			if _, unknown := r.findStandIn(ctx, c.principal, q.Execution); unknown == nil {
				err = nil
			}
		}
		return newList(describeAll(page, describeEvent), client.Pagination{Total: total, Size: q.Size, Offset: q.Offset}), err
	})
}

func describeEvent(e manager.Event) client.Event {
	described := client.Event{
		Type: client.TypeEvent, EventType: string(e.Type), Message: e.Message,
		Timestamp: timeOf(e.Time), ReportedAt: timeOf(e.Time),
		Blueprint: e.Blueprint, Deployment: e.Deployment, Execution: string(e.Execution), Workflow: e.Workflow,
		Node: string(e.Node), Instance: string(e.Instance), Operation: e.Operation, Task: int(e.Task), After: int(e.After),
	}
	if e.Target != "" {
		described.Source, described.Target = string(e.Instance), string(e.Target)
	}
	if e.Type == model.Log {
		described.Type, described.Level = client.TypeLog, e.LevelName()
	}
	return described
}

func readEventQuery(query url.Values) (manager.EventQuery, error) {
	q := manager.EventQuery{Execution: query.Get("execution_id"), Deployment: query.Get("deployment_id")}
	q.Group = query.Get("execution_group_id")
	if q.Execution == "" && q.Deployment == "" && q.Group == "" {
		return q, fault.New(fault.Invalid, "events are listed by execution_id, execution_group_id or deployment_id: give one")
	}
	if across, _ := strconv.ParseBool(query.Get("_all_tenants")); across && q.Execution+q.Group == "" {
		return q, fault.New(fault.Invalid, "_all_tenants is not supported: a deployment's events are listed in its tenant")
	}
	if key := query.Get("_sort"); key != "" && !strings.HasSuffix(key, "timestamp") {
		return q, fault.New(fault.Invalid, "_sort=%s is not supported: events are listed by time", key)
	}
	q.Descending = strings.HasPrefix(query.Get("_sort"), "-")
	if len(query["execution_id"]) > 1 || len(query["deployment_id"]) > 1 || len(query["execution_group_id"]) > 1 {
		return q, fault.New(fault.Invalid, "events are listed for one execution or deployment at a time")
	}
	filters := maps.Clone(query)
	switch {
	case q.Group != "":
		filters.Del("execution_group_id")
	case q.Execution != "":
		filters.Del("execution_id")
	default:
		filters.Del("execution_id")
		filters.Del("deployment_id")
	}
	if slices.Contains(query["type"], client.TypeEvent) && slices.Contains(query["type"], client.TypeLog) {
		filters.Del("type")
	}
	if nodes := query["node_id"]; nodes != nil {
		filters["node_name"] = nodes
		filters.Del("node_id")
	}
	filters.Del("message")
	filters.Del("message.text")
	match, badFilter := matcher[client.Event](filters)
	if patterns := slices.Concat(query["message"], query["message.text"]); len(patterns) > 0 {
		message, err := like(patterns)
		if err != nil {
			return q, err
		}
		others := match
		match = func(e client.Event) bool { return message.MatchString(e.Message) && (others == nil || others(e)) }
	}
	paging, badPaging := readPaging(query, maxEventsPage)
	wait, badWait := count(query, "_wait", 0)
	if match != nil {
		q.Match = func(e manager.Event) bool { return match(describeEvent(e)) }
	}
	q.Offset, q.Size = paging.Offset, min(paging.Size, maxEventsPage)
	q.Wait = min(time.Duration(wait)*time.Second, longestWait)
	return q, cmp.Or(badFilter, badPaging, badWait)
}
