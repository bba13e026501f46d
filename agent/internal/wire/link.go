package wire

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"
)

const (
	// MaxMessage is the size of the largest request or reply.
	MaxMessage = 48 << 20
	// frameSize stays well below the 1 MiB that a NATS server takes by default.
	frameSize = 512 << 10
)

// ErrTooLarge refuses a message past MaxMessage.
var ErrTooLarge = fmt.Errorf("it is larger than the %d MiB that can pass between manager and agent", MaxMessage>>20)

// Direction begins a subject, and holds the version of this protocol.
type Direction string

// The directions.
const (
	Down Direction = "cfy1.down"
	Up   Direction = "cfy1.up"
)

// Everyone stands for all managers in a Route.
const Everyone = "all"

// Route says between whom a message travels. A reply has its request's route.
type Route struct{ Agent, Manager, Number string }

// Subject returns the NATS subject, or with parts that are "*" a pattern.
func (r Route) Subject(d Direction) string {
	return string(d) + "." + r.Agent + "." + r.Manager + "." + r.Number
}

// RouteOf reverses Subject.
func RouteOf(subject string) Route {
	parts := append(strings.Split(subject, "."), "", "", "", "")
	return Route{parts[2], parts[3], parts[4]}
}

// Secret is known to one agent and its managers, and never to the broker.
type Secret string

func (s Secret) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, []byte(s))
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Password is what the agent logs in with.
func (s Secret) Password() string { return hex.EncodeToString(s.derive("password")) }

// Cipher returns a cipher that serves one purpose.
func (s Secret) Cipher(purpose string) cipher.AEAD {
	block, _ := aes.NewCipher(s.derive(purpose)) // neither fails for a key of 32 bytes
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Link sends one agent's messages as sealed frames. So a broker, and others on
// a broker with no access control, can neither read nor forge them.
type Link struct {
	cipher  cipher.AEAD
	sending sync.Mutex // keeps a message's frames together
}

// NewLink returns the link of the agent that has secret.
func NewLink(secret Secret) *Link { return &Link{cipher: secret.Cipher("messages")} }

// Send returns the message's size.
func (l *Link) Send(conn *nats.Conn, subject string, message any) (int, error) {
	data, err := json.Marshal(message)
	if err != nil {
		return 0, err
	} else if len(data) > MaxMessage {
		return 0, ErrTooLarge
	}
	l.sending.Lock()
	defer l.sending.Unlock()
	index, last := byte(0), byte((len(data)-1)/frameSize)
	for part := range slices.Chunk(data, frameSize) {
		err := conn.Publish(subject, l.cipher.Seal(nil, nil, slices.Concat([]byte{index, last}, part), []byte(subject)))
		if err != nil {
			return 0, err
		}
		index++
	}
	return len(data), nil
}

// Frame is a part of a message.
type Frame struct {
	subject     string
	index, last byte
	data        []byte
}

// Open checks that a frame is from the other end, and was sent to this subject.
func (l *Link) Open(message *nats.Msg) (Frame, error) {
	plain, err := l.cipher.Open(nil, nil, message.Data, []byte(message.Subject))
	if err != nil || len(plain) < 2 {
		return Frame{}, errors.New("a message is not sealed with this agent's secret")
	}
	return Frame{message.Subject, plain[0], plain[1], plain[2:]}, nil
}

// Assembly collects one message at a time.
type Assembly struct{ soFar Frame }

// Add returns the message that frame completes, or nil. A message that lacks a
// frame is dropped, to be sent again.
func (a *Assembly) Add(frame Frame) []byte {
	if frame.index > 0 {
		if frame.subject != a.soFar.subject || frame.index != a.soFar.index+1 ||
			len(a.soFar.data)+len(frame.data) > MaxMessage {
			a.soFar = Frame{}
			return nil
		}
		frame.data = append(a.soFar.data, frame.data...)
	}
	a.soFar = frame
	if frame.index < frame.last {
		return nil
	}
	a.soFar = Frame{}
	return frame.data
}
