package daemon

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/cfy-go/cfy-go/client"
)

// InProcess starts a manager for one command, and returns a client that reaches
// it with no socket. It takes up no earlier execution unless asked to.
func InProcess(ctx context.Context, config Config) (c *client.Client, closeManager func() error, err error) {
	p, err := assemble(ctx, config, true)
	if err != nil {
		return nil, nil, err
	}
	pipes := &pipeListener{connections: make(chan net.Conn), closed: make(chan struct{})}
	go func() { _ = p.server.Serve(pipes) }() // it fails only by being closed
	piped := &http.Client{Transport: &http.Transport{DialContext: pipes.dial}}
	return &client.Client{URL: "http://cfy-go", HTTP: piped}, p.close, nil
}

type pipeListener struct {
	connections chan net.Conn
	closed      chan struct{}
	closing     sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	select {
	case l.connections <- far:
		return near, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "in process", Net: "pipe"} }
