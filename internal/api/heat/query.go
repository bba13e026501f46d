package heat

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// fields gives the texts by which records are filtered or sorted.
type fields[T any] map[string]func(T) string

// filter keeps the records that have, for each field in the query, one of its values.
// Heat's database ignores case, which clients rely on for states. Names are compared exactly.
func (by fields[T]) filter(records []T, query url.Values) []T {
	for name, field := range by {
		wanted := query[name]
		if strings.HasSuffix(name, "status") || strings.HasSuffix(name, "action") || name == "disable_rollback" {
			wanted = describeAll(wanted, strings.ToUpper)
		}
		if len(wanted) > 0 {
			records = slices.DeleteFunc(records, func(record T) bool { return !slices.Contains(wanted, field(record)) })
		}
	}
	return records
}

// order sorts records, which come from the oldest, by sort_keys and sort_dir. Heat puts the newest first.
func (by fields[T]) order(records []T, query url.Values) error {
	keys := query["sort_keys"]
	if i := slices.IndexFunc(keys, func(key string) bool { return by[key] == nil }); i >= 0 {
		return invalid("Invalid sort key %.80q", keys[i])
	}
	slices.SortStableFunc(records, func(a, b T) (order int) {
		for _, key := range keys {
			order = cmp.Or(order, strings.Compare(by[key](a), by[key](b)))
		}
		return order
	})
	switch direction := strings.ToLower(query.Get("sort_dir")); direction {
	case "asc":
	case "desc", "":
		slices.Reverse(records)
	default:
		return invalid("Unknown sort direction, must be 'desc' or 'asc'")
	}
	return nil
}

// page returns those after the marker, up to the limit. Like Heat, it passes over a marker that it does not know.
func page[T any](records []T, query url.Values, id func(T) string) (_ []T, more bool, err error) {
	records = records[1+slices.IndexFunc(records, func(record T) bool { return id(record) == query.Get("marker") }):]
	limit, err := count(query, "limit", len(records))
	return records[:min(limit, len(records))], limit < len(records), err
}

// count reads a number that is not negative.
func count(query url.Values, name string, absent int) (int, error) {
	if query.Get(name) == "" {
		return absent, nil
	}
	n, err := strconv.Atoi(query.Get(name))
	if err != nil || n < 0 {
		return 0, invalid("Only non-negative integers are acceptable by '%s'.", name)
	}
	return n, nil
}

func flag(query url.Values, name string, absent bool) (bool, error) {
	switch text := strings.ToLower(query.Get(name)); text {
	case "":
		return absent, nil
	case "true", "false":
		return text == "true", nil
	}
	return false, invalid(`Unrecognized value for "%s", acceptable values are: true, false.`, name)
}

// timestamp is null for the zero time.
type timestamp time.Time

func (t timestamp) MarshalJSON() ([]byte, error) {
	if time.Time(t).IsZero() {
		return []byte("null"), nil
	}
	return []byte(strconv.Quote(time.Time(t).UTC().Format(time.RFC3339))), nil
}

// sortable orders as the times do.
func sortable(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000000") }

// nullable is null for "".
func nullable(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func describeAll[Record, Out any](records []Record, describe func(Record) Out) []Out {
	described := make([]Out, len(records))
	for i, record := range records {
		described[i] = describe(record)
	}
	return described
}
