package estate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	pageSize = 500
	// maxPage bounds a reply that is no archive.
	maxPage = 1 << 30
	// patience is how long one request may take, with its reply.
	patience = 10 * time.Minute
)

// Manager is a live Cloudify manager. It is sent nothing but GET requests.
type Manager struct {
	// URL has no path.
	URL string
	// Token wins over Username and Password.
	Username, Password, Token string
	// Transport is nil for the default one.
	Transport http.RoundTripper
}

// replyError is what the manager has answered in place of success.
type replyError struct {
	status  int
	Code    string `json:"error_code"`
	Message string `json:"message"`
}

func (e *replyError) Error() string {
	return fmt.Sprintf("the manager answered %d: %.500s", e.status, cmp.Or(e.Message, http.StatusText(e.status)))
}

// get reads from the API.
func (m *Manager) get(ctx context.Context, tenant, path string, query url.Values, read func(io.Reader) error) error {
	if err := m.fetch(ctx, tenant, "/api/v3.1"+path+"?"+query.Encode(), read); err != nil {
		return fmt.Errorf("GET %s: %w", path, err)
	}
	return nil
}

// fetch follows no redirect, as that would take the credentials to any host.
func (m *Manager) fetch(ctx context.Context, tenant, location string, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.URL+location, nil)
	if err != nil {
		return err
	}
	if m.Token != "" {
		request.Header.Set("Authentication-Token", m.Token)
	} else {
		request.SetBasicAuth(m.Username, m.Password)
	}
	request.Header.Set("Tenant", cmp.Or(tenant, DefaultTenant))
	// The last reading is made in maintenance mode, which refuses even a GET without this.
	request.Header.Set("X-Bypass-Maintenance", "true")
	client := http.Client{
		Transport: m.Transport, Timeout: patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	reply, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach the manager at %s: %w", m.URL, failure.Err)
	}
	defer reply.Body.Close()
	if reply.StatusCode == http.StatusOK {
		return read(reply.Body)
	}
	failure := &replyError{status: reply.StatusCode}
	_ = json.NewDecoder(io.LimitReader(reply.Body, maxRecord)).Decode(failure) // a proxy answers with a page
	if elsewhere := reply.Header.Get("Location"); elsewhere != "" {
		failure.Message = "it is at " + elsewhere
	} else if failure.Code == "maintenance_mode_active" {
		failure.Message = "it is in maintenance mode, in which one before 5.1 cannot be read: end that, and keep users away"
	}
	return failure
}

func decode[T any](into *T) func(io.Reader) error {
	return func(body io.Reader) error { return json.NewDecoder(&budgeted{body, maxPage}).Decode(into) }
}

// list visits each page. Pages are counted from the start, so if the list changes meanwhile a record could be missed.
func (m *Manager) list(
	ctx context.Context, tenant, path string, filter url.Values, visit func([]json.RawMessage) error,
) error {
	query := url.Values{"_get_data": {"true"}, "_size": {strconv.Itoa(pageSize)}}
	maps.Copy(query, filter)
	for offset, total := 0, -1; total < 0 || offset < total; {
		var page struct {
			Items    []json.RawMessage
			Metadata struct{ Pagination struct{ Total *int } }
		}
		query.Set("_offset", strconv.Itoa(offset))
		if err := m.get(ctx, tenant, path, query, decode(&page)); err != nil {
			return err
		}
		now := page.Metadata.Pagination.Total
		if now == nil || *now < 0 {
			return fmt.Errorf("GET %s: the reply is no list of Cloudify's", path)
		} else if total >= 0 && *now != total || len(page.Items) == 0 && offset < *now {
			return fmt.Errorf("GET %s: the list changed while it was read: repeat the command", path)
		}
		offset, total = offset+len(page.Items), *now
		if err := visit(page.Items); err != nil {
			return err
		}
	}
	return nil
}
