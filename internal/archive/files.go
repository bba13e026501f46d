// Package archive reads a blueprint's files from a folder or an archive, within
// limits and never from outside it, and writes them as a zip archive.
package archive

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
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

// Files holds each file's content by its slash-separated path.
type Files map[string][]byte

// gatherer fills Files within the limits.
type gatherer struct {
	files   Files
	size    int64
	entries int
}

// count is called for each entry of any kind, as empty folders cost time too.
func (g *gatherer) count() error {
	if g.entries++; g.entries > MaxFiles {
		return fmt.Errorf("the blueprint has more than %d files", MaxFiles)
	}
	return nil
}

func checkPath(name string) error {
	if len(name) > maxPath || strings.Count(name, "/") > maxDepth {
		return fmt.Errorf("the path %.60q has more than %d bytes or %d folders", name, maxPath, maxDepth)
	}
	return nil
}

func (g *gatherer) add(name string, size int64, content io.Reader) error {
	if err := checkPath(name); err != nil {
		return err
	}
	if g.size += size; size < 0 || size > MaxSize || g.size > MaxSize {
		return fmt.Errorf("the blueprint's files come to more than %d MiB, at %s", MaxSize>>20, name)
	}
	// Reading to the end has an archive verify its checksum.
	data, err := io.ReadAll(io.LimitReader(content, size+1))
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	g.files[name] = data
	return nil
}

// Zip writes the files under the folder top, which may be "".
func (f Files) Zip(top string) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: path.Join(top, name), Method: method(f[name])})
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

// method stores small files as they are: setting up a compressor costs more than they do.
func method(data []byte) uint16 {
	if len(data) < 64<<10 {
		return zip.Store
	}
	return zip.Deflate
}

// Digest is the same for the same names and contents.
func (f Files) Digest() string {
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(digest, "%q %d\n%s", name, len(f[name]), f[name])
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// Open returns the files of a zip archive as they are named in it.
func Open(zipped []byte) (fs.FS, error) {
	return zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
}

// Candidates names the files that could be the main one, for a message.
func (f Files) Candidates() string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if path.Dir(name) == "." && slices.Contains([]string{".yaml", ".yml", ".json", ".template"}, path.Ext(name)) {
			names = append(names, name)
		}
	}
	return fmt.Sprintf("%q", names[:min(len(names), 20)])
}

// From returns the archive at a path in files, or one made of the folder there.
func From(files fs.FS, location string) ([]byte, error) {
	if info, err := fs.Stat(files, location); err != nil || !info.IsDir() {
		return fs.ReadFile(files, location)
	}
	folder, err := fs.Sub(files, location)
	if err != nil {
		return nil, err
	}
	found := Files{}
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found[name], err = fs.ReadFile(folder, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return found.Zip("blueprint")
}

// Under returns a zip archive with all its files moved into the folder top.
func Under(top string, zipped []byte) ([]byte, error) {
	r, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, file := range r.File {
		file.Name = path.Join(top, file.Name)
		if err := w.Copy(file); err != nil {
			return nil, err
		}
	}
	err = w.Close()
	return out.Bytes(), err
}
