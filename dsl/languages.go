package dsl

import (
	"maps"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/internal/cloudify"
	"github.com/cfy-go/cfy-go/dsl/internal/expr"
	"github.com/cfy-go/cfy-go/dsl/internal/frontend"
	"github.com/cfy-go/cfy-go/dsl/internal/heat"
	"github.com/cfy-go/cfy-go/dsl/internal/tosca/lower"
	"github.com/cfy-go/cfy-go/internal/yaml"
)

// languages are asked in turn. The first also takes a file that none recognizes, to say what is wrong with it.
var languages = []frontend.Language{
	cloudify.Language{},
	heat.Language{Workflows: cloudify.StandardWorkflows},
}

func languageOf(root *yaml.Node) frontend.Language {
	for _, language := range languages {
		if language.Recognizes(root) {
			return language
		}
	}
	return languages[0]
}

// functions holds those of all languages, as a stored plan does not say which it came from.
var functions = sync.OnceValue(func() expr.Functions {
	all := lower.Functions()
	for _, language := range languages {
		maps.Copy(all, language.Functions())
	}
	return all
})
