// Package remote runs commands on a host over SSH. The host needs only a POSIX
// shell and its usual utilities. No key or password is ever among a process's
// arguments there.
//
// Others' plugins may use it, but its Go names are not promised.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const (
	bootLimit = 15 * time.Minute
	// A new guest's sshd may listen before cloud-init has installed the key.
	firstLoginGrace = 90 * time.Second
	laterLoginGrace = 5 * time.Second
	refusedSince    = "ssh.refused_since"
)

// Target says where and how to log in. Zero values give the usual settings.
type Target struct {
	Host string
	Port int
	User string
	// Keys are private keys in OpenSSH, PKCS #1, PKCS #8 or SEC 1 form.
	Keys       []string
	Passphrase string
	Password   string
	// SudoPassword defaults to Password.
	SudoPassword string
	// Machine, if set, is what the host's key is pinned to, as an address may pass to another machine.
	Machine string
	Gateway *Target
	Timeout time.Duration
	// Keepalive is the time between probes. Three of them with no answer end
	// the link.
	Keepalive time.Duration
}

func (t Target) address() string { return net.JoinHostPort(t.Host, strconv.Itoa(cmp.Or(t.Port, 22))) }

// String names the target without its credentials.
func (t Target) String() string { return t.User + "@" + t.address() }

// Client is a connection. It may be used from several goroutines.
type Client struct {
	target  Target
	conn    *ssh.Client
	hostKey ssh.PublicKey
	gateway *Client
}

// Connect logs in for an operation. It conceals the credentials and pins the
// host's key to the call's instance. While the host is not up yet, the error is
// a wait. The connection is cut soon after ctx ends.
func Connect(ctx context.Context, call *plugins.Call, target Target) (*Client, error) {
	client := &Client{target: target}
	if target.Gateway != nil {
		var err error
		if client.gateway, err = Connect(ctx, call, *target.Gateway); err != nil {
			return nil, err
		}
	}
	if err := client.logIn(ctx, call); err != nil {
		client.Close()
		return nil, err
	}
	go client.watch(ctx)
	return client, nil
}

// HostKey returns the key that the host has shown, as a file of known hosts has it.
func (c *Client) HostKey() string {
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(c.hostKey)))
}

// Close ends the connection, and with it any command that still runs.
func (c *Client) Close() {
	if c.conn != nil {
		c.conn.Close()
	}
	if c.gateway != nil {
		c.gateway.Close()
	}
}

func (c *Client) logIn(ctx context.Context, call *plugins.Call) error {
	auth, err := c.target.credentials(call.Engine)
	if err != nil {
		return plugins.Fatalf("SSH to %s: %w", c.target, err)
	}
	slot := "fabric.host_key " + cmp.Or(c.target.Machine, c.target.address())
	pin := newPin(call.Self.Private[slot])
	config := &ssh.ClientConfig{
		User: c.target.User, Auth: auth, HostKeyCallback: pin.check, HostKeyAlgorithms: pin.algorithms(),
	}
	if err := c.handshake(ctx, call.Confinement, config); err != nil {
		return c.classify(ctx, call.Memo, pin, err)
	}
	delete(call.Memo, refusedSince+c.target.address())
	c.hostKey = pin.seen
	if pin.known != nil {
		return nil
	}
	// Only now, as a booting guest may still replace its keys.
	call.Self.Private[slot] = strings.TrimSpace(string(ssh.MarshalAuthorizedKey(pin.seen)))
	return call.Engine.Checkpoint(ctx)
}

func (c *Client) handshake(ctx context.Context, confinement plugins.Confinement, config *ssh.ClientConfig) error {
	timeout := cmp.Or(c.target.Timeout, 10*time.Second)
	dial := confinement.Dial
	if c.gateway != nil {
		dial = c.gateway.conn.DialContext
	}
	dialing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	link, err := dial(dialing, "tcp", c.target.address())
	if err != nil {
		return err
	}
	// An sshd whose reverse lookup of us times out takes longer to let us in.
	greeting, cancel := context.WithTimeout(ctx, 4*timeout)
	defer cancel()
	defer context.AfterFunc(greeting, func() { link.Close() })()
	conn, channels, requests, err := ssh.NewClientConn(link, c.target.address(), config)
	if err != nil {
		return cmp.Or(greeting.Err(), err)
	}
	c.conn = ssh.NewClient(conn, channels, requests)
	return nil
}

