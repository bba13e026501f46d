package component

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

//go:embed types/standard.yaml
var types string

// Types returns the plugin's part of the standard types.
func Types() []plan.TypeFile {
	return []plan.TypeFile{{Package: plan.StandardTypes, Source: types}}
}
