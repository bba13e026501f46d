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

	"github.com/klauspost/compress/flate"
)

// Tree is a blueprint's files by their slash-separated paths. It knows where each one's
// content is, and holds none.
type Tree map[string]content

type content struct {
	size int64
	open func() (io.ReadCloser, error)
}

func section(from io.ReaderAt, offset, size int64) content {
	return content{size, func() (io.ReadCloser, error) {
		return io.NopCloser(io.NewSectionReader(from, offset, size)), nil
	}}
}

// In returns the files of the folder or the archive at a path in files. They last as long as spool.
func In(files fs.FS, location string, spool *Spool) (Tree, error) {
	info, err := fs.Stat(files, location)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		packed := Tree{location: contentIn(files, location, info)}
		if err := packed.Copy(spool, location); err != nil {
			return nil, err
		}
		return Read(spool.Content(), spool)
	}
	folder, err := fs.Sub(files, location)
	if err != nil {
		return nil, err
	}
	found := Tree{}
	return found, fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			found[name] = contentIn(folder, name, info)
		}
		return err
	})
}

func contentIn(files fs.FS, name string, info fs.FileInfo) content {
	return content{info.Size(), func() (io.ReadCloser, error) { return files.Open(name) }}
}

// Add puts in a file, which is read only when the tree is.
func (t Tree) Add(name string, data *io.SectionReader) { t[name] = section(data, 0, data.Size()) }

// Has tells whether there is a file at a path.
func (t Tree) Has(name string) bool { return t[name].open != nil }

// Names lists the paths in order.
func (t Tree) Names() []string { return slices.Sorted(maps.Keys(t)) }

// Copy writes the content of a file that the tree has.
func (t Tree) Copy(to io.Writer, name string) error {
	from, err := t[name].open()
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	defer from.Close()
	// Reading to the end has an archive verify its checksum.
	switch copied, err := io.Copy(to, io.LimitReader(from, t[name].size+1)); {
	case err != nil:
		return fmt.Errorf("copy %s: %w", name, err)
	case copied != t[name].size:
		return fmt.Errorf("%s changed while it was read", name)
	}
	return nil
}

// Load reads all the files into memory.
func (t Tree) Load() (Files, error) {
	files := make(Files, len(t))
	for name := range t {
		var data bytes.Buffer
		if err := t.Copy(&data, name); err != nil {
			return nil, err
		}
		files[name] = data.Bytes()
	}
	return files, nil
}

// Digest is the same for the same names and contents.
func (t Tree) Digest() (string, error) {
	digest := sha256.New()
	for _, name := range t.Names() {
		fmt.Fprintf(digest, "%q %d\n", name, t[name].size)
		if err := t.Copy(digest, name); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

// compressedFrom has small files stored as they are: setting up a compressor costs more than they do.
const compressedFrom = 64 << 10

// WriteZip writes the files under the folder top, which may be "".
func (t Tree) WriteZip(to io.Writer, top string) error {
	w := zip.NewWriter(to)
	// This compressor passes quickly over what is compressed already, as most large files are.
	w.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(to, flate.DefaultCompression)
	})
	for _, name := range t.Names() {
		header := &zip.FileHeader{Name: path.Join(top, name)}
		if t[name].size >= compressedFrom {
			header.Method = zip.Deflate
		}
		entry, err := w.CreateHeader(header)
		if err != nil {
			return err
		}
		if err := t.Copy(entry, name); err != nil {
			return err
		}
	}
	return w.Close()
}

// Zipped is WriteZip into a Spool in a folder. The caller closes it.
func (t Tree) Zipped(top, folder string) (*Spool, error) {
	return Spooled(folder, func(to io.Writer) error { return t.WriteZip(to, top) })
}

// Candidates names the files that could be the main one, for a message.
func (t Tree) Candidates() string {
	names := slices.DeleteFunc(t.Names(), func(name string) bool {
		return path.Dir(name) != "." ||
			!slices.Contains([]string{".yaml", ".yml", ".json", ".template", ".hot"}, path.Ext(name))
	})
	return fmt.Sprintf("%q", names[:min(len(names), 20)])
}
