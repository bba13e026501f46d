package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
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
}

// Unpack reads an archive. If all of it is in one top folder, paths start inside that.
func Unpack(data []byte) (Files, error) {
	u := &unpacker{gatherer: gatherer{files: Files{}}, links: map[string]string{}}
	if err := u.read(data); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(u.links)) {
		if err := u.copyLinked(name); err != nil {
			return nil, err
		}
	}
	return withoutTop(u.files), nil
}

func (u *unpacker) read(data []byte) error {
	raw := bytes.NewReader(data)
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		return u.readZip(raw)
	case bytes.HasPrefix(data, []byte("BZh")):
		return u.readTar(bzip2.NewReader(raw))
	case bytes.HasPrefix(data, []byte("\x1f\x8b")):
		inflated, err := gzip.NewReader(raw)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrFormat, err)
		}
		return u.readTar(inflated)
	}
	return u.readTar(raw)
}

func (u *unpacker) readZip(raw *bytes.Reader) error {
	zipped, err := zip.NewReader(raw, raw.Size())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrFormat, err)
	}
	for _, file := range zipped.File {
		content, err := file.Open()
		if err != nil {
			return fmt.Errorf("read %s: %w", file.Name, err)
		}
		var target []byte
		if file.Mode()&fs.ModeSymlink != 0 {
			target, err = io.ReadAll(io.LimitReader(content, 4096))
		}
		if err == nil {
			// Archivers on Windows write its separator.
			err = u.entry(strings.ReplaceAll(file.Name, `\`, "/"), file.FileInfo(), string(target), content)
		}
		if err = errors.Join(err, content.Close()); err != nil {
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
			err = cmp.Or(u.count(), inside(header.Name))
		default:
			err = u.entry(header.Name, header.FileInfo(), header.Linkname, tarred)
		}
		if err != nil {
			return err
		}
	}
}

func inside(name string) error {
	if !fs.ValidPath(path.Clean(name)) {
		return fmt.Errorf("the archive's entry %q lies outside the blueprint, or its name is not UTF-8", name)
	}
	return checkPath(name)
}

func (u *unpacker) entry(name string, info fs.FileInfo, target string, content io.Reader) error {
	if err := cmp.Or(u.count(), inside(name)); err != nil {
		return err
	}
	isFolder := info.IsDir() || strings.HasSuffix(name, "/")
	switch name = path.Clean(name); {
	case isFolder || isFinderLitter(name):
	case path.IsAbs(target):
		u.links[name] = target
	case target != "":
		u.links[name] = path.Join(path.Dir(name), target)
	case info.Mode().IsRegular():
		return u.add(name, info.Size(), content)
	}
	return nil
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
		return fmt.Errorf("the archive's link %q leads outside the blueprint", name)
	}
	for _, file := range slices.Collect(maps.Keys(u.files)) {
		if rest, under := strings.CutPrefix(file, target); under && (rest == "" || rest[0] == '/') {
			data := u.files[file]
			if err := cmp.Or(u.count(), u.add(name+rest, int64(len(data)), bytes.NewReader(data))); err != nil {
				return err
			}
		}
	}
	return nil
}

func withoutTop(files Files) Files {
	inner, top := make(Files, len(files)), ""
	for name, data := range files {
		folder, rest, nested := strings.Cut(name, "/")
		if !nested || (top != "" && folder != top) {
			return files
		}
		top, inner[rest] = folder, data
	}
	return inner
}
