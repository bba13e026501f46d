package script

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

var (
	//go:embed types/script.yaml
	declaration string
	//go:embed types/filesystem.yaml
	fileSystemTypes string
)

// typeFiles returns the plugin's declaration, and the standard types that are
// implemented by scripts.
func typeFiles() []plan.TypeFile {
	return []plan.TypeFile{
		{Package: "cloudify-script-plugin", Source: declaration},
		{Package: plan.StandardTypes, Source: fileSystemTypes},
	}
}
