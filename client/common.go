package client

import (
	"strconv"
	"strings"
	"time"
)

// List is one page of a listing.
//
// A listing's query takes _size, _offset, _sort, _search and _include, and any
// field's name to keep the items that have one of the given values.
type List[T any] struct {
	Items    []T      `json:"items"`
	Metadata Metadata `json:"metadata"`
}

// Metadata tells where a page stands in its listing.
type Metadata struct {
	Pagination Pagination `json:"pagination"`
	// Warnings tell what the listing may lack.
	Warnings []string `json:"warnings,omitempty"`
}

// Pagination counts items. Size is the size that was asked for.
type Pagination struct {
	Total  int `json:"total"`
	Size   int `json:"size"`
	Offset int `json:"offset"`
}

// Origin is who made a resource, and when.
type Origin struct {
	CreatedAt  Time   `json:"created_at"`
	CreatedBy  string `json:"created_by"`
	Tenant     string `json:"tenant_name"`
	Visibility string `json:"visibility"`
}

// Label is one value of a key. A key may have several.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Time is written in UTC to the millisecond, and as null if it is zero.
type Time struct{ time.Time }

func (t Time) String() string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return []byte(`"` + t.String() + `"`), nil
}

// Flag is a boolean that may also arrive as a string, as Cloudify's client sends it.
type Flag bool

// UnmarshalJSON implements json.Unmarshaler.
func (f *Flag) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	set, err := strconv.ParseBool(strings.Trim(string(data), `"`))
	*f = Flag(set)
	return err
}
