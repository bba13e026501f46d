package plugins

import (
	"context"
	"errors"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Signals is the part of the manager's Engine through which guests and alarms
// reach a resource. Each mailbox is a durable mapping with a name, and belongs to
// the call's deployment. An agent's Engine does not have it.
type Signals interface {
	// OpenMailbox gives a mailbox, which it makes if need be, a URL that cannot
	// be guessed and is always the same. Requests to it go to the named one of
	// the plugins' Receivers. The URL ends in the name, a slash and a secret.
	OpenMailbox(ctx context.Context, name, receiver string) (url string, err error)
	// OpenSignedMailbox is OpenMailbox for requests to SignedEndpoint that are
	// signed with the key, as those to CloudFormation's API are.
	OpenSignedMailbox(ctx context.Context, name, receiver string) (AccessKey, error)
	// SignedEndpoint returns the one URL of all such requests.
	SignedEndpoint(ctx context.Context) (url string, err error)
	// ReadMailbox returns nil for one that does not exist.
	ReadMailbox(ctx context.Context, name string) (value.Map, error)
	// ViewMailboxes is one transaction that only reads.
	ViewMailboxes(ctx context.Context, look func(Mailboxes)) error
	// ChangeMailboxes is one transaction. It may call change more than once.
	ChangeMailboxes(ctx context.Context, change func(Mailboxes) error) error
	// Advertised tells whether the URLs hold an address that was given for guests.
	Advertised(ctx context.Context) (bool, error)
}

// AccessKey signs the requests to one mailbox.
type AccessKey struct{ ID, Secret string }

// Mailboxes are those of one deployment, within a transaction.
type Mailboxes interface {
	// Get returns nil for a mailbox that does not exist.
	Get(name string) value.Map
	// Put with nil removes the mailbox, and voids its URL.
	Put(name string, content value.Map)
	Software() Software
}

// Signal is a request to a mailbox's URL.
type Signal struct {
	Mailbox string
	// Poll is set for a GET or a HEAD, which must change nothing.
	Poll  bool
	Query url.Values
	Body  []byte
}

// Answer is what comes of a Signal.
type Answer struct {
	// Body goes back as JSON.
	Body any
	// Workflow, if set, is started in the transaction that stores the changes.
	Workflow   string
	Parameters value.Map
}

// Receiver decides about a signal, and may be asked more than once. It must do
// nothing but read and change mailboxes. The changes are durable before the
// sender gets the answer. An error changes nothing, and the sender reads it.
type Receiver func(Signal, Mailboxes) (Answer, error)

// ErrNotNow is wrapped by a Receiver that refuses a signal which may be right later.
var ErrNotNow = errors.New("try again later")
