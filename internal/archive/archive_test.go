package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// tarGz takes "NAME" for a file that holds its name, and "NAME->TARGET" for a link.
func tarGz(entries ...string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, entry := range entries {
		if name, target, isLink := strings.Cut(entry, "->"); isLink {
			must(0, w.WriteHeader(&tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}))
		} else {
			must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))}))
			must(w.Write([]byte(name)))
		}
	}
	must(0, errors.Join(w.Close(), compressed.Close()))
	return out.Bytes()
}

func listing(files Files) string {
	var lines []string
	for name, data := range files {
		lines = append(lines, name+"="+string(data))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func TestUnpack(t *testing.T) {
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	must(w.CreateRaw(&zip.FileHeader{Name: "huge", UncompressedSize64: 1 << 40}))
	must(0, w.Close())
	var many []string
	for i := range MaxFiles + 1 {
		many = append(many, fmt.Sprint(i))
	}
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"one top folder":   {tarGz("./top/a", "top/s/b"), "a=./top/a s/b=top/s/b"},
		"no top folder":    {tarGz("a", "s/b"), "a=a s/b=s/b"},
		"made on a Mac":    {must(Files{"top/a": nil, "__MACOSX/top/._a": nil}.Zip("")), "a="},
		"made on Windows":  {must(Files{`top\s\b`: nil, `top\a`: nil}.Zip("")), "a= s/b="},
		"bzip2":            {must(base64.StdEncoding.DecodeString(tarBz2)), "a=x"},
		"links are copies": {tarGz("top/s/b", "top/c->s/b", "top/t->s"), "c=top/s/b s/b=top/s/b t/b=top/s/b"},
		"a loop of links":  {tarGz("a", "b->c", "c->b"), "a=a"},
		"parent path":      {tarGz("top/../../a"), "lies outside"},
		"absolute path":    {tarGz("/etc/a"), "lies outside"},
		"link to outside":  {tarGz("top/a->../../etc"), "leads outside"},
		"absolute link":    {tarGz("top/a->/etc"), "leads outside"},
		"too large":        {bomb.Bytes(), "more than 256 MiB"},
		"too many":         {tarGz(many...), "more than 20000 files"},
		"too long":         {tarGz(strings.Repeat("a", 70_000)), "more than 1024 bytes"},
		"too deep":         {tarGz(strings.Repeat("a/", 99) + "b"), "64 folders"},
		"cut short":        {tarGz(many[:500]...)[:2000], "unexpected EOF"},
		"empty":            {nil, "not a zip"},
	} {
		files, err := Unpack(c.archive)
		if (err == nil && listing(files) != c.want) || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %q, %v; want %q", name, listing(files), err, c.want)
		}
	}
}

// tarBz2 holds top/a, as Go has no bzip2 writer.
const tarBz2 = "QlpoOTFBWSZTWUCHk9UAAHDbgMmAYADlgAAIYADeQAgIIABUNIAANBoEkhGCMhpppq8xyEH0AQ" +
	"irY5kQpLdAhgYxw8T2EduIGwXmbmrWD6OaROp6REQHxdyRThQkECHk9UA="

func TestFolderStaysWithinItself(t *testing.T) {
	base := t.TempDir()
	for _, name := range []string{"outside", "bp/a", "bp/s/b", "bp/.git/config", "bp/data/" + PrivateMark, "bp/data/key"} {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(base, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(base, name), nil, 0o600))
	}
	for link, target := range map[string]string{"in": "a", "out": "../outside", "s/self": "."} {
		must(0, os.Symlink(target, filepath.Join(base, "bp", link)))
	}
	tree, leftOut, err := Folder(filepath.Join(base, "bp"))
	files := must(tree.Load())
	if err != nil || listing(files) != "a= in= s/b= s/self/b=" || !slices.Equal(leftOut, []string{"out"}) {
		t.Fatalf("got %q, left out %q, %v", listing(files), leftOut, err)
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(tarGz("top/a", "top/b->a"))
	f.Add(must(Files{"top/a": []byte("x")}.Zip("")))
	f.Fuzz(func(t *testing.T, data []byte) {
		files, _ := Unpack(data)
		for name := range files {
			if !filepath.IsLocal(name) {
				t.Fatalf("%q is outside", name)
			}
		}
	})
}
