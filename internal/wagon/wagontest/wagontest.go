// Package wagontest makes small wagons for tests, with no Python and no network.
package wagontest

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/wagon"
)

// Files returns those of a wagon that has one wheel, of the given modules by their paths.
// It is for any platform and any Python 3, unless m says otherwise.
func Files(m wagon.Metadata, modules archive.Files) (archive.Files, error) {
	stem := strings.ReplaceAll(m.Package, "-", "_") + "-" + m.Version
	info := stem + ".dist-info/"
	content := archive.Files{
		info + "METADATA": fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n", m.Package, m.Version),
		info + "WHEEL":    []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
		info + "RECORD":   nil,
	}
	maps.Copy(content, modules)
	wheel, err := content.Zip("")
	if err != nil {
		return nil, err
	}
	name := stem + "-py3-none-any.whl"
	m.Wheels = append(m.Wheels, name)
	metadata, err := json.Marshal(m)
	return archive.Files{"package.json": metadata, wagon.WheelFolder + "/" + name: wheel}, err
}

// Make returns Files as a wagon.
func Make(m wagon.Metadata, modules archive.Files) ([]byte, error) {
	files, err := Files(m, modules)
	if err != nil {
		return nil, err
	}
	return files.Zip(m.Package)
}

// Pythons returns a folder for the PATH, whose programs only tell the versions that are given for their names.
func Pythons(t testing.TB, versions map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, version := range versions {
		script := "#!/bin/sh\necho " + version + " \"$0\"\n"
		if err := os.WriteFile(filepath.Join(folder, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
