package workdir

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/cfy-go/cfy-go/internal/store"
)

// write makes the copy's files. Links come last, so that nothing is written through one.
func (c *localCopy) write(ctx context.Context, files []store.WorkFile, former []string) error {
	if err := os.MkdirAll(c.path, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.path)
	if err != nil {
		return err
	}
	defer root.Close()
	var links []store.WorkFile
	for _, file := range files {
		err := root.MkdirAll(path.Dir(file.Path), 0o700)
		switch {
		case err != nil:
		case file.Mode.IsDir():
			err = root.MkdirAll(file.Path, file.Mode.Perm()|0o700)
		case file.Mode.IsRegular():
			err = c.writeFile(ctx, root, file)
		default:
			links = append(links, file)
		}
		if err != nil {
			return err
		}
	}
	for _, link := range links {
		if err := root.Symlink(c.relocate(link.Link, former), link.Path); err != nil {
			return err
		}
	}
	if len(files) > 0 {
		syscall.Sync() // or a power cut could leave empty files, which would then be saved
	}
	return nil
}

func (c *localCopy) writeFile(ctx context.Context, root *os.Root, file store.WorkFile) error {
	content, err := store.Read(ctx, c.store, func(v *store.View) (store.Archive, error) {
		return v.Workdirs().Content(c.key, file)
	})
	if err != nil {
		return err
	}
	written, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(written, c.store.OpenArchive(content))
	return errors.Join(err, written.Chmod(file.Mode&fs.ModePerm), written.Close())
}

// relocate keeps a link into the folder leading there.
func (c *localCopy) relocate(target string, former []string) string {
	for _, old := range former {
		if rest, inside := strings.CutPrefix(target+"/", old+"/"); inside {
			return path.Join(c.path, rest)
		}
	}
	return target
}
