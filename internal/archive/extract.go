package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
)

// ReadFile returns one file of the tree, unless it has more than limit bytes.
func (t Tree) ReadFile(name string, limit int64) ([]byte, error) {
	if t[name].size > limit {
		return nil, fmt.Errorf("%s is larger than %d KiB", name, limit>>10)
	}
	var data bytes.Buffer
	err := t.Copy(&data, name)
	return data.Bytes(), err
}

// WriteFolder writes the files into a folder, which it makes if need be, and never outside it.
func (t Tree) WriteFolder(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for name := range t {
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return err
		}
		file, err := root.Create(name)
		if err != nil {
			return err
		}
		if err := errors.Join(t.Copy(file, name), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// CheckZip fails unless raw is a zip archive whose paths all stay inside it. What is its name in messages.
func CheckZip(what string, raw *io.SectionReader) error {
	zipped, err := zip.NewReader(raw, raw.Size())
	for i := 0; err == nil && i < len(zipped.File); i++ {
		err = inside(what, zipped.File[i].Name)
	}
	return err
}
