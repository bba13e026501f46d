package cfygo

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/store"
)

var rewriteFixture = flag.Bool("rewrite-fixture", false,
	"write the stored fixture of the present format anew, which is right only until a release has that format")

func TestEachFormatOfTheStoreIsStillRead(t *testing.T) {
	for format := 1; format <= store.FormatVersion; format++ {
		fixture, err := filepath.Abs(filepath.Join("testdata", "formats", strconv.Itoa(format)))
		if err != nil {
			t.Fatal(err)
		}
		run := func(script string) {
			t.Run(strconv.Itoa(format), func(t *testing.T) {
				runScripts(t, "testdata/formats/"+script, func(_ *testing.T, env *testscript.Env) {
					env.Setenv("FIXTURE", fixture)
				})
			})
		}
		if *rewriteFixture && format == store.FormatVersion {
			if err := os.MkdirAll(fixture, 0o755); err != nil {
				t.Fatal(err)
			}
			run("write.txtar")
		}
		run("read.txtar")
	}
}

func TestUpdatesThatFormat1LeftUnfinishedGoOn(t *testing.T) {
	fixture, err := filepath.Abs(filepath.Join("testdata", "formats", "1"))
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/formats/updating.txtar", func(_ *testing.T, env *testscript.Env) {
		env.Setenv("FIXTURE", fixture)
	})
}
