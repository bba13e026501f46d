package cfygo

import (
	"crypto/rand"
	"flag"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/internal/wagon/wagontest"
)

// makeWagon is the command
//
//	make-wagon [-platform TAG] [-python TAG] [-ballast BYTES] FILE PACKAGE VERSION [FOLDER]
//
// The wagon has one wheel, of the files in FOLDER.
func makeWagon(ts *testscript.TestScript, _ bool, args []string) {
	flags := flag.NewFlagSet("make-wagon", flag.ContinueOnError)
	platform, python := flags.String("platform", "any", ""), flags.String("python", "py3", "")
	ballast := flags.Int("ballast", 0, "")
	ts.Check(flags.Parse(args))
	modules := archive.Files{}
	if folder := flags.Arg(3); folder != "" {
		found, _, err := archive.Folder(ts.MkAbs(folder))
		ts.Check(err)
		modules, err = found.Load()
		ts.Check(err)
	}
	if *ballast > 0 {
		modules["ballast"] = make([]byte, *ballast)
		rand.Read(modules["ballast"])
	}
	data, err := wagontest.Make(wagon.Metadata{
		Package: flags.Arg(1), Version: flags.Arg(2), Platform: *platform, Pythons: strings.Split(*python, "."),
	}, modules)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(flags.Arg(0)), data, 0o600))
}
