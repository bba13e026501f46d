package plugins

import (
	"github.com/cfy-go/cfy-go/dsl/plan"
)

// Set is the plugins of one binary. An earlier one wins over a later one.
type Set []Plugin

// Find returns the plugin that has a function, and its operation, or nils.
func (s Set) Find(declared plan.Plugin, function string) (*Plugin, Operation) {
	for i := range s {
		if operation := s[i].Operations[function]; operation != nil {
			return &s[i], operation
		}
	}
	for i := range s {
		if s[i].Resolve == nil {
			continue
		}
		if operation := s[i].Resolve(declared, function); operation != nil {
			return &s[i], operation
		}
	}
	return nil, nil
}

// Types returns the type files of all the plugins.
func (s Set) Types() (files []plan.TypeFile) {
	for _, plugin := range s {
		files = append(files, plugin.Types...)
	}
	return files
}
