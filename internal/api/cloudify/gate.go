package cloudify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/filter"
	"github.com/cfy-go/cfy-go/internal/store"
)

// gate is the one way to a route. It identifies, authorizes, limits and audits.
type gate struct {
	Config
	*router
	origins http.CrossOriginProtection
	quotas  quotas
}

// caller is what a route knows of a request, beside its typed input.
type caller struct {
	// principal is zero unless the route needs a role or an administrator.
	principal auth.Principal
	tenants   *auth.Tenants
	// who is zero on a route that is open to anyone.
	who     auth.Identity
	address string
	// host is the name by which the caller knows the daemon.
	host  string
	query url.Values
	// rules are those of a search. A listing applies them as it does its query.
	rules []filter.Rule
	// audit is written if the request is one that the audit log takes.
	audit *store.AuditEntry
}

type callerKey struct{}

func callerOf(ctx context.Context) caller { return ctx.Value(callerKey{}).(caller) }

// note adds to a request's entry in the audit log.
func (c caller) note(format string, args ...any) { c.audit.Detail = fmt.Sprintf(format, args...) }

// principals returns the caller's own, or with _all_tenants, one for each of their tenants.
func (c caller) principals(ctx context.Context) ([]auth.Principal, error) {
	if across, _ := strconv.ParseBool(c.query.Get("_all_tenants")); across {
		return c.tenants.Principals(ctx, c.who)
	}
	return []auth.Principal{c.principal}, nil
}

var olderVersion = regexp.MustCompile(`^/api/v(1|2|2\.1|3)/`)

// Modernize moves an address under an older version of the API to the present one, which has the same routes.
func Modernize(address *url.URL) {
	if !strings.HasPrefix(address.Path, client.BasePath) {
		address.Path = olderVersion.ReplaceAllLiteralString(address.Path, client.BasePath+"/")
		address.RawPath = olderVersion.ReplaceAllLiteralString(address.RawPath, client.BasePath+"/")
	}
}

// ServeHTTP denies whatever has no need on record.
func (s *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if strings.HasPrefix(r.URL.Path, "/api/") {
		w.Header().Set("Cache-Control", "no-store")
	}
	Modernize(r.URL)
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyPatience)) // only a connection can stall
	}
	_, pattern := s.mux.Handler(r)
	need, answer := s.needs[pattern], &answerWriter{ResponseWriter: w}
	defer s.observe(r, pattern, answer, time.Now())
	c := caller{
		tenants: s.Auth.Tenants, address: addressOf(r), host: (&url.URL{Host: r.Host}).Hostname(), query: r.URL.Query(),
	}
	c.audit = &store.AuditEntry{
		Address: c.address, Method: r.Method, Path: strings.TrimPrefix(r.URL.Path, client.BasePath),
	}
	if err := s.origins.Check(r); err != nil {
		s.refuse(answer, fault.New(fault.Forbidden, "%v", err))
		return
	}
	if need != auth.Anyone {
		leave, err := s.admit(r, &c, need)
		if err != nil {
			s.recordRefusal(r.Context(), c.audit, err)
			s.refuse(answer, err)
			return
		}
		defer leave()
		if r.ContentLength != 0 {
			if leave, err = s.quotas.openBody(c.who.Name, r.ContentLength); err != nil {
				s.refuse(answer, err)
				return
			}
			defer leave()
		}
	}
	// The entry comes first, so that no change can be made without one.
	if need != auth.Anyone && s.isAudited(r.Method, pattern) {
		// A store that takes no writes must still give a snapshot, of which the log then tells.
		err := s.Auth.Audit.Record(r.Context(), c.audit)
		if err != nil && pattern != "GET "+client.BasePath+"/snapshot" {
			s.refuse(answer, err)
			return
		}
		defer func() { s.record(r.Context(), c.audit, answer.status) }()
	}
	defer s.survive(answer, r)
	if err := s.checkIntake(answer, r, pattern, c.query); err != nil {
		s.refuse(answer, err)
		return
	}
	s.mux.ServeHTTP(answer, r.WithContext(context.WithValue(r.Context(), callerKey{}, c)))
}

func (s *router) isAudited(method, pattern string) bool {
	if audited, stated := s.audited[pattern]; stated {
		return audited
	}
	return method != http.MethodGet && method != http.MethodHead
}

func addressOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return cmp.Or(host, r.RemoteAddr)
}

// admit fills in c. The caller calls leave when the request has been served.
func (s *gate) admit(r *http.Request, c *caller, need auth.Need) (leave func(), err error) {
	if c.who, err = s.identify(r, *c); err != nil {
		return nil, err
	}
	c.audit.User = c.who.Name
	if c.who.Token != nil {
		c.audit.Token = c.who.Token.ID
	}
	if _, isPlugin := pluginOf(r); isPlugin { // the executor bounds how many there are
		leave, err = func() {}, checkPluginMay(r, need)
	} else {
		leave, err = s.quotas.enter(c.who.Name)
	}
	if err != nil {
		return nil, err
	}
	// A browser can set no header on a link or an event stream.
	tenant := cmp.Or(r.Header.Get("Tenant"), c.query.Get("_tenant"))
	c.principal, err = c.tenants.Authorize(r.Context(), c.who, tenant, need)
	c.audit.Tenant = c.principal.Tenant
	if denial, denied := errors.AsType[*auth.Denial](err); denied {
		c.audit.Tenant = denial.Tenant
	}
	if err != nil {
		leave()
	}
	return leave, err
}

func (s *gate) identify(r *http.Request, c caller) (auth.Identity, error) {
	if who, isPlugin := pluginOf(r); isPlugin {
		return who, nil
	}
	if s.Trusted {
		return auth.Identity{User: &store.User{Name: store.Admin, Admin: true}}, nil
	}
	if name, password, given := r.BasicAuth(); given {
		c.audit.User = name
		return s.Auth.SignIn.ByPassword(r.Context(), name, password, c.address)
	}
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	token := cmp.Or(r.Header.Get("Authentication-Token"), bearer)
	if cookie, err := r.Cookie(sessionCookie); token == "" && err == nil {
		token = cookie.Value
	}
	return s.Auth.SignIn.ByToken(r.Context(), token)
}

// recordRefusal leaves out those that anyone could cause without limit.
func (s *gate) recordRefusal(ctx context.Context, entry *store.AuditEntry, err error) {
	if errors.Is(err, auth.ErrWrongPassword) || fault.Forbidden.Is(err) {
		s.record(ctx, entry, failureOf(err).Status)
	}
}

func (s *gate) record(ctx context.Context, entry *store.AuditEntry, status int) {
	entry.Status = cmp.Or(status, http.StatusOK)
	if err := s.Auth.Audit.Record(ctx, entry); err != nil && ctx.Err() == nil {
		s.Logger.Error("the audit log lacks a request's outcome",
			"user", entry.User, "path", entry.Path, "status", entry.Status, "error", err)
	}
}

// observe logs no query and no body, as either may hold a secret.
func (s *gate) observe(r *http.Request, pattern string, answer *answerWriter, began time.Time) {
	took, status := time.Since(began), cmp.Or(answer.status, http.StatusOK)
	s.Logger.Debug("request", "method", r.Method, "route", pattern, "status", status, "seconds", took.Seconds())
	if s.Operations != nil {
		s.Operations.Metrics.Requested(pattern, status, took)
	}
}

func (s *gate) survive(w *answerWriter, r *http.Request) {
	cause := recover()
	if cause == nil {
		return
	}
	if cause != http.ErrAbortHandler { //nolint:errorlint // it is a panic's value
		s.Logger.Error("a request panicked", "path", r.URL.Path, "cause", cause, "stack", string(debug.Stack()))
	}
	if w.status != 0 {
		panic(http.ErrAbortHandler)
	}
	writeJSON(w, http.StatusInternalServerError,
		newFailure(client.Internal, "the request failed: the manager's log has the reason"))
}

// answerWriter notes a reply's status, and gives up on a client that stops reading.
type answerWriter struct {
	http.ResponseWriter
	status int
}

func (w *answerWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *answerWriter) Write(data []byte) (written int, err error) {
	w.status = cmp.Or(w.status, http.StatusOK)
	for more := true; more && err == nil; more = written < len(data) {
		// A writer that has no deadlines is no connection, and cannot stall.
		_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writePatience))
		var n int
		n, err = w.ResponseWriter.Write(data[written:min(written+writeStep, len(data))])
		written += n
	}
	return written, err
}

func (w *answerWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
