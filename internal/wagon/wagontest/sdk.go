package wagontest

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/wagon"
)

// WheelsVariable names a folder with the wheels of upstream's SDK and of all that it needs.
const WheelsVariable = "CFY_GO_TEST_SDK"

// WithSDK returns the file of a wagon that can be run, of version 1.0 of the modules in a folder, and
// a folder with its wheels. The SDK is in a folder too: as wheels, or else as modules.
func WithSDK(t testing.TB, pkg, modules, sdk string) (file, wheels string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	load := func(folder string) archive.Files {
		tree, _, err := archive.Folder(folder)
		check(err)
		files, err := tree.Load()
		check(err)
		return files
	}
	files := archive.Files{}
	var err error
	if given, _ := fs.Glob(os.DirFS(sdk), "*.whl"); len(given) > 0 {
		for name, wheel := range load(sdk) {
			files[wagon.WheelFolder+"/"+name] = wheel
		}
	} else {
		files, err = Files(wagon.Metadata{Package: "cloudify-common", Version: "0"}, load(sdk))
		check(err)
	}
	own, err := Files(wagon.Metadata{Package: pkg, Version: "1.0"}, load(modules))
	check(err)
	maps.Copy(files, own)
	packed, err := files.Zip(pkg)
	check(err)
	folder := t.TempDir()
	file, wheels = filepath.Join(folder, pkg+".wgn"), filepath.Join(folder, wagon.WheelFolder)
	check(os.Mkdir(wheels, 0o700))
	check(os.WriteFile(file, packed, 0o600))
	for name, data := range files {
		check(os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return file, wheels
}
