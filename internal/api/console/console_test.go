package console

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func fetch(target, etag string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Serve(reply, request)
	return reply
}

var (
	reference = regexp.MustCompile(`(?:from '|(?:href|src)="|src: ')([^'"]+)`)
	forbidden = regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|\beval\(|https?://[^w]`)
)

func TestEachFileIsServedUnderThePolicyAndNeedsOnlyTheOthers(t *testing.T) {
	references := 0
	err := fs.WalkDir(files, "web", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		target := Prefix + strings.TrimPrefix(name, "web/")
		reply := fetch(target, "")
		if header := reply.Header(); header.Get("Content-Type") == "" || header.Get("Content-Security-Policy") != policy {
			t.Errorf("%s has the headers %v", target, header)
		}
		if code := fetch(target, reply.Header().Get("ETag")).Code; code != http.StatusNotModified {
			t.Errorf("%s, unchanged, gave %d", target, code)
		}
		if found := forbidden.FindString(reply.Body.String()); found != "" {
			t.Errorf("%s has %q", target, found)
		}
		for _, match := range reference.FindAllStringSubmatch(reply.Body.String(), -1) {
			needed := match[1]
			references++
			if !path.IsAbs(needed) {
				needed = path.Join(path.Dir(target), needed)
			}
			if fetch(needed, "").Code != http.StatusOK {
				t.Errorf("%s needs %s, which is not served", target, match[1])
			}
		}
		return nil
	})
	if err != nil || references == 0 {
		t.Errorf("%d references, error %v", references, err)
	}
}

func TestOnlyFilesAreServed(t *testing.T) {
	for target, want := range map[string]int{"/": 200, Prefix: 200, Prefix + "lib": 404, Prefix + "none.js": 404,
		Prefix + "../console.go": 404} {
		if got := fetch(target, "").Code; got != want {
			t.Errorf("%s gave %d, want %d", target, got, want)
		}
	}
}
