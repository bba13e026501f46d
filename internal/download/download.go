// Package download fetches what blueprints name by URL, within limits.
package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/internal/datadir"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	maxImportSize = 4 << 20
	importTimeout = 30 * time.Second
	freshFor      = 10 * time.Minute
)

// IsURL tells a URL that Get can fetch from a path.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")
}

// Get returns what is at an HTTP URL, unless that is more than limit bytes.
// Its errors leave out the URL's password and query, which may be secrets.
func Get(ctx context.Context, location string, limit int64) ([]byte, error) {
	return GetWithin(ctx, plugins.Confinement{}, location, limit)
}

// ImportWithin fetches an import with no cache, which may hold what others could reach.
func ImportWithin(ctx context.Context, confinement plugins.Confinement, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	return GetWithin(ctx, confinement, location, maxImportSize)
}

// GetWithin is Get for a tenant.
func GetWithin(ctx context.Context, confinement plugins.Confinement, location string, limit int64) ([]byte, error) {
	data := bytes.NewBuffer([]byte{})
	if err := Save(ctx, confinement, location, limit, data); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// Save is GetWithin for what may be too large to hold.
func Save(ctx context.Context, confinement plugins.Confinement, location string, limit int64, to io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return errors.New("the URL is not valid")
	}
	transport := confinement.Transport()
	defer transport.CloseIdleConnections()
	err = receive(&http.Client{Transport: transport}, request, limit, to)
	if unreachable, ok := errors.AsType[*url.Error](err); ok {
		err = unreachableError{unreachable.Err}
	}
	if err != nil {
		return fmt.Errorf("fetch %s%s: %w", request.URL.Host, request.URL.Path, err)
	}
	return nil
}

type unreachableError struct{ error }

func receive(client *http.Client, request *http.Request, limit int64, to io.Writer) error {
	reply, err := client.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return errors.New(reply.Status)
	}
	size, err := io.Copy(to, io.LimitReader(reply.Body, limit+1))
	if size > limit {
		return fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return err
}

// Cache is a folder of imported files. The empty Cache keeps nothing.
type Cache string

// Import returns the cached copy of a file while that is fresh, and after that
// only if the server cannot be reached.
func (c Cache) Import(ctx context.Context, location string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	if c == "" {
		return Get(ctx, location, maxImportSize)
	}
	digest := sha256.Sum256([]byte(location))
	path := filepath.Join(string(c), hex.EncodeToString(digest[:]))
	cached, missing := os.Stat(path)
	if missing == nil && time.Since(cached.ModTime()) < freshFor {
		return os.ReadFile(path)
	}
	data, err := Get(ctx, location, maxImportSize)
	if _, unreachable := errors.AsType[unreachableError](err); unreachable && missing == nil {
		return os.ReadFile(path)
	}
	if err == nil && os.MkdirAll(string(c), 0o700) == nil {
		_ = datadir.WriteFile(path, data) // a cache that cannot be written only costs a download
	}
	return data, err
}
