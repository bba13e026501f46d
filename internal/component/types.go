package component

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

//go:embed types/standard.yaml
var types string

// Types returns the plugin's part of the standard types.
func Types() []dsl.TypeFile {
	return []dsl.TypeFile{{Package: dsl.StandardTypes, Source: types}}
}
