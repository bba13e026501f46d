package manager

import (
	"cmp"
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
)

// delivery is a signal with what its URL says.
type delivery struct {
	plugins.Signal
	deployment store.DeploymentKey
	// knows tells whether the sender has shown that it has a token.
	knows func(token string) bool
}

// deliver returns once all that comes of a signal is durable.
func (m *Manager) deliver(ctx context.Context, d delivery) (answer plugins.Answer, err error) {
	// Reading first keeps polls, and those who have no token, away from the writer.
	err = m.store.View(ctx, func(v *store.View) (err error) {
		answer, _, err = m.decide(v, d)
		return err
	})
	if err != nil || d.Poll {
		return answer, err
	}
	keep := func(tx *store.Tx) error {
		now, mail, err := m.decide(&tx.View, d)
		if err != nil {
			return err
		}
		if now.Workflow != answer.Workflow || value.SpacedJSON(now.Parameters) != value.SpacedJSON(answer.Parameters) {
			return fault.New(client.Conflict, "the resource changed meanwhile: try again")
		}
		answer = now
		return mail.Save(tx)
	}
	if answer.Workflow == "" {
		err = m.store.Update(ctx, keep)
		return answer, err
	}
	request, err := m.As(d.deployment.Tenant, store.BySignal).newRequest(client.NewExecution{
		Deployment: d.deployment.ID, Workflow: answer.Workflow, Parameters: answer.Parameters,
	})
	if err == nil {
		request.Claim = func(tx *store.Tx, e *store.Execution) error { return cmp.Or(checkMayStart(&tx.View, e), keep(tx)) }
		_, _, err = m.executor.Start(ctx, request)
	}
	if err != nil && fault.Of(err).Code == client.RunningExecution {
		err = fault.New(client.Conflict, "the deployment is busy: try again later")
	}
	return answer, err
}

func (m *Manager) decide(v *store.View, d delivery) (plugins.Answer, *store.Mail, error) {
	box, err := v.Mailboxes().Get(d.deployment, d.Mailbox)
	if err != nil {
		return plugins.Answer{}, nil, err
	}
	if box != nil && box.Token != "" && d.knows(box.Token) {
		for _, plugin := range m.config.Plugins {
			if receive := plugin.Receivers[box.Receiver]; receive != nil {
				mail := v.Mailboxes().Mail(d.deployment)
				answer, err := receive(d.Signal, mail)
				return answer, mail, cmp.Or(mail.Err(), sendersFault(err))
			}
		}
	}
	return plugins.Answer{}, nil, fault.New(client.NotFound, "no resource has this URL or key")
}

func sendersFault(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, plugins.ErrNotNow):
		return fault.New(client.Conflict, "%v", err)
	}
	return fault.New(client.BadParameters, "%v", err)
}
