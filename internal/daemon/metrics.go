package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cfy-go/cfy-go/agent/hub"
	"github.com/cfy-go/cfy-go/internal/store"
)

func one(count int) map[string]int { return map[string]int{"": count} }

func (p *parts) addGauges(config Config, agents *hub.Hub) {
	p.metrics.Gauge("deployments", "Deployments in the store.", "status",
		func(ctx context.Context) (map[string]int, error) {
			census, err := store.Read(ctx, p.store, (*store.View).Census)
			return census.Deployments, err
		})
	p.metrics.Gauge("executions", "Executions in the store.", "status", func(ctx context.Context) (map[string]int, error) {
		census, err := store.Read(ctx, p.store, (*store.View).Census)
		return byName(census.Executions), err
	})
	p.metrics.Gauge("agents", "Agents, as this manager sees them.", "state",
		func(ctx context.Context) (map[string]int, error) {
			states, err := agents.States(ctx)
			return byName(states), err
		})
	p.metrics.Gauge("running_executions", "Executions that this manager runs.", "",
		func(context.Context) (map[string]int, error) {
			return one(p.manager.Running()), nil
		})
	p.metrics.Gauge("ready", "1 if this manager can start work.", "", func(context.Context) (map[string]int, error) {
		if p.manager.Trouble() == nil {
			return one(1), nil
		}
		return one(0), nil
	})
	if cluster := p.store.Cluster(); cluster != nil {
		p.metrics.Gauge("cluster_members", "Managers whose leases hold.", "",
			func(ctx context.Context) (map[string]int, error) {
				members, err := cluster.Members(ctx)
				return one(len(members)), err
			})
		return
	}
	p.metrics.Gauge("store_bytes", "The size of the store's file.", "", func(context.Context) (map[string]int, error) {
		size, err := config.Dir.StoreSize()
		return one(int(size)), err
	})
}

func byName[K ~string](counts map[K]int) map[string]int {
	named := make(map[string]int, len(counts))
	for key, count := range counts {
		named[string(key)] = count
	}
	return named
}

// serveMetrics serves them alone and to anyone, so that a scraper needs no administrator's token.
func (p *parts) serveMetrics(config Config, address string) (io.Closer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", p.metrics.Handler(config.Logger))
	server := &http.Server{
		Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 16 << 10, ErrorLog: p.server.ErrorLog,
	}
	go func() { _ = server.Serve(listener) }() // it fails only by being closed
	config.Logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return server, nil
}
