package cfygo

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/wagon/wagontest"
)

// TestPythonPlugins gives its scripts a $WAGON of testdata/python/plugin with its $PLUGIN_YAML, and a folder with
// the $WHEELS of that and our stand-in SDK. With wagontest.WheelsVariable, the wagon has upstream's SDK instead.
func TestPythonPlugins(t *testing.T) {
	if exec.Command("python3", "-c", "import ensurepip").Run() != nil {
		t.Skip("there is no python3 that can make an environment")
	}
	folder, err := filepath.Abs("testdata/python")
	if err != nil {
		t.Fatal(err)
	}
	wagon, wheels := wagontest.WithSDK(t, "probe-plugin", filepath.Join(folder, "plugin"), filepath.Join(folder, "sdk"))
	if upstream := os.Getenv(wagontest.WheelsVariable); upstream != "" {
		wagon, _ = wagontest.WithSDK(t, "probe-plugin", filepath.Join(folder, "plugin"), upstream)
	}
	runScripts(t, "testdata/python", func(t *testing.T, env *testscript.Env) {
		startFakes(t, env)
		env.Setenv("WAGON", wagon)
		env.Setenv("WHEELS", wheels)
		env.Setenv("PLUGIN_YAML", filepath.Join(folder, "plugin.yaml"))
	})
}
