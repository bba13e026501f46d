// Package source finds and reads the files that a blueprint or template names.
// A path never leads out of the file system that it starts in.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/cfy-go/cfy-go/internal/yaml"
)

// Fetch returns what a URL holds.
type Fetch func(ctx context.Context, url string) ([]byte, error)

// Location is a path in Files, or a URL if Files is nil.
type Location struct {
	Files fs.FS
	Path  string
	// Label goes before Path in messages, to tell file systems apart.
	Label string
}

var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)

// IsURL tells whether a reference starts with a scheme.
func IsURL(reference string) bool { return scheme.MatchString(reference) }

// IsWeb tells whether a reference is a URL that can be fetched.
func IsWeb(reference string) bool {
	return strings.HasPrefix(reference, "http://") || strings.HasPrefix(reference, "https://")
}

// Sent begins the locations of the files that Heat's client has sent. Their references are names, and not paths.
const Sent = "files:"

func (l Location) String() string { return l.Label + l.Path }

// Join returns the location that a reference in the file at l names.
func (l Location) Join(reference string) Location {
	switch {
	case strings.HasPrefix(l.String(), Sent):
		return Location{Path: Sent + reference}
	case IsURL(reference):
		return Location{Path: reference}
	case l.Files == nil:
		base, baseErr := url.Parse(l.Path)
		if baseErr != nil {
			return Location{Path: reference}
		}
		return Location{Path: base.ResolveReference(&url.URL{Path: reference}).String()}
	case path.IsAbs(reference):
		l.Path = path.Clean(reference)
	default:
		l.Path = path.Join(path.Dir(l.Path), reference)
	}
	return l
}

// IsFile tells whether l is a local file, as opposed to a folder, a URL or nothing.
func (l Location) IsFile() bool {
	if l.Files == nil || !fs.ValidPath(l.Path) {
		return false
	}
	info, err := fs.Stat(l.Files, l.Path)
	return err == nil && info.Mode().IsRegular()
}

// Siblings returns the names in the folder of l, for a hint.
func (l Location) Siblings() (names []string) {
	if l.Files == nil {
		return nil
	}
	entries, _ := fs.ReadDir(l.Files, path.Dir(l.Path)) // no folder, no hint
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

var errTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", yaml.MaxBytes>>20)

// Read returns the content at l. Its error does not repeat the location.
func (l Location) Read(ctx context.Context, fetch Fetch) ([]byte, error) {
	read := l.readLocal
	if l.Files == nil {
		read = func() ([]byte, error) { return l.download(ctx, fetch) }
	}
	data, err := read()
	if len(data) > yaml.MaxBytes {
		return nil, errTooLarge
	}
	return data, err
}

func (l Location) download(ctx context.Context, fetch Fetch) ([]byte, error) {
	switch {
	case !IsWeb(l.Path) && !strings.HasPrefix(l.Path, Sent):
		return nil, errors.New("only http and https URLs can be fetched")
	case fetch == nil:
		return nil, errors.New("URLs are not fetched here")
	}
	return fetch(ctx, l.Path)
}

func (l Location) readLocal() ([]byte, error) {
	if !fs.ValidPath(l.Path) {
		return nil, errors.New("it is outside the blueprint's folder")
	}
	switch info, err := fs.Stat(l.Files, l.Path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	file, err := l.Files.Open(l.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, yaml.MaxBytes+1))
}
