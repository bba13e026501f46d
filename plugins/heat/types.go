package heat

import (
	"embed"
	"io/fs"
	"slices"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/plan"
)

//go:embed types/*.yaml
var typeFolder embed.FS

// typeFiles returns the schemas of the resource types.
var typeFiles = sync.OnceValue(func() (files []plan.TypeFile) {
	names, _ := fs.Glob(typeFolder, "types/*.yaml") // what is embedded can always be read
	for _, name := range names {
		source, _ := typeFolder.ReadFile(name)
		files = append(files, plan.TypeFile{Package: plan.ResourceTypes, Source: string(source)})
	}
	return slices.Clip(files)
})
