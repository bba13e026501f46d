package runner

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

const (
	maxScript    = 64 << 20
	fetchTimeout = 5 * time.Minute
)

// Fetch reads a script from a URL or from the blueprint. Text loses its
// byte-order mark and its CRLF line ends, which no interpreter here accepts.
func Fetch(ctx context.Context, call *plugins.Call, location string) ([]byte, error) {
	file, err := Open(ctx, call, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, plugins.Fatal(err)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := readAtMost(file, maxScript)
	if err != nil {
		return nil, fmt.Errorf("script %s: %w", location, err)
	}
	return UnixText(content), nil
}

// Open reads a URL or a file of the blueprint as it is.
func Open(ctx context.Context, call *plugins.Call, location string) (io.ReadCloser, error) {
	switch scheme, rest, _ := strings.Cut(location, "://"); scheme {
	case "http", "https":
		return openURL(ctx, call.Confinement, location, Text(call.Inputs["ssl_cert_content"]))
	case "file":
		if err := call.Confinement.Refuse("read the manager's files"); err != nil {
			return nil, err
		}
		return os.Open(rest)
	}
	return openResource(call.Engine.Files(), location)
}

// UnixText goes by the first line, so that a script with a binary payload
// stays as it is.
func UnixText(content []byte) []byte {
	content = bytes.TrimPrefix(content, []byte("\ufeff"))
	first, _, _ := bytes.Cut(content, []byte("\n"))
	if bytes.HasSuffix(first, []byte("\r")) || !bytes.Contains(content, []byte{0}) {
		return bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	return content
}

type missingResource string

func (m missingResource) Error() string { return "the blueprint has no file " + string(m) }
func (missingResource) Unwrap() error   { return fs.ErrNotExist }

func openResource(files fs.FS, name string) (io.ReadCloser, error) {
	clean := path.Clean(name)
	if !fs.ValidPath(clean) {
		return nil, plugins.Fatalf("%s is outside the blueprint", name)
	}
	file, err := files.Open(clean)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingResource(name)
	} else if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		file.Close()
		return nil, plugins.Fatalf("%s is a folder, not a file", name)
	}
	return file, nil
}

func openURL(ctx context.Context, confinement plugins.Confinement, url, authority string) (io.ReadCloser, error) {
	transport := confinement.Transport()
	transport.DisableKeepAlives = true
	if authority != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(authority)) {
			return nil, plugins.Fatalf("ssl_cert_content is not a PEM certificate")
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	response, err := (&http.Client{Transport: transport, Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	response.Body.Close()
	err = fmt.Errorf("script %s: %s", request.URL.Redacted(), response.Status)
	if response.StatusCode < 500 && response.StatusCode != http.StatusTooManyRequests {
		err = plugins.Fatal(err)
	}
	return nil, err
}

func readAtMost(r io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(content) > limit {
		return nil, plugins.Fatalf("it is larger than %d MiB", limit>>20)
	}
	return content, err
}
