package heat

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// The names of the receivers, which are stored with each mailbox.
const (
	handleReceiver     = "heat.handle"
	awsHandleReceiver  = "heat.aws_handle"
	policyReceiver     = "heat.policy"
	serverReceiver     = "heat.server"
	deploymentReceiver = "heat.deployment"
	keyReceiver        = "heat.access_key"
)

var receivers = map[string]plugins.Receiver{
	handleReceiver: receiveAtHandle, awsHandleReceiver: receiveAtAWSHandle, policyReceiver: receiveAtPolicy,
	serverReceiver: receiveAtServer, deploymentReceiver: receiveAtDeployment, keyReceiver: receiveAtKey,
}

var (
	errPoll       = errors.New("a signal is sent with POST or PUT")
	errOnlyPolled = errors.New("this URL is read with GET")
)

const advertiseHint = "pass --advertise with this machine's address as the guests see it"

// signalled is an operation that needs mailboxes.
type signalled func(ctx context.Context, call *plugins.Call, signals plugins.Signals) error

func (do signalled) operation(ctx context.Context, call *plugins.Call) (any, error) {
	if err := refuseExternal(call); err != nil {
		return nil, err
	}
	signals, err := signalsOf(call)
	if err != nil {
		return nil, err
	}
	return nil, do(ctx, call, signals)
}

func signalsOf(call *plugins.Call) (plugins.Signals, error) {
	signals, ok := call.Engine.(plugins.Signals)
	if !ok {
		return nil, plugins.Fatalf("resource %q needs an engine that takes signals", call.Self.Node)
	}
	return signals, nil
}

// openOwn gives a URL to the mailbox that is named after the instance.
func openOwn(ctx context.Context, call *plugins.Call, signals plugins.Signals, receiver string) (string, error) {
	if advertised, err := signals.Advertised(ctx); err != nil {
		return "", err
	} else if !advertised {
		call.Engine.Log(slog.LevelWarn, "Its URL works only on this machine: for guests, "+advertiseHint)
	}
	return signals.OpenMailbox(ctx, uuidOf(call.Self), receiver)
}

func deleteOwn(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	clear(call.Self.Runtime)
	return putMailbox(ctx, signals, uuidOf(call.Self), nil)
}

func putMailbox(ctx context.Context, signals plugins.Signals, name string, content value.Map) error {
	return signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
		boxes.Put(name, content)
		return nil
	})
}

// readSignal takes no body for an empty object.
func readSignal(signal plugins.Signal) (map[string]any, error) {
	if signal.Poll {
		return nil, errPoll
	}
	if strings.TrimSpace(string(signal.Body)) == "" {
		return map[string]any{}, nil
	}
	parsed, err := value.ParseJSON(signal.Body)
	if err != nil {
		return nil, fmt.Errorf("the body is not JSON: %w", err)
	}
	body, isObject := parsed.(map[string]any)
	if !isObject && parsed != nil {
		return nil, errors.New("the body must be a JSON object")
	}
	return value.CloneMap(body), nil
}

// mappingOf returns an empty mapping for what is none.
func mappingOf(v any) map[string]any {
	if mapping, ok := v.(map[string]any); ok {
		return mapping
	}
	return map[string]any{}
}
