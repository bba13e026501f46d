package datadir

import (
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

// DraftSuffix ends the pattern of each temporary file in a data folder.
const DraftSuffix = ".draft*"

var draftName = regexp.MustCompile(`^(.+)\.draft[0-9]+$`)

// hold keeps a folder's drafts from being taken for leftovers, until release is called.
// Where a folder cannot be locked, nothing is ever taken for one.
func hold(folder string) (release func()) {
	file, err := os.Open(folder)
	if err != nil {
		return func() {}
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_SH)
	return func() { file.Close() }
}

// unheld calls use while no living process holds a folder, or not at all.
func unheld(folder string, use func()) {
	file, err := os.Open(folder)
	if err != nil {
		return
	}
	defer file.Close()
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		use()
	}
}

// clearDrafts removes those that killed processes left in a folder: of one file, or with "" of all.
// What cannot be removed is tried again by the next process.
func clearDrafts(folder, of string) {
	unheld(folder, func() {
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if name := draftName.FindStringSubmatch(entry.Name()); name != nil && (of == "" || name[1] == of) {
				_ = os.Remove(filepath.Join(folder, entry.Name()))
			}
		}
	})
}

const scratchPattern = "cfy-go-check*"

// Scratch makes a temporary data folder, and removes those that killed processes left.
func Scratch() (d Dir, remove func(), err error) {
	earlier, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPattern, StoreFile+DraftSuffix))
	for _, draft := range earlier {
		unheld(filepath.Dir(draft), func() { _ = os.RemoveAll(filepath.Dir(draft)) })
	}
	folder, err := os.MkdirTemp("", scratchPattern)
	return Dir(folder), func() { _ = os.RemoveAll(folder) }, err
}
