package manager

import (
	"context"
	"errors"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/store"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/workflow"
)

// Signals takes what hosts and alarms send to mailboxes. A sender is no user: the mailbox's token is its right.
type Signals struct {
	store      *store.Store
	plugins    plugins.Set
	executions *Executions
}

// SignalListener is the adapter through which signals arrive.
type SignalListener interface {
	workflow.SignalListener
	// Resume listens if a sender may have a URL from an earlier process.
	Resume(ctx context.Context) error
	Close()
}

// Delivery is a signal with its address.
type Delivery struct {
	plugins.Signal
	Deployment store.DeploymentKey
	// Knows tells whether the sender has shown that it has a token.
	Knows func(token string) bool
}

// Expected tells whether the URL of any mailbox has been given out.
func (s *Signals) Expected(ctx context.Context) (bool, error) {
	return store.Read(ctx, s.store, func(v *store.View) (bool, error) { return v.Mailboxes().AnyHasURL() })
}

// Deliver returns once all that comes of a signal is durable.
func (s *Signals) Deliver(ctx context.Context, d Delivery) (answer plugins.Answer, err error) {
	// Reading first keeps polls, and those who have no token, away from the writer.
	err = s.store.View(ctx, func(v *store.View) (err error) {
		answer, _, err = s.decide(v, d)
		return err
	})
	if err != nil || d.Poll {
		return answer, err
	}
	keep := func(tx *store.Tx) error {
		now, mail, err := s.decide(&tx.View, d)
		if err != nil {
			return err
		}
		if now.Workflow != answer.Workflow || value.SpacedJSON(now.Parameters) != value.SpacedJSON(answer.Parameters) {
			return fault.New(fault.Busy, "the resource changed meanwhile: try again")
		}
		answer = now
		return mail.Save(tx)
	}
	if answer.Workflow == "" {
		err = s.store.Update(ctx, keep)
		return answer, err
	}
	request := NewExecution{Deployment: d.Deployment.ID, Workflow: answer.Workflow, Parameters: answer.Parameters}
	who := actingFor(d.Deployment.Tenant, store.BySignal)
	err = s.executions.startClaimed(ctx, who, request, func(tx *store.Tx, _ *store.Execution) error { return keep(tx) })
	if err != nil && fault.Of(err).Kind == fault.Busy {
		err = fault.New(fault.Busy, "the deployment is busy: try again later")
	}
	return answer, err
}

func (s *Signals) decide(v *store.View, d Delivery) (plugins.Answer, *store.Mail, error) {
	box, err := v.Mailboxes().Get(d.Deployment, d.Mailbox)
	if err != nil {
		return plugins.Answer{}, nil, err
	}
	if box != nil && box.Token != "" && d.Knows(box.Token) {
		for _, plugin := range s.plugins {
			if receive := plugin.Receivers[box.Receiver]; receive != nil {
				mail := v.Mailboxes().Mail(d.Deployment)
				answer, err := receive(d.Signal, mail)
				if mail.Err() != nil {
					return answer, mail, mail.Err()
				}
				return answer, mail, sendersFault(err)
			}
		}
	}
	return plugins.Answer{}, nil, fault.New(fault.NotFound, "no resource has this URL or key")
}

func sendersFault(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, plugins.ErrNotNow):
		return fault.New(fault.Conflict, "%v", err)
	}
	return fault.New(fault.Invalid, "%v", err)
}
