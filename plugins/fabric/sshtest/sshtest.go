// Package sshtest is an SSH server on loopback for tests. It runs commands on
// this machine, as the user who runs the test, in a home folder of its own.
//
// Others' plugins may use it, but its Go names are not promised.
package sshtest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Server accepts User with Key or Password, and forwards connections to
// loopback, as a gateway does.
type Server struct {
	Host     string
	Port     int
	User     string
	Password string
	// Key is a private key, and KeyFile holds it.
	Key, KeyFile string
	// Home is where commands start. Its folder bin leads their PATH, and holds a
	// sudo that only sets SUDO_USER.
	Home string

	frozen atomic.Bool

	mu         sync.Mutex // guards the fields below
	hostKey    ssh.Signer
	authorized []ssh.PublicKey
	links      []net.Conn
	commands   []string
}

const sudo = `#!/bin/sh
while :; do
	case $1 in
	-S) read -r password; [ "$password" = "$SSHTEST_PASSWORD" ] || { echo "sudo: incorrect password" >&2; exit 1; } ;;
	-p | -u) shift ;;
	-*) ;;
	*) SUDO_USER=$USER exec "$@" ;;
	esac
	shift
done
`

// Start starts a server that stops when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{
		Host:     "127.0.0.1",
		Port:     listener.Addr().(*net.TCPAddr).Port,
		User:     "tester",
		Password: rand.Text(),
		Home:     t.TempDir(),
	}
	t.Cleanup(func() { listener.Close(); s.Drop() })
	private, signer := newKey()
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		t.Fatal(err)
	}
	s.Key, s.KeyFile = string(pem.EncodeToMemory(block)), filepath.Join(s.Home, "key")
	s.Authorize(signer.PublicKey())
	s.ReplaceHostKey()
	if err := errors.Join(
		os.WriteFile(s.KeyFile, []byte(s.Key), 0o600),
		os.Mkdir(filepath.Join(s.Home, "bin"), 0o700),
		os.WriteFile(filepath.Join(s.Home, "bin", "sudo"), []byte(sudo), 0o700),
		os.WriteFile(filepath.Join(s.Home, ".profile"), []byte("PATH=$SSHTEST_PATH\n"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	go func() {
		for link, err := listener.Accept(); err == nil; link, err = listener.Accept() {
			go s.serve(link)
		}
	}()
	return s
}

func newKey() (ed25519.PrivateKey, ssh.Signer) {
	_, private, _ := ed25519.GenerateKey(nil)
	signer, _ := ssh.NewSignerFromKey(private)
	return private, signer
}

// Address returns host:port.
func (s *Server) Address() string { return net.JoinHostPort(s.Host, strconv.Itoa(s.Port)) }

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// Authorize accepts one more key.
func (s *Server) Authorize(key ssh.PublicKey) {
	s.locked(func() { s.authorized = append(s.authorized, key) })
}

// ReplaceHostKey makes the server look like another machine.
func (s *Server) ReplaceHostKey() { s.locked(func() { _, s.hostKey = newKey() }) }

// Freeze makes the server fall silent for good, as behind a cut cable.
func (s *Server) Freeze() { s.frozen.Store(true) }

// Drop closes all connections.
func (s *Server) Drop() {
	s.locked(func() {
		for _, link := range s.links {
			link.Close()
		}
		s.links = nil
	})
}

// Commands returns the command lines that clients have sent.
func (s *Server) Commands() (lines []string) {
	s.locked(func() { lines = slices.Clone(s.commands) })
	return lines
}

type freezable struct {
	net.Conn
	frozen *atomic.Bool
}

func (f freezable) Write(p []byte) (int, error) {
	if f.frozen.Load() {
		return len(p), nil
	}
	return f.Conn.Write(p)
}

func (s *Server) serve(link net.Conn) {
	defer link.Close()
	admit := func(meta ssh.ConnMetadata, valid bool) (*ssh.Permissions, error) {
		if !valid || meta.User() != s.User {
			return nil, errors.New("refused")
		}
		return nil, nil
	}
	config := &ssh.ServerConfig{
		PasswordCallback: func(meta ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
			return admit(meta, string(password) == s.Password)
		},
		PublicKeyCallback: func(meta ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			return admit(meta, slices.ContainsFunc(s.authorized, func(known ssh.PublicKey) bool {
				return bytes.Equal(known.Marshal(), key.Marshal())
			}))
		},
	}
	s.locked(func() { s.links = append(s.links, link); config.AddHostKey(s.hostKey) })
	_, channels, requests, err := ssh.NewServerConn(freezable{link, &s.frozen}, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		if offer.ChannelType() == "direct-tcpip" {
			go forward(offer)
		} else if channel, requests, err := offer.Accept(); err == nil {
			go s.session(channel, requests)
		}
	}
}

func forward(offer ssh.NewChannel) {
	var to struct {
		Host       string
		Port       uint32
		Origin     string
		OriginPort uint32
	}
	if ssh.Unmarshal(offer.ExtraData(), &to) != nil || !net.ParseIP(to.Host).IsLoopback() {
		_ = offer.Reject(ssh.Prohibited, "only loopback")
		return
	}
	link, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer link.Close()
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() { _, _ = io.Copy(channel, link); channel.Close() }()
	_, _ = io.Copy(link, channel)
}

func (s *Server) session(channel ssh.Channel, requests <-chan *ssh.Request) {
	for request := range requests {
		var payload struct{ Command string }
		isExec := request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil
		_ = request.Reply(isExec, nil)
		if isExec {
			s.locked(func() { s.commands = append(s.commands, payload.Command) })
			go s.execute(channel, payload.Command)
		}
	}
}

// execute keeps the channel open while any process holds its output, as OpenSSH does.
func (s *Server) execute(channel ssh.Channel, command string) {
	defer channel.Close()
	path := filepath.Join(s.Home, "bin") + ":" + os.Getenv("PATH")
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Home, channel, channel.Stderr()
	cmd.Env = []string{
		"HOME=" + s.Home, "TMPDIR=" + s.Home, "USER=" + s.User, "PATH=" + path,
		"SSHTEST_PATH=" + path, "SSHTEST_PASSWORD=" + s.Password,
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return
	}
	go func() { _, _ = io.Copy(stdin, channel); stdin.Close() }()
	_ = cmd.Wait()
	if code := cmd.ProcessState.ExitCode(); code >= 0 {
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Code uint32 }{uint32(code)}))
	}
}
