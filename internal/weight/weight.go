// Package weight tells about how much memory users' data takes once each part
// that is shared has been copied, as it is on its way to the store.
package weight

import (
	"fmt"

	"github.com/cfy-go/cfy-go/dsl/value"
)

const (
	// MaxProperties bounds the runtime properties of one instance, and so what an operation gathers for them.
	MaxProperties = 64 << 20
	// maxDepth is far below the depth at which a record's JSON could not be read back.
	maxDepth = 2500
	// perValue is what a value or a key weighs beside its text.
	perValue = 16
)

// Scale adds up what it is given.
type Scale struct {
	Limit int
	Total int
}

// Check fails if v weighs more than limit.
func Check(v any, limit int) error { return (&Scale{Limit: limit}).Add(v) }

// Add fails as soon as the total passes the limit, so it ends even for a value that holds itself.
func (s *Scale) Add(v any) error { return s.add(v, 0) }

func (s *Scale) add(v any, depth int) (err error) {
	if depth > maxDepth {
		return fmt.Errorf("they nest deeper than the limit of %d levels", maxDepth)
	}
	switch v := v.(type) {
	case string:
		s.Total += len(v)
	case value.Map:
		return s.add(map[string]any(v), depth)
	case *value.Call:
		return s.add(v.Args, depth+1)
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			err = s.add(v[i], depth+1)
		}
	case map[string]any:
		for key, item := range v {
			s.Total += perValue + len(key)
			if err = s.add(item, depth+1); err != nil {
				break
			}
		}
	}
	s.Total += perValue
	if err == nil && s.Total > s.Limit {
		return fmt.Errorf("they are larger than the limit of %d MiB", s.Limit>>20)
	}
	return err
}
