package runner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// downloadPrefix begins the name of each private folder that holds what a deployment's script has
// downloaded with no destination. Such a file outlasts the run, as a later operation or a
// service may have been given its path.
func downloadPrefix(deploymentUID string) string {
	return fmt.Sprintf("cfy-%.8x-", sha256.Sum256([]byte(deploymentUID)))
}

// MakeDownloadFolder makes one of those folders.
func MakeDownloadFolder(deploymentUID string) (string, error) {
	return os.MkdirTemp("", downloadPrefix(deploymentUID))
}

// RemoveDownloads removes those folders from this machine, as a rendered file may hold secrets.
func RemoveDownloads(deploymentUID string) error {
	folders, err := fs.Glob(os.DirFS(os.TempDir()), downloadPrefix(deploymentUID)+"*")
	for _, name := range folders {
		err = errors.Join(err, os.RemoveAll(filepath.Join(os.TempDir(), name)))
	}
	return err
}
