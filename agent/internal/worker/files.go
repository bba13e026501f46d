package worker

import (
	"io"
	"io/fs"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
)

// files reads the blueprint's files from the manager, a page at a time.
type files struct{ engine *engine }

func (f files) Open(name string) (fs.File, error) {
	answer, err := f.engine.ask(f.engine.ctx, wire.Question{Topic: wire.Stat, Path: name})
	if err != nil {
		return nil, err
	}
	return &file{
		engine: f.engine, path: name, info: info{answer.Files[0]}, entries: answer.Files[1:], page: answer.Data,
	}, nil
}

type file struct {
	engine  *engine
	path    string
	info    info
	entries []wire.File
	// page is what has been fetched from offset on.
	page   []byte
	offset int64
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (*file) Close() error                 { return nil }

func (f *file) Read(p []byte) (int, error) {
	if len(f.page) == 0 && f.offset < f.info.Bytes {
		answer, err := f.engine.ask(f.engine.ctx, wire.Question{Topic: wire.Read, Path: f.path, Offset: f.offset})
		if err != nil {
			return 0, err
		}
		f.page = answer.Data
	}
	if len(f.page) == 0 {
		return 0, io.EOF
	}
	n := copy(p, f.page)
	f.page, f.offset = f.page[n:], f.offset+int64(n)
	return n, nil
}

func (f *file) ReadDir(n int) (entries []fs.DirEntry, _ error) {
	if n > 0 && len(f.entries) == 0 {
		return nil, io.EOF
	}
	for len(f.entries) > 0 && (n <= 0 || len(entries) < n) {
		entries, f.entries = append(entries, fs.FileInfoToDirEntry(info{f.entries[0]})), f.entries[1:]
	}
	return entries, nil
}

type info struct{ wire.File }

func (i info) Name() string      { return i.Base }
func (i info) Size() int64       { return i.Bytes }
func (i info) Mode() fs.FileMode { return i.Bits }
func (i info) IsDir() bool       { return i.Bits.IsDir() }
func (info) ModTime() time.Time  { return time.Time{} }
func (info) Sys() any            { return nil }
