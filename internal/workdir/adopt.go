package workdir

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/store"
)

const maxPath = 1024

// Check reads all of another manager's folder, whose paths are known to stay inside it. It returns its digest.
func Check(zipped *zip.Reader) (string, error) {
	if len(zipped.File) > MaxFiles {
		return "", fmt.Errorf("it has more than %d files", MaxFiles)
	}
	var size uint64
	isFolder := map[string]bool{}
	for _, file := range zipped.File {
		name := path.Clean(file.Name)
		_, repeated := isFolder[name]
		isFolder[name], size = file.Mode().IsDir(), size+file.UncompressedSize64
		switch {
		case size > MaxSize:
			return "", fmt.Errorf("it holds more than %d GiB", MaxSize>>30)
		case repeated || len(name) > maxPath || strings.Contains(name, "\x00") || name == "." && !isFolder[name]:
			return "", fmt.Errorf("the path %.80q is repeated, too long or not valid", name)
		}
	}
	digest := sha256.New()
	for _, file := range zipped.File {
		for outer := path.Dir(path.Clean(file.Name)); outer != "."; outer = path.Dir(outer) {
			if folder, listed := isFolder[outer]; listed && !folder {
				return "", fmt.Errorf("%q lies under a file or a link", file.Name)
			}
		}
		described, err := describe(file, io.Discard)
		if err != nil {
			return "", fmt.Errorf("%s: %w", file.Name, err)
		}
		fmt.Fprintln(digest, described)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// describe writes a regular file's content.
func describe(file *zip.File, content io.Writer) (store.WorkFile, error) {
	described := store.WorkFile{Path: path.Clean(file.Name), Mode: file.Mode()&(fs.ModeType|fs.ModePerm) | 0o600}
	if file.Mode().IsDir() {
		return described, nil
	}
	from, err := file.Open()
	if err != nil {
		return described, err
	}
	defer from.Close()
	if file.Mode().IsRegular() {
		sum := sha256.New()
		_, err = io.Copy(io.MultiWriter(content, sum), from)
		described.SHA256 = fmt.Sprintf("%x", sum.Sum(nil))
		return described, err
	}
	target, err := io.ReadAll(io.LimitReader(from, maxPath+1))
	described.Link = string(target)
	if file.Mode().Type() != fs.ModeSymlink || len(target) == 0 || len(target) > maxPath || !utf8.Valid(target) {
		return described, fmt.Errorf("it is no file, folder or link: %w", fs.ErrInvalid)
	}
	return described, err
}

// Fill stores the files of a folder that has passed Check. Each transaction that stores some begins with guard.
// Large ones pass through a spool in scratch.
func Fill(
	ctx context.Context, s *store.Store, key store.DeploymentKey, zipped *zip.Reader, scratch string,
	guard func(*store.Tx) error,
) error {
	var files []store.WorkFile
	var size int
	for i, file := range zipped.File {
		described, err := stage(ctx, s, file, scratch)
		if err != nil {
			return err
		} else if described.Path != "." {
			files, size = append(files, described), size+len(described.Content.Inline)
		}
		if size < batchBytes && len(files) < batchFiles && i < len(zipped.File)-1 {
			continue
		}
		err = s.Update(ctx, func(tx *store.Tx) error {
			for _, file := range files {
				tx.Workdirs().PutFile(key, file)
			}
			return guard(tx)
		})
		if err != nil {
			return err
		}
		files, size = nil, 0
	}
	return nil
}

func stage(ctx context.Context, s *store.Store, file *zip.File, scratch string) (store.WorkFile, error) {
	spool := archive.Spool{Folder: scratch}
	defer spool.Close()
	described, err := describe(file, &spool)
	if err == nil && described.Mode.IsRegular() {
		described.Content, err = s.StageArchive(ctx, spool.Content())
	}
	return described, err
}
