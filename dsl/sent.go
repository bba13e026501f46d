package dsl

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/dsl/internal/source"
)

// SentFiles is the file of a Source that holds, as a JSON mapping, the files that Heat's client has sent with a
// template. If it is there, each reference is a key of that mapping as it stands, and no path.
const SentFiles = "(files)"

// SentLabel goes before the names of such a Source's files in positions.
const SentLabel = source.Sent

func (s Source) isSent() bool {
	if s.Files == nil {
		return false
	}
	_, err := fs.Stat(s.Files, SentFiles)
	return err == nil
}

// fetchSent answers from SentFiles. As Heat does, it has the URLs fetched that are not there.
func (s Source) fetchSent(fetch source.Fetch) source.Fetch {
	read := sync.OnceValues(func() (files map[string]string, err error) {
		data, err := fs.ReadFile(s.Files, SentFiles)
		if err != nil {
			return nil, err
		}
		return files, json.Unmarshal(data, &files)
	})
	return func(ctx context.Context, location string) ([]byte, error) {
		name := strings.TrimPrefix(location, source.Sent)
		files, err := read()
		if text, sent := files[name]; sent || err != nil {
			return []byte(text), err
		} else if source.IsWeb(name) {
			return source.Location{Path: name}.Read(ctx, fetch)
		}
		return nil, errors.New("it is not among the files that were sent")
	}
}