// classify sorts a failed login into what time may mend and what it will not.
func (c *Client) classify(ctx context.Context, memo value.Map, pin *pin, err error) error {
	_, fatal := errors.AsType[*plugins.FatalError](err)
	_, incompatible := errors.AsType[*ssh.AlgorithmNegotiationError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case fatal || incompatible:
		return plugins.Fatalf("SSH to %s: %w", c.target, err)
	case !strings.Contains(err.Error(), "unable to authenticate"):
		return plugins.Wait(bootLimit, "SSH on %s (%v)", c.target.address(), err)
	}
	grace, credential := firstLoginGrace, "key"
	if pin.known != nil {
		grace = laterLoginGrace
	}
	if len(c.target.Keys) == 0 {
		credential = "password"
	}
	slot := refusedSince + c.target.address()
	since, refusedBefore := memo[slot].(int64)
	if !refusedBefore {
		memo[slot] = time.Now().Unix()
	} else if time.Since(time.Unix(since, 0)) > grace {
		delete(memo, slot)
		return plugins.Fatalf("%s refused the %s for user %s: check both", c.target.address(), credential, c.target.User)
	}
	return plugins.Wait(bootLimit, "%s to accept the %s for user %s", c.target.address(), credential, c.target.User)
}

func (t Target) credentials(engine plugins.Engine) ([]ssh.AuthMethod, error) {
	for _, secret := range append([]string{t.Password, t.Passphrase, t.SudoPassword}, t.Keys...) {
		// Images whose password is the user's name would have that word redacted everywhere.
		if secret != "" && secret != t.User {
			engine.Conceal(secret)
		}
	}
	var signers []ssh.Signer
	for _, key := range t.Keys {
		signer, err := parseKey(key, cmp.Or(t.Passphrase, t.Password))
		if err != nil {
			return nil, err
		}
		signers = append(signers, signer)
	}
	var methods []ssh.AuthMethod
	if len(signers) > 0 {
		methods = append(methods, ssh.PublicKeys(signers...))
	}
	if t.Password != "" {
		methods = append(methods, ssh.Password(t.Password), ssh.KeyboardInteractive(t.answer))
	}
	if len(methods) == 0 {
		return nil, errors.New("neither a key nor a password is given")
	}
	return methods, nil
}

func (t Target) answer(_, _ string, questions []string, _ []bool) ([]string, error) {
	answers := make([]string, len(questions))
	for i := range answers {
		answers[i] = t.Password
	}
	return answers, nil
}

func parseKey(key, passphrase string) (ssh.Signer, error) {
	text := []byte(strings.TrimSpace(strings.TrimPrefix(key, "\ufeff")))
	if block, _ := pem.Decode(text); block != nil && block.Type == "ENCRYPTED PRIVATE KEY" {
		return parseEncryptedPKCS8(block.Bytes, passphrase)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked && passphrase != "" {
		signer, err = ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	}
	if err == nil {
		return signer, nil
	}
	if _, _, _, _, notPublic := ssh.ParseAuthorizedKey(text); notPublic == nil {
		return nil, errors.New("the key is a public key, but the private one is needed")
	}
	return nil, fmt.Errorf("the private key cannot be read: %w", err)
}

// ErrOtherMachine is wrapped where a host's key is not the one that was pinned.
var ErrOtherMachine = errors.New("another machine may have this address")

// pin compares a host's key with the one that it showed first.
type pin struct {
	known, seen ssh.PublicKey
}

func newPin(stored any) *pin {
	text, _ := stored.(string)
	known, _, _, _, _ := ssh.ParseAuthorizedKey([]byte(text))
	return &pin{known: known}
}

// algorithms puts the pinned kind of key first, in case the host has gained
// others.
func (p *pin) algorithms() []string {
	var first []string
	switch {
	case p.known == nil:
	case p.known.Type() == ssh.KeyAlgoRSA:
		first = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	default:
		first = []string{p.known.Type()}
	}
	return append(first, ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521,
		ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA)
}

func (p *pin) check(_ string, _ net.Addr, key ssh.PublicKey) error {
	p.seen = key
	if p.known == nil || bytes.Equal(p.known.Marshal(), key.Marshal()) {
		return nil
	}
	return plugins.Fatalf("the host key is %s, but it was %s at first contact: %w",
		ssh.FingerprintSHA256(key), ssh.FingerprintSHA256(p.known), ErrOtherMachine)
}

// watch cuts a link that has stopped answering, or whose operation has ended.
func (c *Client) watch(ctx context.Context) {
	closed := make(chan struct{})
	go func() { _ = c.conn.Wait(); close(closed) }()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-closed:
		case <-time.After(stopLimit):
			c.Close()
		}
	})()
	interval := cmp.Or(c.target.Keepalive, 15*time.Second)
	for {
		select {
		case <-closed:
			return
		case <-time.After(interval):
		}
		silence := time.AfterFunc(3*interval, c.Close)
		_, _, _ = c.conn.SendRequest("keepalive@openssh.com", true, nil)
		silence.Stop()
	}
}
