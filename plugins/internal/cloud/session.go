package cloud

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack"

	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/given"
)

const (
	maxSessions    = 256
	requestTimeout = 3 * time.Minute
	// refusalMemory keeps a wide install with a wrong password from locking the account.
	refusalMemory = 3 * time.Second
)

// Pool caches a session for each set of credentials. Its zero value is ready.
type Pool struct {
	mu      sync.Mutex // guards clients
	clients map[Credentials]*Client
}

// Client returns the session for credentials. It logs in at its first request.
func (p *Pool) Client(credentials Credentials) *Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	if client := p.clients[credentials]; client != nil {
		return client
	}
	if p.clients == nil || len(p.clients) >= maxSessions {
		p.clients = map[Credentials]*Client{}
	}
	client := &Client{connection: &connection{
		credentials: credentials, turn: make(chan struct{}, 1), bases: map[*service]string{},
		discovering: make(chan struct{}, 1), discovered: map[*service]Object{},
	}}
	client.reader = &Client{connection: client.connection, readOnly: true}
	client.reader.reader = client.reader
	p.clients[credentials] = client
	return client
}

// Client reads and writes the resources of one cloud. It is safe for concurrent use.
type Client struct {
	*connection
	described sync.Map // from a lookUp to its *answer
	// reader is the same client, but readOnly.
	reader   *Client
	readOnly bool
}

func (c *Client) send(ctx context.Context, r request) (Object, error) {
	if c.readOnly && r.method != http.MethodGet && r.method != http.MethodHead {
		return nil, plugins.Fatalf("%s: an adoption changes nothing", r.doing)
	}
	return c.connection.send(ctx, r)
}

// connection logs in to a cloud, finds its services and sends them requests.
type connection struct {
	credentials Credentials
	throttles   sync.Map // from a *service to its last *throttled

	discovering chan struct{} // a lock like turn; guards discovered
	discovered  map[*service]Object

	turn      chan struct{} // a lock that a context can give up on; guards the fields below
	provider  *gophercloud.ProviderClient
	bases     map[*service]string
	refusal   error
	refusedAt time.Time
}

// CanLogIn tells whether the credentials are Complete.
func (c *connection) CanLogIn() bool {
	_, err := c.credentials.authOptions()
	return err == nil
}

// Reach logs in and finds the service that holds a kind of resource.
func (c *connection) Reach(ctx context.Context, kind *Kind) error {
	_, _, err := c.reach(ctx, kind.service)
	return err
}

// reach logs in if need be, and returns the URL under which a service's resources lie.
func (c *connection) reach(ctx context.Context, s *service) (*gophercloud.ProviderClient, string, error) {
	provider, err := c.loggedIn(ctx)
	if err != nil {
		return nil, "", err
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, "", ctx.Err()
	}
	if c.bases[s] == "" {
		c.bases[s], err = c.locate(s)
	}
	return provider, c.bases[s], err
}

// loggedIn logs in if need be.
func (c *connection) loggedIn(ctx context.Context) (*gophercloud.ProviderClient, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if c.provider != nil {
		return c.provider, nil
	}
	if time.Since(c.refusedAt) < refusalMemory {
		return nil, c.refusal
	}
	var err error
	if c.provider, err = logIn(ctx, c.credentials); IsFatal(err) {
		c.refusal, c.refusedAt = err, time.Now()
	}
	return c.provider, err
}

func logIn(ctx context.Context, credentials Credentials) (*gophercloud.ProviderClient, error) {
	options, err := credentials.authOptions()
	if err != nil {
		return nil, plugins.Fatal(err)
	}
	if !strings.HasPrefix(credentials.authURL, "http://") && !strings.HasPrefix(credentials.authURL, "https://") {
		return nil, plugins.Fatalf("auth_url must begin with http:// or https://, not be %q", credentials.authURL)
	}
	provider, err := openstack.NewClient(credentials.authURL)
	if err != nil {
		return nil, plugins.Fatalf("auth_url: %w", err)
	}
	if provider.HTTPClient.Transport, err = newTransport(credentials); err != nil {
		return nil, plugins.Fatal(err)
	}
	provider.UserAgent.Prepend("cfy-go")
	provider.RetryBackoffFunc, provider.MaxBackoffRetries = backOff, maxBackoffs
	provider.ReauthBeforeTokenExpiration = time.Minute
	err = openstack.Authenticate(ctx, provider, options)
	if credentials.tokenProject != "" && gophercloud.ResponseCodeIs(err, http.StatusForbidden) {
		err = takeTrustsToken(ctx, provider, credentials)
	}
	if credentials.otherScope.TrustID != "" && (gophercloud.ResponseCodeIs(err, http.StatusUnauthorized) ||
		gophercloud.ResponseCodeIs(err, http.StatusForbidden) || IsGone(err)) {
		return nil, classify("taking up the stack's trust (if it or its user is gone, an update of the stack renews it) as "+
			credentials.String(), err)
	} else if err != nil {
		return nil, classify("logging in as "+credentials.String(), err)
	}
	return provider, nil
}

func newTransport(credentials Credentials) (*http.Transport, error) {
	config := &tls.Config{InsecureSkipVerify: credentials.insecure}
	if credentials.caCert != "" {
		pem, err := given.PEM(credentials.confinement, credentials.caCert)
		if err != nil {
			return nil, fmt.Errorf("ca_cert: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("ca_cert holds no PEM certificate")
		}
	}
	if credentials.clientCert != "" {
		certificate, badCertificate := given.PEM(credentials.confinement, credentials.clientCert)
		key, badKey := given.PEM(credentials.confinement, cmp.Or(credentials.clientKey, credentials.clientCert))
		pair, err := tls.X509KeyPair(certificate, key)
		if err = cmp.Or(badCertificate, badKey, err); err != nil {
			return nil, fmt.Errorf("client certificate: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := credentials.confinement.Transport()
	transport.TLSClientConfig = config
	transport.ResponseHeaderTimeout = requestTimeout
	transport.MaxIdleConnsPerHost = 32
	// Apache drops an idle connection after five seconds, and a create that
	// meets that drop has an unknown outcome.
	transport.IdleConnTimeout = 4 * time.Second
	return transport, nil
}
