package sdk

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/workflow"
)

const defaultPageSize = 1000

// fields gives the texts by which records are filtered and sorted.
type fields[T any] map[string]func(T) string

func isOwn(query url.Values, c workflow.Caller) bool {
	return slices.Equal(query["deployment_id"], []string{c.Call().Deployment})
}

// list answers with the page of records that a query asks for. Each has all its fields, whatever _include says.
func list[T, Out any](
	w http.ResponseWriter, query url.Values, records []T, by fields[T], describe func(T) (Out, error),
) error {
	for name, wanted := range query {
		if name == "deployment_id" || strings.HasPrefix(name, "_") && !selects(name, wanted) {
			continue
		} else if by[name] == nil {
			return fault.New(fault.Invalid, "a plugin cannot filter this list by %q", name)
		}
		records = slices.DeleteFunc(records, func(record T) bool { return !slices.Contains(wanted, by[name](record)) })
	}
	if name, descends := strings.CutPrefix(query.Get("_sort"), "-"); name != "" {
		if by[name] == nil {
			return fault.New(fault.Invalid, "a plugin cannot sort this list by %q", name)
		}
		slices.SortStableFunc(records, func(a, b T) int { return strings.Compare(by[name](a), by[name](b)) })
		if descends {
			slices.Reverse(records)
		}
	}
	page := client.Pagination{Total: len(records), Size: defaultPageSize}
	if size, err := strconv.Atoi(query.Get("_size")); err == nil {
		page.Size = max(size, 0)
	} else if flag(query, "_get_all_results") {
		page.Size = len(records)
	}
	offset, _ := strconv.Atoi(query.Get("_offset"))
	page.Offset = min(max(offset, 0), len(records))
	records = records[page.Offset:]
	items := make([]Out, min(page.Size, len(records)))
	for i := range items {
		var err error
		if items[i], err = describe(records[i]); err != nil {
			return err
		}
	}
	return reply(w, http.StatusOK, client.List[Out]{Items: items, Metadata: client.Metadata{Pagination: page}})
}

// selects tells the parameters beginning with "_" that would leave records out.
func selects(name string, values []string) bool {
	return slices.Contains([]string{"_search", "_search_name", "_range", "_filter_id"}, name) && cmp.Or(values...) != ""
}

func flag(query url.Values, name string) bool {
	set, _ := strconv.ParseBool(query.Get(name))
	return set
}

func originOf(c workflow.Caller) client.Origin {
	d := c.Deployment()
	return client.Origin{CreatedAt: client.Time{Time: d.CreatedAt}, Tenant: d.Tenant, Visibility: string(d.Visibility)}
}
