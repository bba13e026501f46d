package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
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
