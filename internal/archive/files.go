// Package archive reads a blueprint's files from a folder or an archive, within
// limits and never from outside it, and writes them as a zip archive.
package archive

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// The limits of one blueprint.
const (
	// MaxSize bounds an archive, and also what it expands to.
	MaxSize  = 256 << 20
	MaxFiles = 20_000
	// A reader makes an entry for each folder on each path, so these bound its work.
	maxPath, maxDepth = 1024, 64
)

// Files holds each file's content by its slash-separated path. It is for what is small.
type Files map[string][]byte

// gatherer fills a Tree within the limits.
type gatherer struct {
	// what names the whole in messages.
	what    string
	files   Tree
	size    int64
	entries int
}

// count is called for each entry of any kind, as empty folders cost time too.
func (g *gatherer) count() error {
	g.entries++
	if g.entries > MaxFiles {
		return fmt.Errorf("the %s has more than %d files", g.what, MaxFiles)
	}
	return nil
}

func checkPath(name string) error {
	if len(name) > maxPath || strings.Count(name, "/") > maxDepth {
		return fmt.Errorf("the path %.60q has more than %d bytes or %d folders", name, maxPath, maxDepth)
	}
	return nil
}

func (g *gatherer) add(name string, c content) error {
	if err := checkPath(name); err != nil {
		return err
	}
	g.size += c.size
	if c.size < 0 || c.size > MaxSize || g.size > MaxSize {
		return fmt.Errorf("the %s's files come to more than %d MiB, at %s", g.what, MaxSize>>20, name)
	}
	g.files[name] = c
	return nil
}

// Tree returns the same files.
func (f Files) Tree() Tree {
	t := make(Tree, len(f))
	for name, data := range f {
		t[name] = section(bytes.NewReader(data), 0, int64(len(data)))
	}
	return t
}

// Zip writes the files under the folder top, which may be "".
func (f Files) Zip(top string) ([]byte, error) {
	var out bytes.Buffer
	err := f.Tree().WriteZip(&out, top)
	return out.Bytes(), err
}

// Bytes reads data as the content of an archive.
func Bytes(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// Open returns the files of a zip archive as they are named in it.
func Open(zipped *io.SectionReader) (fs.FS, error) { return zip.NewReader(zipped, zipped.Size()) }

// WriteUnder writes a zip archive with all its files moved into the folder top, and some replaced.
func WriteUnder(to io.Writer, top string, zipped *io.SectionReader, replaced map[string][]byte) error {
	r, err := zip.NewReader(zipped, zipped.Size())
	if err != nil {
		return err
	}
	w := zip.NewWriter(to)
	for _, file := range r.File {
		text, isReplaced := replaced[file.Name]
		file.Name = path.Join(top, file.Name)
		if isReplaced {
			err = writeFile(w, file.Name, text)
		} else {
			err = w.Copy(file)
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

func writeFile(w *zip.Writer, name string, text []byte) error {
	file, err := w.Create(name)
	if err == nil {
		_, err = file.Write(text)
	}
	return err
}
