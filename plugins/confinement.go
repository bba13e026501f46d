package plugins

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
)

// Confinement keeps a tenant from the manager's machine: its files, programs,
// environment and local services. The zero value confines nothing.
type Confinement struct {
	// Tenant is the one that is confined.
	Tenant string
	// Open holds, with spaces between, each IP:PORT and CIDR that the tenant may
	// reach although it is local.
	Open string
}

// Confined tells whether there is anything to keep to.
func (c Confinement) Confined() bool { return c.Tenant != "" }

// ErrConfined is wrapped by what Refuse returns.
var ErrConfined = errors.New(`it is not trusted with the manager's machine (see "cfy-go tenants trust")`)

// Refuse returns nil for a tenant that is trusted, and else a fatal error that
// says that it may not do something, such as "run scripts".
func (c Confinement) Refuse(action string) error {
	if !c.Confined() {
		return nil
	}
	return Fatalf("tenant %q may not %s: %w", c.Tenant, action, ErrConfined)
}

// Dial checks the address that a name has resolved to, so neither DNS nor a
// redirect leads around it.
func (c Confinement) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	var dialer net.Dialer
	if c.Confined() {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error { return c.check(resolved) }
	}
	return dialer.DialContext(ctx, network, address)
}

// Transport returns a new one that keeps to c. A confined tenant has no use of
// the manager's proxy, which may be local and have credentials.
func (c Confinement) Transport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if c.Confined() {
		transport.Proxy, transport.DialContext = nil, c.Dial
	}
	return transport
}

// metadataServices are those of clouds that do not use a link-local address.
var metadataServices = []string{"100.100.100.200", "168.63.129.16", "fd00:ec2::254", "fd20:ce::254"}

func (c Confinement) check(resolved string) error {
	to, err := netip.ParseAddrPort(resolved)
	if err != nil {
		return c.Refuse("connect to " + resolved)
	}
	ip := to.Addr().Unmap().WithZone("")
	for entry := range strings.FieldsSeq(c.Open) {
		network, _ := netip.ParsePrefix(entry)
		endpoint, _ := netip.ParseAddrPort(entry)
		if network.Contains(ip) || endpoint == netip.AddrPortFrom(ip, to.Port()) {
			return nil
		}
	}
	own, err := net.InterfaceAddrs()
	if err != nil {
		return fmt.Errorf("list this machine's addresses: %w", err)
	}
	if !ip.IsGlobalUnicast() || ip.Is4() && ip.As4()[0] == 0 || slices.Contains(metadataServices, ip.String()) ||
		slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), ip.String()+"/") }) {
		return c.Refuse("connect to a local address")
	}
	return nil
}
