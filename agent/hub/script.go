package hub

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/agent/internal/wire"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/fabric/remote"
)

//go:embed install.sh
var installScript string

const operatorPatience = 24 * time.Hour

func (e *endpoints) script(ctx context.Context, r *record) string {
	l := e.running.Load()
	return fmt.Sprintf("#!/bin/sh\nid=%s token=%s\ngates=%s binary_path=%s failure_path=%s\nauthority=%s\nsetup=%s\n%s",
		r.id(), r.Token, remote.Quote(strings.Join(e.gates(ctx), " ")), wire.BinaryPath, wire.FailurePath,
		remote.Quote(l.authority), remote.Quote(string(e.instructions(ctx, r))), installScript)
}

// InitScript returns what a new server's user data must run to get its agent,
// or "" if it gets one otherwise. The token in it works once, within an hour.
func (h *Hub) InitScript(ctx context.Context, call *plugins.Call, host *plugins.Instance) (string, error) {
	s := readSettings(host, nil)
	if s.method != byUserData {
		return "", nil
	}
	r, err := h.provisioner().enrol(ctx, call, host, s)
	if err != nil {
		return "", err
	}
	call.Engine.Conceal(r.Token)
	return h.endpoints.script(ctx, r), nil
}

// Script returns a shell script with which an operator installs a host's agent.
// The token in it works once, within a day. For a host that is to have no
// agent the error wraps fs.ErrNotExist.
func (h *Hub) Script(ctx context.Context, host Host) (string, error) {
	r, err := h.registry.change(ctx, host.id(), false, func(r *record) error { r.renew(operatorPatience); return nil })
	if err != nil {
		return "", err
	}
	if _, err := h.endpoints.listen(ctx); err != nil {
		return "", err
	}
	return h.endpoints.script(ctx, r), nil
}

// instructions returns what "cfy-agent install" reads.
func (e *endpoints) instructions(ctx context.Context, r *record) []byte {
	l, setup := e.running.Load(), r.Setup
	setup.Gates, setup.Bus, setup.Authority, setup.Token = e.gates(ctx), l.busURL, l.authority, r.Token
	data, _ := json.Marshal(setup) // it has only texts and numbers
	return data
}
