package workflow

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// SignalListener takes the requests to mailboxes, at /TENANT/DEPLOYMENT/NAME/TOKEN.
type SignalListener interface {
	// Listen starts it if need be, and returns the URL that those paths follow.
	Listen(ctx context.Context) (string, error)
	// Advertised is as in plugins.Signals.
	Advertised(ctx context.Context) (bool, error)
}

// mailboxes is the part of engine that opens and reads mailboxes.
type mailboxes struct{ *invocation }

func (inv mailboxes) listen(ctx context.Context) (string, error) {
	listener := inv.run.executor.config.Signals
	if listener == nil || inv.preflight {
		return "", plugins.Fatal(errors.New("nothing listens for signals here"))
	}
	return listener.Listen(ctx)
}

// OpenMailbox implements plugins.Signals.
func (inv mailboxes) OpenMailbox(ctx context.Context, name, receiver string) (string, error) {
	base, err := inv.listen(ctx)
	if err != nil {
		return "", err
	}
	s, key := inv.run.executor.config.Store, inv.run.execution.Deployment
	box, err := store.Read(ctx, s, func(v *store.View) (*store.Mailbox, error) { return v.Mailboxes().Get(key, name) })
	if err == nil && (box == nil || box.Token == "") {
		err = s.Update(ctx, func(tx *store.Tx) (err error) {
			box, err = tx.Mailboxes().Get(key, name)
			box = cmp.Or(box, &store.Mailbox{Content: value.Map{}})
			box.Token, box.Receiver = cmp.Or(box.Token, rand.Text()), receiver
			box.Opener, box.Generation = inv.call.Self.ID, inv.call.Self.Generation
			tx.Mailboxes().Put(key, name, box)
			return err
		})
	}
	if err != nil {
		return "", err
	}
	inv.taints().Conceal(box.Token)
	return url.JoinPath(base, key.Tenant, key.ID, name, box.Token)
}

// ReadMailbox implements plugins.Signals. Who reads one waits for a signal, so
// it starts the listener, which a restart may have stopped.
func (inv mailboxes) ReadMailbox(ctx context.Context, name string) (value.Map, error) {
	box, err := store.Read(ctx, inv.run.executor.config.Store, func(v *store.View) (*store.Mailbox, error) {
		return v.Mailboxes().Get(inv.run.execution.Deployment, name)
	})
	if box == nil {
		return nil, err
	}
	if box.Token != "" {
		_, err = inv.listen(ctx)
	}
	return value.CloneMap(box.Content), err
}

// ViewMailboxes implements plugins.Signals.
func (inv mailboxes) ViewMailboxes(ctx context.Context, look func(plugins.Mailboxes)) error {
	return inv.run.executor.config.Store.View(ctx, func(v *store.View) error {
		mail := v.Mailboxes().Mail(inv.run.execution.Deployment)
		look(mail)
		return mail.Err()
	})
}

// ChangeMailboxes implements plugins.Signals.
func (inv mailboxes) ChangeMailboxes(ctx context.Context, change func(plugins.Mailboxes) error) error {
	return inv.run.executor.config.Store.Update(ctx, func(tx *store.Tx) error {
		if _, err := tx.Deployments().Leased(inv.run.lease); err != nil {
			return err
		}
		mail := tx.Mailboxes().Mail(inv.run.execution.Deployment)
		if err := change(mail); err != nil {
			return cmp.Or(mail.Err(), err)
		}
		return mail.Save(tx)
	})
}

// Advertised implements plugins.Signals.
func (inv mailboxes) Advertised(ctx context.Context) (bool, error) {
	if listener := inv.run.executor.config.Signals; listener != nil {
		return listener.Advertised(ctx)
	}
	return false, nil
}
