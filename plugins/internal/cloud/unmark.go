package cloud

import "strings"

// WithoutMarks returns a copy of v, which may hold resources of any kind at any
// depth, as it would be had we marked none of them.
func WithoutMarks(v any) any {
	if object := AsObject(v); object != nil {
		plain := make(map[string]any, len(object))
		for key, item := range object {
			if key != markKey {
				plain[key] = WithoutMarks(item)
			}
		}
		return plain
	}
	switch v := v.(type) {
	case string:
		if strings.HasSuffix(v, "]") {
			return Unmarked(v)
		}
	case []any:
		plain := make([]any, 0, len(v))
		for _, item := range v {
			if text, _ := item.(string); !strings.HasPrefix(text, markTag) {
				plain = append(plain, WithoutMarks(item))
			}
		}
		return plain
	}
	return v
}
