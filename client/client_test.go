package client

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestATokenFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("another server got %v", r.Header)
	}))
	defer elsewhere.Close()
	proxy := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer proxy.Close()
	c := Client{URL: proxy.URL, Token: "marker"}
	if _, err := c.Self(t.Context()); err == nil || !strings.Contains(err.Error(), "302") {
		t.Errorf("got %v", err)
	}
}
