package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Advertised returns the manager's address as hosts see it, or "".
func (h *Hub) Advertised(ctx context.Context) (string, error) {
	a, err := h.endpoints.addresses(ctx)
	return a.Advertise, err
}

// AdvertisedBy is Advertised for any manager that shares the Store.
func (h *Hub) AdvertisedBy(ctx context.Context, manager string) (string, error) {
	if manager == h.config.Manager {
		return h.Advertised(ctx)
	}
	var a addresses
	data, err := h.config.Store.Get(ctx, networkPrefix+manager)
	if data != nil {
		err = json.Unmarshal(data, &a)
	}
	return a.Advertise, err
}

// EmbedsBroker tells that the bus is the manager's own.
func (h *Hub) EmbedsBroker() bool { return h.config.Bus == "" }

func portKey(manager, flag string) string { return "port/" + manager + "/" + flag }

// Port opens one more port for hosts, and returns it with its HOST:PORT as they
// see it. Flag is how users choose it. If port is zero it is the one last used
// under that flag, and at first the usual one.
func (h *Hub) Port(ctx context.Context, flag string, port, usual int) (net.Listener, string, error) {
	key := portKey(h.config.Manager, flag)
	a, badAddresses := h.endpoints.addresses(ctx)
	last, badPort := h.config.Store.Get(ctx, key)
	if err := cmp.Or(badAddresses, badPort); err != nil {
		return nil, "", err
	}
	if port == 0 {
		port, _ = strconv.Atoi(string(last))
	}
	host := cmp.Or(a.Advertise, loopback)
	listener, err := takePort(bindAddress(host), &port, usual, flag)
	if err != nil {
		return nil, "", err
	}
	err = errors.Join(
		h.config.Store.Update(ctx, key, func([]byte) ([]byte, error) { return []byte(strconv.Itoa(port)), nil }),
		h.config.Store.Update(ctx, networkPrefix+h.config.Manager, func(old []byte) ([]byte, error) {
			var kept addresses
			_ = json.Unmarshal(old, &kept) // there may be none yet
			kept.Advertise = a.Advertise
			return json.Marshal(kept)
		}))
	if err != nil {
		return nil, "", errors.Join(err, listener.Close())
	}
	return listener, net.JoinHostPort(host, strconv.Itoa(port)), nil
}

// A port that is chosen is remembered. So it lies below those that the system lends to outgoing
// connections, any of which could take it while the manager restarts.
const (
	lowestChosenPort, lowestLentPort = 12000, 32768
	portDraws                        = 20
)

// takePort chooses a port if there is none yet. On loopback, where many
// managers may take turns, that is never the usual one.
func takePort(bind string, port *int, usual int, flag string) (net.Listener, error) {
	draw := func() int { return lowestChosenPort + rand.N(lowestLentPort-lowestChosenPort) }
	wanted := *port
	if wanted == 0 {
		if wanted = usual; isLoopback(bind) {
			wanted = draw()
		}
	}
	for draws := 0; ; draws++ {
		listener, err := net.Listen("tcp", net.JoinHostPort(bind, strconv.Itoa(wanted)))
		if err == nil {
			*port = wanted
			return listener, nil
		} else if *port != 0 || draws == portDraws {
			return nil, fmt.Errorf("%w: free that port, which installed agents know, or choose another with %s", err, flag)
		}
		wanted = draw()
	}
}
