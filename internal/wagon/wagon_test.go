package wagon_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/wagon"
	"github.com/cfy-go/cfy-go/internal/wagon/wagontest"
)

const wheel = "wheels/my_plugin-1.2-py3-none-any.whl"

func sample(t *testing.T) archive.Files {
	t.Helper()
	files, err := wagontest.Files(wagon.Metadata{Package: "my-plugin", Version: "1.2", Pythons: []string{"py311"}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func tarred(t *testing.T, files archive.Files) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	for name, data := range files {
		if err := w.WriteHeader(&tar.Header{Name: "top/" + name, Size: int64(len(data))}); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write(data); err != nil {
			t.Fatal(err)
		}
	}
	w.Close()
	zipped.Close()
	return out.Bytes()
}

func TestAWagonIsReadAndUnpacked(t *testing.T) {
	files := sample(t)
	zipped, err := files.Zip("top")
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{zipped, tarred(t, files)} {
		w, err := wagon.Read(archive.Bytes(data), "")
		if err != nil {
			t.Fatal(err)
		}
		if w.Package != "my-plugin" || w.Version != "1.2" || w.Platform != "any" || !w.Holds("My_Plugin") || w.Holds("my") {
			t.Errorf("read %+v", w.Metadata)
		}
		folder := filepath.Join(t.TempDir(), "new")
		if err := w.Unpack(folder); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(filepath.Join(folder, wheel)); err != nil || !bytes.Equal(got, files[wheel]) {
			t.Errorf("the wheel was not unpacked: %v", err)
		}
		w.Close()
	}
}

func TestABrokenWagonIsRefusedByName(t *testing.T) {
	says := func(text string) func(archive.Files) {
		return func(f archive.Files) { f["package.json"] = []byte(text) }
	}
	escaping, _ := archive.Files{"../up.py": nil}.Zip("")
	for want, spoil := range map[string]func(archive.Files){
		"it has no package.json":             func(f archive.Files) { delete(f, "package.json") },
		"it lacks the wheel":                 func(f archive.Files) { delete(f, wheel) },
		"any.whl is broken":                  func(f archive.Files) { f[wheel] = f[wheel][:40] },
		`"top/../../x" lies outside the wag`: func(f archive.Files) { f["../../x"] = nil },
		`"../up.py" lies outside the wheel`:  func(f archive.Files) { f[wheel] = escaping },
		"is not the name of a wheel":         func(f archive.Files) { f["wheels/--x.whl"] = f[wheel] },
		"package.json is not valid":          says("{"),
		`"../a" is not the name`:             says(`{"package_name": "../a", "package_version": "1"}`),
		`"new" is not a version`:             says(`{"package_name": "a", "package_version": "new"}`),
		"no wheel of a itself":               says(`{"package_name": "a", "package_version": "1"}`),
	} {
		files := sample(t)
		spoil(files)
		if _, err := wagon.Read(archive.Bytes(tarred(t, files)), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyThisPlatformFits(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the tags are those of Linux on amd64")
	}
	for platform, fits := range map[string]bool{
		"any": true, "linux_x86_64": true, "manylinux_2_17_x86_64.manylinux2014_x86_64": true,
		"manylinux2014_aarch64": false, "win_amd64": false, "macosx_10_9_x86_64": false,
	} {
		if err := (wagon.Metadata{Platform: platform}).CheckPlatform(); (err == nil) != fits {
			t.Errorf("%s: %v", platform, err)
		}
	}
}

func TestTheNewestPythonThatFitsIsFound(t *testing.T) {
	t.Setenv("PATH", wagontest.Pythons(t, map[string]string{"python3": "3.12", "python3.9": "3.9", "python3.11": "3.11"}))
	for tags, want := range map[string]string{
		"py39 py311": "/python3.11", "py27 py39": "/python3.9", "py312": "/python3", "py3": "/python3", "": "/python3",
		"py36": "needs Python 3.6, and the python3 on the PATH is 3.12", "py27": "only Python 3 is supported",
	} {
		found, err := wagon.Metadata{Pythons: strings.Fields(tags)}.Interpreter(t.Context())
		if err == nil && !strings.HasSuffix(found.Path, want) || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want %s", tags, found, err, want)
		}
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := (wagon.Metadata{}).Interpreter(t.Context()); err == nil || !strings.Contains(err.Error(), "no python3") {
		t.Errorf("with no Python: %v", err)
	}
}

func TestEachVersionOfTheLanguageGetsItsFile(t *testing.T) {
	const all = "v2_plugin.yaml plugin_1_5.yaml plugin.yaml plugin_1_4.yaml"
	for _, c := range []struct{ names, language, want string }{
		{all, "1_3", "plugin.yaml"},
		{all, "1_4", "plugin_1_4.yaml"},
		{all, "", "plugin_1_5.yaml"},
		{"plugin.yaml plugin_1_4.yaml", "1_5", "plugin_1_4.yaml"},
		{"v2_plugin.yaml plugin_1_4.yaml", "1_3", "v2_plugin.yaml"},
		{"plugin_1_5.yaml plugin_1_4.yaml", "1_3", "plugin_1_4.yaml"},
	} {
		if got := wagon.TypeFileFor(strings.Fields(c.names), c.language); got != c.want {
			t.Errorf("%s of %s: got %s, want %s", c.language, c.names, got, c.want)
		}
	}
}

func TestALinkToPythonIsResolved(t *testing.T) {
	found, err := wagon.Metadata{}.Interpreter(t.Context())
	if err != nil {
		t.Skip(err)
	}
	if resolved, err := filepath.EvalSymlinks(found.Path); err != nil || resolved != found.Path {
		t.Errorf("%s leads to %s, %v", found.Path, resolved, err)
	}
}
