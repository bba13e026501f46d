//go:build cloud

package cfygo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestUpstreamPlugins runs Cloudify's own plugins, from the folder that CFY_GO_TEST_WAGONS names.
func TestUpstreamPlugins(t *testing.T) {
	folder := os.Getenv("CFY_GO_TEST_WAGONS")
	if folder == "" {
		t.Skip("CFY_GO_TEST_WAGONS names no folder")
	}
	testdata, err := filepath.Abs("testdata/upstream")
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/upstream", func(t *testing.T, env *testscript.Env) {
		startFakes(t, env)
		useRealCloud(t, env)
		env.Setenv("WAGONS", folder)
		env.Setenv("TESTDATA", testdata)
		env.Setenv("PATH", filepath.Join(testdata, "bin")+string(filepath.ListSeparator)+env.Getenv("PATH"))
	})
}
