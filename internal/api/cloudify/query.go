package cloudify

import (
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/fault"
)

const defaultPageSize = 1000

// unsupportedFilters are for deployments or blueprints alone. To ignore one elsewhere would select too much.
var unsupportedFilters = []string{"_filter_id", "_group_id", "_dependencies_of", "_environments_only"}

// selectPage applies a listing's query to all its items.
func selectPage[T any](items []T, query url.Values) (client.List[T], error) {
	match, err := matcher[T](query)
	if err != nil {
		return client.List[T]{}, err
	}
	if match != nil {
		items = slices.DeleteFunc(items, func(item T) bool { return !match(item) })
	}
	if err := sortBy(items, query["_sort"]); err != nil {
		return client.List[T]{}, err
	}
	paging, err := readPaging(query, defaultPageSize)
	paging.Total = len(items)
	items = items[min(paging.Offset, len(items)):]
	return newList(items[:min(paging.Size, len(items))], paging), err
}

func newList[T any](items []T, paging client.Pagination) client.List[T] {
	if items == nil {
		items = []T{}
	}
	return client.List[T]{Items: items, Metadata: client.Metadata{Pagination: paging}}
}

func readPaging(query url.Values, size int) (paging client.Pagination, err error) {
	if all, _ := strconv.ParseBool(query.Get("_get_all_results")); all {
		size = math.MaxInt32
	}
	if paging.Size, err = count(query, "_size", size); err == nil {
		paging.Offset, err = count(query, "_offset", 0)
	}
	return paging, err
}

func count(query url.Values, name string, otherwise int) (int, error) {
	if !query.Has(name) {
		return otherwise, nil
	}
	n, err := strconv.ParseUint(query.Get(name), 10, 31)
	if err != nil {
		return 0, fault.New(fault.Invalid, "%s must be a whole number, 0 or more, not %q", name, query.Get(name))
	}
	return int(n), nil
}

// matcher returns nil for a query that keeps all items.
func matcher[T any](query url.Values) (func(T) bool, error) {
	var tests []func(*T) bool
	for name, wanted := range query {
		if strings.HasPrefix(name, "_") {
			continue
		}
		f, err := lookUp[T](name)
		if err != nil {
			return nil, err
		}
		tests = append(tests, func(item *T) bool {
			return slices.ContainsFunc(wanted, func(text string) bool { return equals(item, f, text) })
		})
	}
	for _, bounds := range query["_range"] {
		test, err := rangeTest[T](bounds)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	if search := strings.ToLower(query.Get("_search")); search != "" {
		f := fieldsOf(reflect.TypeFor[T]())[nameField[T]()]
		tests = append(tests, func(item *T) bool { return strings.Contains(strings.ToLower(textOf(item, f)), search) })
	}
	for _, text := range query[mentionsParameter] {
		tests = append(tests, mentionTest[T](text))
	}
	for _, name := range unsupportedFilters {
		if query.Get(name) != "" {
			return nil, fault.New(fault.Invalid, "%s does not apply to this listing: filter by its fields", name)
		}
	}
	if search := strings.ToLower(query.Get("_search_name")); search != "" {
		f, err := lookUp[T]("display_name")
		if err != nil {
			return nil, err
		}
		tests = append(tests, func(item *T) bool { return strings.Contains(strings.ToLower(textOf(item, f)), search) })
	}
	if tests == nil {
		return nil, nil
	}
	return func(item T) bool {
		return !slices.ContainsFunc(tests, func(test func(*T) bool) bool { return !test(&item) })
	}, nil
}

// nameField returns the field that names an item.
func nameField[T any]() string {
	fields := fieldsOf(reflect.TypeFor[T]())
	for _, name := range []string{"id", "key", "message", "username", "name"} {
		if fields[name] != nil {
			return name
		}
	}
	return ""
}

// rangeTest reads FIELD,FROM,TO. Times compare as text, so a date is a bound too.
func rangeTest[T any](bounds string) (func(*T) bool, error) {
	parts := strings.Split(strings.ReplaceAll(bounds, " ", "T"), ",")
	if len(parts) != 3 {
		return nil, fault.New(fault.Invalid, "_range must be FIELD,FROM,TO, not %q", bounds)
	}
	f, err := lookUp[T](strings.TrimPrefix(parts[0], "@"))
	if err == nil && reflect.TypeFor[T]().FieldByIndex(f).Type != reflect.TypeFor[client.Time]() {
		err = fault.New(fault.Invalid, "_range: the field %q is not a time", parts[0])
	}
	// A Z would sort after the fractions of its own second.
	from, to := strings.TrimSuffix(parts[1], "Z"), strings.TrimSuffix(parts[2], "Z")
	return func(item *T) bool {
		text := textOf(item, f)
		return text >= from && (to == "" || text < to)
	}, err
}

func sortBy[T any](items []T, keys []string) error {
	for _, key := range slices.Backward(keys) {
		name, descending := strings.CutPrefix(key, "-")
		f, err := lookUp[T](name)
		if err != nil {
			return err
		}
		slices.SortStableFunc(items, func(a, b T) int {
			if descending {
				a, b = b, a
			}
			return compare(&a, &b, f)
		})
	}
	return nil
}

// rename gives parameters the names by which listings know them.
func rename(query url.Values, names map[string]string) {
	for theirs, ours := range names {
		if query.Has(theirs) {
			query[ours] = query[theirs]
			query.Del(theirs)
		}
	}
}

// sole returns the value of a filter that has exactly one, and else "".
func sole(values []string) string {
	if len(values) != 1 {
		return ""
	}
	return values[0]
}
