package dsl

import (
	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Calls returns data with a call for each mapping that spells a function of Cloudify's, for Evaluate.
func Calls(data any) any {
	switch data := data.(type) {
	case map[string]any:
		parsed := make(map[string]any, len(data))
		for key, v := range data {
			parsed[key] = Calls(v)
			if _, isFunction := (cloudify.Language{}).Functions()[key]; isFunction && len(data) == 1 {
				return &value.Call{Name: key, Args: parsed[key]}
			}
		}
		return parsed
	case []any:
		parsed := make([]any, len(data))
		for i, v := range data {
			parsed[i] = Calls(v)
		}
		return parsed
	}
	return data
}
