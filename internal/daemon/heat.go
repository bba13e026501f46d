package daemon

import (
	"context"
	"io"
	"net/http"

	"github.com/cfy-go/cfy-go/internal/api/heat"
)

func (p *parts) serveHeat(ctx context.Context, config Config, endpoint Endpoint) (io.Closer, error) {
	if err := p.keystone.Check(); err != nil {
		return nil, err
	}
	listener, url, err := p.listen(ctx, config.Dir, Endpoint{Listen: endpoint.Heat, Names: endpoint.Names})
	if err != nil {
		return nil, err
	}
	server := &http.Server{
		Handler: heat.Handler(heat.Config{
			Stacks: p.manager.Stacks, Auth: p.auth, Keystone: p.keystone, Types: config.Compiler.Types,
			Software: p.manager.Software, Version: config.Version, Logger: config.Logger,
		}),
		ReadHeaderTimeout: p.server.ReadHeaderTimeout, IdleTimeout: p.server.IdleTimeout,
		MaxHeaderBytes: p.server.MaxHeaderBytes, ErrorLog: p.server.ErrorLog,
	}
	go func() { _ = server.Serve(listener) }() // it fails only by being closed
	config.Logger.Info("serving Heat's API", "url", url+"/v1/%(project_id)s")
	return server, nil
}
