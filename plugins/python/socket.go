package python

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/plugins"
)

const (
	tokenHeader = "Execution-Token"
	// AwayStatus tells a process to send its request again later. The API itself never answers with it.
	AwayStatus = http.StatusMisdirectedRequest
	// MaxBody bounds a request of a plugin's, and the answer to it.
	MaxBody = 256 << 20

	socketPrefix = "cfy-python-"
)

// socket takes the requests of all processes, and hands each to the operation that follows its process.
type socket struct {
	// link leads to it. It is not there itself, as a socket's path must be short.
	link string
	// followers holds a *follower for each token.
	followers sync.Map

	mu     sync.Mutex // guards server
	server *http.Server
}

type follower struct {
	exchanges chan exchange
	gone      chan struct{}
}

// exchange is a request, and the way to answer it.
type exchange struct {
	plugins.Request
	answer chan<- plugins.Response
}

// follow has the requests that carry a token delivered, until leave is called.
func (s *socket) follow(token string) (exchanges <-chan exchange, leave func(), err error) {
	if err := s.listen(); err != nil {
		return nil, nil, err
	}
	f := &follower{exchanges: make(chan exchange), gone: make(chan struct{})}
	s.followers.Store(token, f)
	return f.exchanges, func() {
		s.followers.CompareAndDelete(token, f)
		close(f.gone)
	}, nil
}

// listen also replaces a socket that a cleaner of temporary files has taken.
func (s *socket) listen() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil && exists(s.link) {
		return nil
	}
	s.remove()
	folder, err := os.MkdirTemp("", socketPrefix)
	if err != nil {
		return err
	}
	path := filepath.Join(folder, "api")
	if err := os.Symlink(path, s.link); err != nil {
		return err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func(server *http.Server) { _ = server.Serve(listener) }(s.server) // it fails only by being closed
	return nil
}

func (s *socket) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove()
}

// remove takes an earlier runtime's socket too. The link goes first, so that it never leads to a free name.
func (s *socket) remove() {
	path, err := os.Readlink(s.link)
	if err == nil && os.Remove(s.link) == nil && strings.HasPrefix(filepath.Base(filepath.Dir(path)), socketPrefix) {
		_ = os.RemoveAll(filepath.Dir(path))
	}
	if s.server != nil {
		s.server.Close()
		s.server = nil
	}
}

func (s *socket) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength > MaxBody {
		_, _ = io.Copy(io.Discard, r.Body) // a process that cannot send it all takes the manager to be away
		http.Error(w, fmt.Sprintf("a plugin sends at most %d MiB at once", MaxBody>>20), http.StatusRequestEntityTooLarge)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBody))
	if err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	known, found := s.followers.Load(r.Header.Get(tokenHeader))
	if !found {
		w.WriteHeader(AwayStatus)
		return
	}
	r.Header.Del(tokenHeader)
	f, answer := known.(*follower), make(chan plugins.Response, 1)
	request := plugins.Request{Method: r.Method, URI: r.RequestURI, Header: r.Header, Body: body}
	select {
	case f.exchanges <- exchange{request, answer}:
		response := <-answer
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.Status)
		_, _ = w.Write(response.Body) // it fails only if the process has gone
	case <-f.gone:
		w.WriteHeader(AwayStatus)
	}
}
