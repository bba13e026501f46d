package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// ErrFormat tells that the data is no archive that Unpack reads.
var ErrFormat = errors.New("the file is not a zip, tar, tar.gz or tar.bz2 archive")

// unpacker turns links into copies, so that no later reader meets one.
type unpacker struct {
	gatherer
	// links maps each link to its target's path in the archive.
	links map[string]string
	// spool takes the files of a tar archive, which can be read only in order.
	spool *Spool
}

// Unpack is Read into memory.
func Unpack(data []byte) (Files, error) {
	var spool Spool
	defer spool.Close()
	files, err := Read(Bytes(data), &spool)
	if err != nil {
		return nil, err
	}
	return files.Load()
}

// Read finds an archive's files, which last as long as it and spool. If all of it is
// in one top folder, paths start inside that.
func Read(raw *io.SectionReader, spool *Spool) (Tree, error) { return ReadAs("blueprint", raw, spool) }

// ReadAs is Read for an archive that messages call what.
func ReadAs(what string, raw *io.SectionReader, spool *Spool) (Tree, error) {
	u := &unpacker{gatherer: gatherer{what: what, files: Tree{}}, links: map[string]string{}, spool: spool}
	if err := u.read(raw); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(u.links)) {
		if err := u.copyLinked(name); err != nil {
			return nil, err
		}
	}
	return withoutTop(u.files), nil
}

func (u *unpacker) read(raw *io.SectionReader) error {
	stream := bufio.NewReaderSize(io.NewSectionReader(raw, 0, raw.Size()), 64<<10)
	data, _ := stream.Peek(3) // a failure is met again
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		return u.readZip(raw)
	case bytes.HasPrefix(data, []byte("BZh")):
		return u.readTar(bzip2.NewReader(stream))
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		inflated, err := gzip.NewReader(stream)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrFormat, err)
		}
		return u.readTar(inflated)
	}
	return u.readTar(stream)
}

func (u *unpacker) readZip(raw *io.SectionReader) error {
	zipped, err := zip.NewReader(raw, raw.Size())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFormat, err)
	}
	for _, file := range zipped.File {
		var target strings.Builder
		if file.Mode()&fs.ModeSymlink != 0 {
			link := Tree{file.Name: {min(file.FileInfo().Size(), maxPath), file.Open}}
			if err := link.Copy(&target, file.Name); err != nil {
				return err
			}
		}
		// Archivers on Windows write its separator.
		name := strings.ReplaceAll(file.Name, `\`, "/")
		if _, err := u.entry(name, file.FileInfo(), target.String(), file.Open); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) readTar(stream io.Reader) error {
	// Headers and skipped entries expand too.
	tarred := tar.NewReader(io.LimitReader(stream, 2*MaxSize))
	for {
		header, err := tarred.Next()
		switch {
		case errors.Is(err, io.EOF) && u.entries > 0:
			return nil
		case err != nil && u.entries == 0:
			return ErrFormat
		case err != nil:
			return fmt.Errorf("the archive is damaged, or expands to more than %d MiB: %w", MaxSize>>20, err)
		case header.Typeflag == tar.TypeXGlobalHeader:
			err = u.count()
		case header.Typeflag == tar.TypeLink:
			u.links[path.Clean(header.Name)] = path.Clean(header.Linkname)
			if err = u.count(); err == nil {
				err = inside(u.what, header.Name)
			}
		default:
			err = u.spoolEntry(header, tarred)
		}
		if err != nil {
			return err
		}
	}
}

func inside(what, name string) error {
	if !fs.ValidPath(path.Clean(name)) {
		return fmt.Errorf("the archive's entry %q lies outside the %s, or its name is not UTF-8", name, what)
	}
	return checkPath(name)
}

func (u *unpacker) spoolEntry(header *tar.Header, data io.Reader) error {
	spooled := section(u.spool, u.spool.size, header.Size)
	isFile, err := u.entry(header.Name, header.FileInfo(), header.Linkname, spooled.open)
	if !isFile || err != nil {
		return err
	}
	if _, err := io.CopyN(u.spool, data, header.Size); err != nil {
		return fmt.Errorf("read %s: %w", header.Name, err)
	}
	return nil
}

func (u *unpacker) entry(
	name string, info fs.FileInfo, target string, open func() (io.ReadCloser, error),
) (isFile bool, err error) {
	if err := u.count(); err != nil {
		return false, err
	}
	if err := inside(u.what, name); err != nil {
		return false, err
	}
	isFolder := info.IsDir() || strings.HasSuffix(name, "/")
	name = path.Clean(name)
	switch {
	case isFolder || isFinderLitter(name):
	case path.IsAbs(target):
		u.links[name] = target
	case target != "":
		u.links[name] = path.Join(path.Dir(name), target)
	case info.Mode().IsRegular():
		return true, u.add(name, content{info.Size(), open})
	}
	return false, nil
}

// isFinderLitter finds what macOS adds beside an archive's top folder.
func isFinderLitter(name string) bool {
	return strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), "._")
}

func (u *unpacker) copyLinked(name string) error {
	const maxHops = 8
	target := u.links[name]
	for hops := 0; u.links[target] != "" && hops < maxHops; hops++ {
		target = u.links[target]
	}
	if !fs.ValidPath(target) {
		return fmt.Errorf("the archive's link %q leads outside the %s", name, u.what)
	}
	for _, file := range slices.Collect(maps.Keys(u.files)) {
		if rest, under := strings.CutPrefix(file, target); under && (rest == "" || rest[0] == '/') {
			if err := u.count(); err != nil {
				return err
			}
			if err := u.add(name+rest, u.files[file]); err != nil {
				return err
			}
		}
	}
	return nil
}

func withoutTop(files Tree) Tree {
	inner, top := make(Tree, len(files)), ""
	for name, data := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested || (top != "" && folder != top) {
			return files
		}
		top, inner[rest] = folder, data
	}
	return inner
}
