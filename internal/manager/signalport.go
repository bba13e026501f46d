package manager

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

const (
	// usualSignalPort is that of Heat's CloudFormation API, for which firewalls may be open already.
	usualSignalPort = 8000
	maxSignalSize   = 4 << 20
)

// SignalPortFlag is the name under which the hub keeps the port.
const SignalPortFlag = "--signal-port"

// SignalConfig says how the signal URLs are served.
type SignalConfig struct {
	// Port is zero for the one last used.
	Port int
	// Always listens from the start, as another manager may give out a URL.
	Always bool
	// CertificateFile and KeyFile, in PEM, make the URLs https.
	CertificateFile, KeyFile string
}

// signalPort serves the mailboxes' URLs from when the first is needed.
type signalPort struct {
	manager *Manager

	mu     sync.Mutex // guards the fields below
	server *http.Server
	url    string
}

func (p *signalPort) Advertised(ctx context.Context) (bool, error) {
	host, err := p.manager.config.Hub.Advertised(ctx)
	return host != "", err
}

func (p *signalPort) Listen(ctx context.Context) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil {
		return p.url, nil
	}
	config := p.manager.config
	listener, address, err := config.Hub.Port(ctx, SignalPortFlag, config.Signals.Port, usualSignalPort)
	if err != nil {
		return "", fmt.Errorf("listen for signals: %w", err)
	}
	p.url = "http://" + address + "/signals"
	if config.Signals.CertificateFile != "" {
		certificate, err := tls.LoadX509KeyPair(config.Signals.CertificateFile, config.Signals.KeyFile)
		if err != nil {
			return "", plugins.Fatalf("--signal-cert: %w", errors.Join(err, listener.Close()))
		}
		p.url = "https://" + address + "/signals"
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	}
	mux := http.NewServeMux()
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut} {
		mux.HandleFunc(method+" /signals/{tenant}/{deployment}/{mailbox}/{token}", p.handler(addressedByURL))
	}
	mux.HandleFunc("GET "+workflow.SignedPath+"{$}", p.handler(addressedByKey))
	server := &http.Server{
		Handler: mux, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug),
	}
	go func() { _ = server.Serve(listener) }() // it fails only by being closed
	p.server = server
	config.Logger.Info("listening for signals", "url", p.url)
	return p.url, nil
}

// resume listens if any URL has been given out.
func (p *signalPort) resume(ctx context.Context) error {
	needed, err := store.Read(ctx, p.manager.store, func(v *store.View) (bool, error) {
		return v.Mailboxes().AnyHasURL()
	})
	if needed || p.manager.config.Signals.Always {
		_, err = p.Listen(ctx)
	}
	return err
}

// close lets a sender get its answer, as its signal may be what ended the command.
func (p *signalPort) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if p.server != nil && p.server.Shutdown(ctx) != nil {
		p.server.Close()
	}
}

// addresser says for which mailbox a request is, and how its sender is known.
type addresser func(r *http.Request, d *delivery) error

func addressedByURL(r *http.Request, d *delivery) error {
	d.deployment = store.DeploymentKey{Tenant: r.PathValue("tenant"), ID: r.PathValue("deployment")}
	d.Mailbox = r.PathValue("mailbox")
	d.knows = func(token string) bool {
		return subtle.ConstantTimeCompare([]byte(token), []byte(r.PathValue("token"))) == 1
	}
	return nil
}

func addressedByKey(r *http.Request, d *delivery) error {
	signed, err := parseSigned(r, d.Body, time.Now())
	d.deployment, d.Mailbox = workflow.MailboxOfKey(signed.keyID)
	d.knows = signed.madeWith
	return err
}

func (p *signalPort) handler(address addresser) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { p.serve(w, r, address) }
}

func (p *signalPort) serve(w http.ResponseWriter, r *http.Request, address addresser) {
	var answer plugins.Answer
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxSignalSize))
	polls := r.Method == http.MethodGet || r.Method == http.MethodHead
	d := delivery{Signal: plugins.Signal{Poll: polls, Query: r.URL.Query(), Body: body}}
	if err == nil {
		err = address(r, &d)
	}
	if err == nil {
		answer, err = p.manager.deliver(r.Context(), d)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if err != nil {
		failure := fault.Of(err)
		if answer.Body = (map[string]any{"error": failure.Message}); failure.Code == client.Internal {
			p.manager.config.Logger.Error("a signal failed", "error", err)
			answer.Body = map[string]any{"error": "the manager's log has the reason"}
		}
		w.WriteHeader(failure.Status)
	}
	_, _ = io.WriteString(w, value.SpacedJSON(answer.Body)+"\n") // it fails only if the sender has gone
}
