package heat

import (
	"errors"
	"slices"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

type event struct {
	ID         string    `json:"id"`
	Time       timestamp `json:"event_time"`
	Resource   string    `json:"resource_name"`
	LogicalID  string    `json:"logical_resource_id"`
	PhysicalID *string   `json:"physical_resource_id"`
	Type       string    `json:"resource_type,omitempty"`
	Status     string    `json:"resource_status"`
	Reason     string    `json:"resource_status_reason"`
	Links      []link    `json:"links"`
}

func (r *request) describeEvent(e manager.StackEvent) event {
	resource := r.resourceURL(e.Stack, e.Resource)
	described := event{
		ID: e.ID, Time: timestamp(e.Time), Resource: e.Resource, LogicalID: e.Resource, PhysicalID: nullable(e.PhysicalID),
		Status: statusOf(e.Progress), Reason: e.Reason,
		Links: []link{{resource + "/events/" + e.ID, "self"}, {resource, "resource"}, {r.stackURL(e.Stack), "stack"}},
	}
	if r.query.Has("nested_depth") { // by this link Heat's client knows that it need not ask each nested stack
		described.Links = append(described.Links, link{r.stackURL(r.stack()), "root_stack"})
	}
	return described
}

var (
	eventFilters = fields[manager.StackEvent]{
		"resource_name":   func(e manager.StackEvent) string { return e.Resource },
		"resource_type":   func(e manager.StackEvent) string { return e.Type },
		"resource_status": func(e manager.StackEvent) string { return string(e.Phase) },
		"resource_action": func(e manager.StackEvent) string { return string(e.Action) },
	}
	eventOrders = fields[manager.StackEvent]{
		"event_time":    func(e manager.StackEvent) string { return sortable(e.Time) },
		"resource_type": eventFilters["resource_type"],
	}
)

func (s *server) eventsOf(r *request) ([]manager.StackEvent, error) {
	depth, err := count(r.query, "nested_depth", 0)
	if err != nil {
		return nil, err
	}
	all, err := s.Stacks.Events(r.Context(), r.who, r.stack(), depth)
	if name := r.PathValue("resource"); name != "" && err == nil {
		if all = slices.DeleteFunc(all, func(e manager.StackEvent) bool { return e.Resource != name }); len(all) == 0 {
			return nil, fault.New(fault.NotFound, "No events found for resource %.200s", name)
		}
	}
	return all, err
}

func (s *server) listEvents(r *request) (answer, error) {
	all, err := s.eventsOf(r)
	if err != nil {
		return answer{}, err
	}
	all = eventFilters.filter(all, r.query)
	if !r.query.Has("sort_dir") && !r.query.Has("sort_keys") { // unlike Heat's other lists
		r.query.Set("sort_dir", "asc")
	}
	badOrder := eventOrders.order(all, r.query)
	shown, _, badPage := page(all, r.query, func(e manager.StackEvent) string { return e.ID })
	if err := errors.Join(badOrder, badPage); err != nil {
		return answer{}, err
	}
	return ok(map[string][]event{"events": describeAll(shown, r.describeEvent)})
}

func (s *server) showEvent(r *request) (answer, error) {
	all, err := s.eventsOf(r)
	if err != nil {
		return answer{}, err
	}
	i := slices.IndexFunc(all, func(e manager.StackEvent) bool { return e.ID == r.PathValue("event") })
	if i < 0 {
		return answer{}, fault.New(fault.NotFound, "No event %.80s found", r.PathValue("event"))
	}
	described := r.describeEvent(all[i])
	described.Type = all[i].Type
	return ok(map[string]event{"event": described})
}
