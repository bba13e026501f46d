package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"sync"

	"github.com/cfy-go/cfy-go/internal/datadir"
)

// Endpoint is where the API listens.
type Endpoint struct {
	// Listen is HOST:PORT. Off loopback the API is served with TLS.
	Listen string
	// Names are those under which clients reach it, beside the machine's own.
	Names []string
	// Heat is "", or the HOST:PORT of Heat's API, under the same rule.
	Heat string
	// Metrics is "", or a HOST:PORT at which they need no sign-in.
	Metrics string
}

// serve returns nil unless it has stopped for a restore.
func serve(ctx context.Context, config Config, endpoint Endpoint) (again *restart, err error) {
	config.servesHeat = endpoint.Heat != ""
	p, err := assemble(ctx, config, false)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.close()) }()
	defer func() {
		if again != nil { // work may have come since the order was checked, and by now no listener takes more
			again.refusal = p.stored.checkReplaceable(context.WithoutCancel(ctx), again.force)
		}
	}()
	p.stored.restores = make(chan restoreOrder)
	if err := p.ensureAdminToken(ctx, config.Dir); err != nil {
		return nil, err
	}
	if endpoint.Metrics != "" {
		scraped, err := p.serveMetrics(config, endpoint.Metrics)
		if err != nil {
			return nil, err
		}
		defer scraped.Close()
	}
	if endpoint.Heat != "" {
		stacks, err := p.serveHeat(ctx, config, endpoint)
		if err != nil {
			return nil, fmt.Errorf("serve Heat's API: %w", err)
		}
		defer stacks.Close()
	}
	listener, url, err := p.listen(ctx, config.Dir, endpoint)
	if err != nil {
		return nil, err
	}
	if err := p.manager.Recover(ctx); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	failed := make(chan error, 1)
	go func() { failed <- p.server.Serve(listener) }()
	announcement, err := config.Dir.Announce(url)
	if err != nil {
		return nil, err
	}
	defer announcement.Close()
	ctx, stopSweeps := context.WithCancel(ctx)
	var sweeps sync.WaitGroup
	sweeps.Go(func() { p.retain(ctx, config) })
	defer sweeps.Wait()
	defer stopSweeps()
	sweeps.Go(debug.FreeOSMemory) // an idle daemon would keep the garbage of its start for minutes
	config.Logger.Info("serving", "url", url, "data_dir", config.Dir, "version", config.Version)
	select {
	case err := <-failed:
		return nil, err
	case order := <-p.stored.restores:
		config.Logger.Info("stopping for a restore", "snapshot", order.file)
		return p.stopFor(ctx, order, endpoint, listener), nil
	case <-ctx.Done():
		config.Logger.Info("stopping")
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), config.StopGrace)
		defer cancel()
		p.manager.Drain(grace)
		return nil, nil
	}
}

// ensureAdminToken also replaces the token of an operator who deleted its file.
func (p *parts) ensureAdminToken(ctx context.Context, dir datadir.Dir) error {
	if _, err := os.Stat(dir.Path(datadir.TokenFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if founder, err := p.isFounder(ctx); !founder || err != nil {
		return err
	}
	token, err := p.auth.Tokens.NewAdminToken(ctx)
	if err != nil {
		return err
	}
	return datadir.WriteFile(dir.Path(datadir.TokenFile), []byte(token+"\n"))
}

// listen returns the URL at which this machine reaches the listener.
func (p *parts) listen(ctx context.Context, dir datadir.Dir, endpoint Endpoint) (net.Listener, string, error) {
	listener, err := net.Listen("tcp", endpoint.Listen)
	if err != nil {
		return nil, "", err
	}
	address := listener.Addr().(*net.TCPAddr)
	if address.IP.IsLoopback() {
		return listener, "http://" + address.String(), nil
	}
	host := address.IP.String()
	if address.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	given, _, _ := net.SplitHostPort(endpoint.Listen)
	certificate, _, err := dir.Certificate(ctx, p.store, append(append(machineNames(), given, host), endpoint.Names...)...)
	if err != nil {
		return nil, "", errors.Join(fmt.Errorf("set up TLS: %w", err), listener.Close())
	}
	secured := tls.NewListener(listener, &tls.Config{
		Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12,
	})
	return secured, "https://" + net.JoinHostPort(host, strconv.Itoa(address.Port)), nil
}

// machineNames leaves out what cannot be found: Endpoint.Names can supply it.
func machineNames() []string {
	hostname, _ := os.Hostname()
	names := []string{"localhost", hostname}
	addresses, _ := net.InterfaceAddrs()
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok {
			names = append(names, network.IP.String())
		}
	}
	return names
}
