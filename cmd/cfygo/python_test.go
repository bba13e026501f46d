package cfygo

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/wagon/wagontest"
)

// TestPythonPlugins gives its scripts a $WAGON of testdata/python/plugin with its $PLUGIN_YAML, and the folder of
// its $WHEELS. CFY_GO_TEST_SDK names a folder with the wheels of upstream's SDK, to use in place of our stand-in.
func TestPythonPlugins(t *testing.T) {
	if exec.Command("python3", "-c", "import ensurepip").Run() != nil {
		t.Skip("there is no python3 that can make an environment")
	}
	folder, err := filepath.Abs("testdata/python")
	if err != nil {
		t.Fatal(err)
	}
	wagon, wheels := wagontest.WithSDK(t, "probe-plugin", filepath.Join(folder, "plugin"), filepath.Join(folder, "sdk"))
	runScripts(t, "testdata/python", func(t *testing.T, env *testscript.Env) {
		startFakes(t, env)
		env.Setenv("WAGON", wagon)
		env.Setenv("WHEELS", wheels)
		env.Setenv("PLUGIN_YAML", filepath.Join(folder, "plugin.yaml"))
	})
}
