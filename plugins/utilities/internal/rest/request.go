package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/weight"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/runner"
)

const (
	defaultTimeout = 5 * time.Minute
	// maxUpload bounds the files of one request, which is built in memory.
	maxUpload = 128 << 20
)

type call struct {
	settings    map[string]any
	engine      plugins.Engine
	confinement plugins.Confinement
	// picked weighs what all of the template's calls have taken from their responses.
	picked *weight.Scale
}

func (c call) text(key string) string { return runner.Text(c.settings[key]) }

func (c call) mapping(keys ...string) map[string]any {
	all := map[string]any{}
	for _, key := range keys {
		entries, _ := c.settings[key].(map[string]any)
		maps.Copy(all, entries)
	}
	return all
}

// run tries the hosts in order, until one can be connected to.
func (c call) run(ctx context.Context, results map[string]any) error {
	client, err := c.client()
	if err != nil {
		return plugins.Fatal(err)
	}
	hosts := value.Strings(c.settings["hosts"])
	if len(hosts) == 0 {
		hosts = value.Strings(c.settings["host"])
	}
	err = errors.New("neither host nor hosts is given")
	for _, host := range hosts {
		var request *http.Request
		if request, err = c.request(ctx, host); err != nil {
			break
		}
		name := request.Method + " " + request.URL.Host + request.URL.Path // a query may hold a token
		response, failure := client.Do(request)
		if failure == nil {
			defer response.Body.Close()
			c.engine.Log(slog.LevelInfo, name+": "+response.Status)
			if err := c.take(response, results); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		}
		err = fmt.Errorf("%s: %w", name, errors.Unwrap(failure))
		if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "dial" {
			break // the host may have acted on it
		}
	}
	if ctx.Err() != nil || runner.Flag(c.settings["retry_on_connection_error"], false) {
		return err
	}
	return plugins.Fatal(err)
}

func (c call) request(ctx context.Context, host string) (*http.Request, error) {
	scheme, port := "http", c.text("port")
	if runner.Flag(c.settings["ssl"], false) {
		scheme = "https"
	}
	if port != "" && port != "-1" {
		host = net.JoinHostPort(strings.Trim(host, "[]"), port)
	}
	query := url.Values{}
	addValues(query, c.mapping("params"))
	body, kind, err := c.body(query)
	if err != nil {
		return nil, err
	}
	address := scheme + "://" + host + "/" + strings.TrimPrefix(c.text("path"), "/")
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(c.text("method")), address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = strings.Trim(strings.ReplaceAll(request.URL.RawQuery, " ", "%20")+"&"+query.Encode(), "&")
	if kind != "" {
		request.Header.Set("Content-Type", kind)
	}
	for name, v := range c.mapping("headers") {
		request.Header.Set(name, runner.Text(v))
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	secrets := []string{request.Header.Get("Authorization")}
	if auth := c.mapping("auth"); len(auth) > 0 {
		secrets = append(secrets, runner.Text(auth["password"]))
		request.SetBasicAuth(runner.Text(auth["user"]), runner.Text(auth["password"]))
	}
	for _, secret := range secrets {
		if secret != "" {
			c.engine.Conceal(secret)
		}
	}
	return request, nil
}

func addValues(to url.Values, entries map[string]any) {
	for name, v := range entries {
		items, isList := v.([]any)
		if !isList && v != nil {
			items = []any{v}
		}
		for _, item := range items {
			to.Add(name, value.Text(item))
		}
	}
}

// body adds a urlencoded payload to the query instead, as upstream does.
func (c call) body(query url.Values) (body []byte, kind string, err error) {
	payload := c.settings["payload"]
	fields, isMap := payload.(map[string]any)
	switch format, file := cmp.Or(c.text("payload_format"),
		"json"), cmp.Or(c.text("payload_raw"), c.text("raw_payload")); {
	case len(c.mapping("files", "files_raw", "raw_files")) > 0:
		return c.multipart(fields)
	case file != "":
		body, err = c.readFile(file, maxUpload)
		return body, "", err
	case payload == nil:
		return nil, "", nil
	case format == "json":
		return []byte(value.SpacedJSON(payload)), "application/json", nil
	case !isMap:
		return []byte(value.Text(payload)), "", nil
	case format == "urlencoded":
		addValues(query, fields)
		return nil, "", nil
	}
	form := url.Values{}
	addValues(form, fields)
	return []byte(form.Encode()), "application/x-www-form-urlencoded", nil
}

func (c call) readFile(name string, limit int) ([]byte, error) {
	if info, err := fs.Stat(c.engine.Files(), path.Clean(name)); err == nil && info.Size() > int64(limit) {
		return nil, fmt.Errorf("with %s, the files to send are larger than the limit of %d MiB", name, maxUpload>>20)
	}
	return fs.ReadFile(c.engine.Files(), path.Clean(name))
}

// multipart takes a file as its content, or as [name, content, type].
func (c call) multipart(fields map[string]any) ([]byte, string, error) {
	files := c.mapping("files")
	left := maxUpload
	for field, file := range c.mapping("files_raw", "raw_files") {
		content, err := c.readFile(value.Text(file), left)
		left -= len(content)
		if err != nil {
			return nil, "", err
		}
		files[field] = string(content)
	}
	var body bytes.Buffer // which takes every write
	form := multipart.NewWriter(&body)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		_ = form.WriteField(field, value.Text(fields[field]))
	}
	for _, field := range slices.Sorted(maps.Keys(files)) {
		file, isList := files[field].([]any)
		if !isList || len(file) < 2 {
			file = []any{field, files[field]}
		}
		file = append(file, "application/octet-stream")
		part, _ := form.CreatePart(map[string][]string{
			"Content-Disposition": {multipart.FileContentDisposition(field, value.Text(file[0]))},
			"Content-Type":        {value.Text(file[2])},
		})
		_, _ = part.Write([]byte(value.Text(file[1])))
	}
	form.Close()
	return body.Bytes(), form.FormDataContentType(), nil
}

func (c call) client() (*http.Client, error) {
	timeout, err := runner.Seconds(c.settings["timeout"])
	if err != nil {
		return nil, fmt.Errorf("timeout: %w", err)
	}
	config := &tls.Config{InsecureSkipVerify: !runner.Flag(c.settings["verify"], true)}
	if verify := c.text("verify"); !config.InsecureSkipVerify && verify != "" && !strings.EqualFold(verify, "true") {
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(c.pemOrFile(verify)) {
			return nil, errors.New("verify must be a boolean, a PEM certificate or a file with one")
		}
	}
	if cert := c.text("cert"); cert != "" {
		c.engine.Conceal(cert)
		pair, err := tls.X509KeyPair(c.pemOrFile(cert), c.pemOrFile(cert))
		if err != nil {
			return nil, fmt.Errorf("cert must hold or name a certificate with its key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	proxy := func(request *http.Request) (*url.URL, error) {
		if address := runner.Text(c.mapping("proxies")[request.URL.Scheme]); address != "" {
			return url.Parse(address)
		}
		if c.confinement.Confined() {
			return nil, nil
		}
		return http.ProxyFromEnvironment(request)
	}
	return &http.Client{
		Timeout: cmp.Or(timeout, defaultTimeout),
		Transport: &http.Transport{
			TLSClientConfig: config, Proxy: proxy, DialContext: c.confinement.Dial, DisableKeepAlives: true,
		},
	}, nil
}

func (c call) pemOrFile(text string) []byte {
	if c.confinement.Confined() {
		return []byte(text)
	}
	if content, err := os.ReadFile(text); err == nil {
		return content
	}
	return []byte(text)
}
