// Package signals is the adapter through which hosts and alarms reach the mailboxes of a
// deployment: by a secret URL, or by a request that is signed as for CloudFormation.
package signals

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/plugins"
)

// usualPort is that of Heat's CloudFormation API, for which firewalls may be open already.
const usualPort = 8000

// PortFlag is the name under which the hub keeps the port.
const PortFlag = "--signal-port"

// Config says how the signal URLs are served.
type Config struct {
	// Port is zero for the one last used.
	Port int
	// Always listens from the start, as another manager may give out a URL.
	Always bool
	// CertificateFile and KeyFile, in PEM, make the URLs https.
	CertificateFile, KeyFile string
}

// Listener serves the mailboxes' URLs from when the first is needed.
type Listener struct {
	config  Config
	service *manager.Signals
	hub     *hub.Hub
	logger  *slog.Logger

	mu     sync.Mutex // guards the fields below
	server *http.Server
	url    string
}

// New returns a listener that has opened no port yet. The hub knows the address at which hosts reach it.
func New(config Config, service *manager.Signals, agents *hub.Hub, logger *slog.Logger) *Listener {
	return &Listener{config: config, service: service, hub: agents, logger: logger}
}

// Advertised implements manager.SignalListener.
func (l *Listener) Advertised(ctx context.Context) (bool, error) {
	host, err := l.hub.Advertised(ctx)
	return host != "", err
}

// Listen implements manager.SignalListener.
func (l *Listener) Listen(ctx context.Context) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server != nil {
		return l.url, nil
	}
	port, address, err := l.hub.Port(ctx, PortFlag, l.config.Port, usualPort)
	if err != nil {
		return "", fmt.Errorf("listen for signals: %w", err)
	}
	l.url = "http://" + address + "/signals"
	if l.config.CertificateFile != "" {
		certificate, err := tls.LoadX509KeyPair(l.config.CertificateFile, l.config.KeyFile)
		if err != nil {
			return "", plugins.Fatalf("--signal-cert: %w", errors.Join(err, port.Close()))
		}
		l.url = "https://" + address + "/signals"
		port = tls.NewListener(port, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	}
	server := &http.Server{
		Handler: routes(l.service, l.logger), ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute,
		MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(l.logger.Handler(), slog.LevelDebug),
	}
	go func() { _ = server.Serve(port) }() // it fails only by being closed
	l.server = server
	l.logger.Info("listening for signals", "url", l.url)
	return l.url, nil
}

// Resume implements manager.SignalListener.
func (l *Listener) Resume(ctx context.Context) error {
	needed, err := l.service.Expected(ctx)
	if needed || l.config.Always {
		_, err = l.Listen(ctx)
	}
	return err
}

// Close lets a sender get its answer, as its signal may be what ended the command.
func (l *Listener) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if l.server != nil && l.server.Shutdown(ctx) != nil {
		l.server.Close()
	}
}
