//go:build browser

package console_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"github.com/cfy-go/cfy-go/client"
)

// proxy stands before the daemon on loopback, as a load balancer would. A test has it spoil a route.
type proxy struct {
	*httptest.Server
	spoiled sync.Map // of "GET /tenants" to a handler
}

// newProxy is yet to be started, with TLS or without.
func (v *visitor) newProxy() *proxy {
	p := &proxy{}
	forward := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(v.url, "http://")})
		r.SetXForwarded()
	}}
	p.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if spoil, found := p.spoiled.Load(r.Method + " " + strings.TrimPrefix(r.URL.Path, client.BasePath)); found {
			spoil.(http.HandlerFunc)(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	}))
	p.EnableHTTP2, p.Config.ErrorLog = true, forward.ErrorLog
	v.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})
	return p
}

func (p *proxy) spoil(route string, answer http.HandlerFunc) (mend func()) {
	p.spoiled.Store(route, answer)
	return func() { p.spoiled.Delete(route) }
}

func failing(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }

func cutOff(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
