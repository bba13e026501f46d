package script

import (
	_ "embed"

	"github.com/cfy-go/cfy-go/dsl"
)

var (
	//go:embed types/script.yaml
	declaration string
	//go:embed types/filesystem.yaml
	fileSystemTypes string
)

// typeFiles returns the plugin's declaration, and the standard types that are
// implemented by scripts.
func typeFiles() []dsl.TypeFile {
	return []dsl.TypeFile{
		{Package: "cloudify-script-plugin", Source: declaration},
		{Package: dsl.StandardTypes, Source: fileSystemTypes},
	}
}
