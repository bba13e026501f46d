package store

import (
	"cmp"
	"errors"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow/model"
)

// Mailbox is what a resource shares with those who signal it.
type Mailbox struct {
	// Token and Receiver are empty if it has no URL.
	Token    string    `json:"token,omitempty"`
	Receiver string    `json:"receiver,omitempty"`
	Content  value.Map `json:"content"`
	// Opener is the instance that gave it the URL. Format 1 did not record that.
	Opener plan.InstanceID `json:"opener,omitempty"`
	// Generation is the opener's, whose id passes to its successor.
	Generation int `json:"generation,omitempty"`
}

var mailboxes = table[*Mailbox]{"mailboxes", "mailbox"}

// Get returns one of a deployment's mailboxes, or nil.
func (in MailboxView) Get(k DeploymentKey, name string) (*Mailbox, error) {
	box, err := mailboxes.get(in.v, k.prefix()+name)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return box, err
}

// OpenedBy returns the name of the mailbox to which an instance has given a URL, or "".
func (in MailboxView) OpenedBy(k DeploymentKey, instance *model.Instance) (name string, err error) {
	err = mailboxes.scan(in.v, k.prefix(), "", func(key string, box *Mailbox) bool {
		if box.Opener == instance.ID && box.Generation == instance.Generation && box.Token != "" {
			name = strings.TrimPrefix(key, k.prefix())
		}
		return name == ""
	})
	return name, err
}

// AnyHasURL looks at all deployments.
func (in MailboxView) AnyHasURL() (found bool, err error) {
	err = mailboxes.scan(in.v, "", "", func(_ string, box *Mailbox) bool {
		found = box.Token != ""
		return !found
	})
	return found, err
}

// Put stores a mailbox.
func (in MailboxTx) Put(k DeploymentKey, name string, box *Mailbox) {
	mailboxes.put(in.tx, k.prefix()+name, box)
}

// delete takes nil for one that is not there.
func (in MailboxTx) delete(key string, box *Mailbox) {
	mailboxes.delete(in.tx, key)
	if box != nil && box.Token != "" {
		in.tx.amend(mailboxes.name, key, nil)
	}
}

func (in MailboxTx) deleteAll(k DeploymentKey) {
	in.tx.fail(mailboxes.scan(&in.tx.View, k.prefix(), "", func(key string, box *Mailbox) bool {
		in.delete(key, box)
		return true
	}))
}

// Mail is a deployment's mailboxes, with changes that are held back until Save.
type Mail struct {
	view       *View
	deployment DeploymentKey
	changed    map[string]value.Map
	// software is nil until it is asked for.
	software *softwareMail
	err      error
}

// Mail returns a deployment's mailboxes.
func (in MailboxView) Mail(k DeploymentKey) *Mail {
	return &Mail{view: in.v, deployment: k, changed: map[string]value.Map{}}
}

// Get returns nil for a mailbox that does not exist, or after a failure that Err tells.
func (m *Mail) Get(name string) value.Map {
	if content, changed := m.changed[name]; changed {
		return content
	}
	box, err := m.view.Mailboxes().Get(m.deployment, name)
	m.err = cmp.Or(m.err, err)
	if box == nil {
		return nil
	}
	return value.CloneMap(box.Content)
}

// Put with nil removes a mailbox.
func (m *Mail) Put(name string, content value.Map) { m.changed[name] = content }

// Err returns the first failure to read.
func (m *Mail) Err() error { return m.err }

// Save writes the changes.
func (m *Mail) Save(tx *Tx) error {
	if m.software != nil {
		m.software.save(tx)
	}
	for name, content := range m.changed {
		box, err := tx.Mailboxes().Get(m.deployment, name)
		switch {
		case err != nil:
			return err
		case content == nil:
			tx.Mailboxes().delete(m.deployment.prefix()+name, box)
		default:
			box = cmp.Or(box, &Mailbox{})
			box.Content = content
			tx.Mailboxes().Put(m.deployment, name, box)
		}
	}
	return m.err
}
