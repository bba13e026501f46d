package dsl

import (
	"maps"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// languages are asked in turn.
var languages = []frontend.Language{
	tosca.Language{},
	cloudify.Language{},
	heat.Language{Workflows: cloudify.StandardWorkflows},
}

func languageOf(root *yaml.Node) frontend.Language {
	for _, language := range languages {
		if language.Recognizes(root) {
			return language
		}
	}
	return cloudify.Language{} // which says what is wrong with the file
}

// functions holds those of all languages, as a stored plan does not say which it came from.
var functions = sync.OnceValue(func() expr.Functions {
	all := expr.Functions{}
	for _, language := range languages {
		maps.Copy(all, language.Functions())
	}
	return all
})
