package heat

import (
	"cmp"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
)

// hiddenTag marks the stacks that Sahara makes, which Heat lists only when asked to.
const hiddenTag = "data-processing-cluster"

var (
	stackFilters = fields[manager.Stack]{
		"id":       func(s manager.Stack) string { return s.ID },
		"name":     func(s manager.Stack) string { return s.Name },
		"status":   func(s manager.Stack) string { return string(s.Phase) },
		"action":   func(s manager.Stack) string { return string(s.Action) },
		"username": func(s manager.Stack) string { return s.Owner },
		"owner_id": func(s manager.Stack) string { return s.Parent },

		"stack_status_reason":   func(s manager.Stack) string { return s.Reason },
		"stack_user_project_id": func(manager.Stack) string { return "" },
		"disable_rollback":      func(s manager.Stack) string { return strings.ToUpper(strconv.FormatBool(!s.RollsBack)) },
		"timeout_mins":          func(s manager.Stack) string { return strconv.Itoa(*cmp.Or(s.Timeout, new(0))) },
	}
	// filterAliases gives the other names of filters. A status may have its action in it, so it is no plain field.
	filterAliases = map[string]string{
		"stack_name": "name", "stack_action": "action", "stack_owner": "username", "parent": "owner_id",
		"status": "stack_status",
	}
	stackOrders = fields[manager.Stack]{
		"stack_name":    stackFilters["name"],
		"stack_status":  stackFilters["status"],
		"creation_time": func(s manager.Stack) string { return sortable(s.CreatedAt) },
		"updated_time":  func(s manager.Stack) string { return sortable(s.UpdatedAt) },
	}
)

// matches applies the filters that are no plain fields.
func matches(s manager.Stack, query url.Values) bool {
	tagged := func(name string) (all, some bool) {
		wanted := strings.Split(query.Get(name), ",")
		lacking := slices.DeleteFunc(slices.Clone(wanted), func(tag string) bool { return slices.Contains(s.Tags, tag) })
		return len(lacking) == 0, len(lacking) < len(wanted)
	}
	all, _ := tagged("tags")
	_, some := tagged("tags_any")
	allUnwanted, _ := tagged("not_tags")
	_, someUnwanted := tagged("not_tags_any")
	statuses := describeAll(query["stack_status"], strings.ToUpper)
	return (all || query.Get("tags") == "") && (some || query.Get("tags_any") == "") && !allUnwanted && !someUnwanted &&
		(len(statuses) == 0 || slices.Contains(statuses, statusOf(s.Progress)) || slices.Contains(statuses, string(s.Phase)))
}

func (s *server) listStacks(r *request) (answer, error) {
	global, badGlobal := flag(r.query, "global_tenant", false)
	nested, badNested := flag(r.query, "show_nested", false)
	deleted, badDeleted := flag(r.query, "show_deleted", false)
	showsHidden, badHidden := flag(r.query, "show_hidden", false)
	if err := errors.Join(badGlobal, badNested, badDeleted, badHidden); err != nil {
		return answer{}, err
	} else if global { // as under Heat's default policy
		return answer{}, fault.New(fault.Forbidden, "You are not authorized to list the stacks of other projects.")
	}
	all, err := s.Stacks.List(r.Context(), r.who, manager.StackQuery{Nested: nested, Deleted: deleted})
	if err != nil {
		return answer{}, err
	}

	filters := maps.Clone(r.query)
	for alias, name := range filterAliases {
		filters[name] = slices.Concat(filters[name], filters[alias])
		delete(filters, alias)
	}
	if filters.Has("tenant") && !slices.Contains(filters["tenant"], r.caller.Project) {
		all = nil
	}
	all = slices.DeleteFunc(stackFilters.filter(all, filters), func(s manager.Stack) bool {
		return !matches(s, filters) || !showsHidden && slices.Contains(s.Tags, hiddenTag)
	})
	slices.SortStableFunc(all, func(a, b manager.Stack) int { return a.CreatedAt.Compare(b.CreatedAt) })
	badOrder := stackOrders.order(all, r.query)
	shown, more, badPage := page(all, r.query, stackFilters["id"])
	counted, badCount := flag(r.query, "with_count", false)
	if err := errors.Join(badOrder, badPage, badCount); err != nil {
		return answer{}, err
	}
	body := stackList{Stacks: describeAll(shown, r.summarize)}
	if counted {
		body.Count = new(len(all))
	}
	if more && len(shown) > 0 {
		r.query.Set("marker", shown[len(shown)-1].ID)
		body.Links = []link{{r.base + "/stacks?" + r.query.Encode(), "next"}}
	}
	return ok(body)
}

type stackList struct {
	Stacks []stackSummary `json:"stacks"`
	Links  []link         `json:"links,omitempty"`
	Count  *int           `json:"count,omitempty"`
}

func (s *server) listStacksInDetail(r *request) (answer, error) {
	all, err := s.Stacks.List(r.Context(), r.who, manager.StackQuery{})
	described := make([]stack, 0, len(all))
	for _, listed := range all {
		found, err := s.Stacks.Get(r.Context(), r.who, listed.StackRef)
		if err != nil {
			return answer{}, err
		}
		described = append(described, r.describeStack(found))
	}
	if err != nil {
		return answer{}, err
	}
	return ok(map[string][]stack{"stacks": described})
}
