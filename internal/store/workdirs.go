package store

import (
	"errors"
	"io/fs"
)

// Workdir describes the working folder that a deployment's Python plugins share.
type Workdir struct {
	// Copy names the copy on a manager's disk that may be ahead of the store. Only that one is saved.
	Copy string `json:"copy"`
	// Paths are those at which the folder has had a copy.
	Paths []string `json:"paths"`
}

// WorkFile is a file, a folder or a link in a working folder.
type WorkFile struct {
	Path string      `json:"path"`
	Mode fs.FileMode `json:"mode"`
	// Link is a link's target.
	Link string `json:"link,omitempty"`
	// SHA256 is that of a file's content.
	SHA256 string `json:"sha256,omitempty"`
	// Content has no Inline, which is a record of its own.
	Content Archive `json:"content,omitzero"`
}

var (
	workdirs     = table[*Workdir]{"workdirs", "working folder"}
	workFiles    = table[WorkFile]{"work-files", "file"}
	workContents = table[[]byte]{"work-contents", "file"}
)

// WorkdirView reads working folders.
type WorkdirView struct{ v *View }

// WorkdirTx also writes them.
type WorkdirTx struct {
	WorkdirView
	tx *Tx
}

// Workdirs returns the view of working folders.
func (v *View) Workdirs() WorkdirView { return WorkdirView{v} }

// Workdirs returns the transaction's part for working folders.
func (tx *Tx) Workdirs() WorkdirTx { return WorkdirTx{WorkdirView{&tx.View}, tx} }

// Get returns a deployment's, which is zero until it has been used.
func (in WorkdirView) Get(k DeploymentKey) (*Workdir, error) {
	w, err := workdirs.get(in.v, k.key())
	if errors.Is(err, ErrNotFound) {
		return &Workdir{}, nil
	}
	return w, err
}

// Files lists what is in it, each folder before its content.
func (in WorkdirView) Files(k DeploymentKey) ([]WorkFile, error) {
	return workFiles.list(in.v, k.prefix())
}

// Content returns a file's, for OpenArchive.
func (in WorkdirView) Content(k DeploymentKey, file WorkFile) (content Archive, err error) {
	if content = file.Content; content.Chunks == "" {
		content.Inline, err = workContents.get(in.v, k.prefix()+file.Path)
	}
	return content, err
}

// Put stores w.
func (in WorkdirTx) Put(k DeploymentKey, w *Workdir) { workdirs.put(in.tx, k.key(), w) }

// PutFile adds or replaces a file, whose content has been staged.
func (in WorkdirTx) PutFile(k DeploymentKey, file WorkFile) {
	in.DeleteFile(k, file.Path)
	if file.Content.Chunks != "" {
		in.tx.fail(in.tx.Blueprints().checkStaged(file.Content))
		staged.delete(in.tx, file.Content.Chunks)
	} else if file.Mode.IsRegular() {
		workContents.put(in.tx, k.prefix()+file.Path, file.Content.Inline)
	}
	workFiles.put(in.tx, k.prefix()+file.Path, file)
}

// DeleteFile succeeds for a file that is not there too.
func (in WorkdirTx) DeleteFile(k DeploymentKey, path string) {
	key := k.prefix() + path
	file, err := workFiles.get(in.v, key)
	if errors.Is(err, ErrNotFound) {
		return
	}
	in.tx.fail(err)
	in.deleteChunks(file)
	workContents.delete(in.tx, key)
	workFiles.delete(in.tx, key)
}

func (in WorkdirTx) deleteChunks(file WorkFile) {
	if file.Content.Chunks != "" {
		chunks.deleteAll(in.tx, under(file.Content.Chunks))
	}
}

func (in WorkdirTx) delete(k DeploymentKey) {
	files, err := in.Files(k)
	in.tx.fail(err)
	for _, file := range files {
		in.deleteChunks(file)
	}
	workContents.deleteAll(in.tx, k.prefix())
	workFiles.deleteAll(in.tx, k.prefix())
	workdirs.delete(in.tx, k.key())
}
