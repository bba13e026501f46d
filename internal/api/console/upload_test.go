//go:build browser

package console_test

import (
	"os"
	"testing"
	"time"
)

func TestAnUploadFindsItsMainFile(t *testing.T) {
	const template = "heat_template_version: 2018-08-31\n"
	v, folder := visit(t), t.TempDir()
	v.signIn()

	v.upload("folder", "testdata/tuned")
	v.tick(".environments [value='env.yaml']", "")
	v.photograph("upload")
	v.confirm("Upload")
	v.see(".facts", "stack.yaml")
	v.see("td", "bob")

	v.upload("file", v.write(folder, "downloaded.zip", v.send("GET", "/blueprints/tuned/archive", "")))
	v.enter("environments", "large.yaml")
	v.confirm("Upload")
	v.see("h1", "downloaded")
	v.see(".facts", "stack.yaml")

	v.upload("file", v.write(folder, "stack.hot", template))
	v.confirm("Upload")
	v.see(".facts", "stack.hot")

	v.press("Blueprints")
	v.press("Upload")
	v.choose("file", v.write(folder, "one.yaml", template), v.write(folder, "two.yaml", template))
	v.see("datalist option", "")
	v.tick("[type=submit]", "Upload")
	v.see(".problem", `name the main file, such as one of ["one.yaml" "two.yaml"]`)
	v.enter("main", "two.yaml")
	v.confirm("Upload")
	v.see(".facts", "two.yaml")

	// A file that is mended after it was chosen is asked for again.
	mended := v.write(folder, "mended.yaml", template+"resources: 5\n")
	v.upload("file", mended)
	v.tick("[type=submit]", "Upload")
	v.see(".problem code", "mended.yaml:2")
	v.write(folder, "mended.yaml", template)
	v.must(os.Chtimes(mended, time.Time{}, time.Now().Add(time.Hour)))
	v.tick("[type=submit]", "Upload")
	v.see(".problem", "mended.yaml has changed or gone since you chose it. Choose it again.")
	v.choose("file", mended)
	v.see(".outcome:empty", "")
	v.confirm("Upload")
	v.see("h1", "mended")
	v.wantComplaints("400", "400")
}
