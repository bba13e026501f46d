package archive

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// PrivateMark is the file that keeps the folder that holds it out of uploads.
const PrivateMark = ".cfy-go-private"

// Folder finds all the files under dir but those of version control and of
// private folders. It returns the links that it left out because they lead
// outside dir or to nothing.
func Folder(dir string) (files Tree, leftOut []string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	w := &walker{root: root, gatherer: gatherer{what: "blueprint", files: Tree{}}}
	if _, err := root.Stat(PrivateMark); err == nil {
		return nil, nil, fmt.Errorf("%s is a data folder of cfy-go: keep the blueprint in a folder of its own", dir)
	}
	if err := fs.WalkDir(root.FS(), ".", w.visit); err != nil {
		return nil, nil, fmt.Errorf("%s is uploaded whole: %w", dir, err)
	}
	return w.files, w.leftOut, nil
}

type walker struct {
	gatherer
	root    *os.Root
	leftOut []string
	// linked holds the folders being walked through a link, to find a loop.
	linked []fs.FileInfo
}

func (w *walker) visit(name string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	if entry.IsDir() {
		if _, err := w.root.Stat(path.Join(name, PrivateMark)); err == nil || entry.Name() == ".git" {
			return fs.SkipDir
		}
		return w.count()
	}
	if err := w.count(); err != nil {
		return err
	}
	info, err := w.root.Stat(name)
	switch {
	case err != nil:
		w.leftOut = append(w.leftOut, name)
	case info.IsDir():
		return w.follow(name, info)
	case info.Mode().IsRegular():
		return w.add(name, content{info.Size(), func() (io.ReadCloser, error) { return os.OpenInRoot(w.root.Name(), name) }})
	}
	return nil
}

func (w *walker) follow(name string, folder fs.FileInfo) error {
	for _, outer := range w.linked {
		if os.SameFile(outer, folder) {
			return nil
		}
	}
	w.linked = append(w.linked, folder)
	defer func() { w.linked = w.linked[:len(w.linked)-1] }()
	return fs.WalkDir(w.root.FS(), name, w.visit)
}
