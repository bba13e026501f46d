package heat

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// The mailbox that is named by a server's id has under polledBox the name of the one that the server polls, if any.
// That one has the id under serverKey. Format 1 of the store also had there, by deployment, the config to run.
const (
	polledBox = "polled"
	serverKey = "server"
)

// receiveAtServer answers the request collector of os-collect-config.
func receiveAtServer(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	if !signal.Poll {
		return plugins.Answer{}, errOnlyPolled
	}
	box := boxes.Get(signal.Mailbox)
	server, known := box[serverKey].(string)
	delete(box, serverKey)
	by := func(key string) func(a, b any) int {
		return func(a, b any) int { return cmp.Compare(value.Text(mappingOf(a)[key]), value.Text(mappingOf(b)[key])) }
	}
	configs := append([]any{}, slices.SortedFunc(maps.Values(box), by("id"))...)
	if known {
		for _, config := range boxes.Software().ConfigsFor(server) {
			configs = append(configs, config.Document())
		}
	}
	slices.SortStableFunc(configs, by("name"))
	metadata, _ := polledBoard(signal.Mailbox).latest(boxes)
	polled := map[string]any{}
	maps.Copy(polled, metadata)
	polled["deployments"] = configs
	return plugins.Answer{Body: polled}, nil
}

// introduce has the mailbox that a server of this deployment polls list the deployments on that server.
func introduce(boxes plugins.Mailboxes, server string) (name string, content value.Map) {
	name, polls := boxes.Get(server)[polledBox].(string)
	if !polls {
		return "", nil
	}
	if content = boxes.Get(name); content != nil && content[serverKey] == nil {
		content[serverKey] = server
		boxes.Put(name, content)
	}
	return name, content
}

// unlistFormat1 removes what format 1 of the store has listed on a server for a deployment.
func unlistFormat1(boxes plugins.Mailboxes, server, deployment string) {
	name, content := introduce(boxes, server)
	if run, listed := mappingOf(content[deployment])["id"].(string); listed {
		delete(content, deployment)
		boxes.Put(name, content)
		boxes.Put(run, nil)
	}
}

// pollable lets deployments find, by its id, a server that create has made.
func pollable(create plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		result, err := create(ctx, call)
		signals, ok := call.Engine.(plugins.Signals)
		if !ok || err != nil || call.Self.Properties["user_data_format"] == nil {
			return result, err
		}
		id, entry := value.Text(call.Self.Runtime[plan.ResourceID]), value.Map{}
		if call.Self.Properties["user_data_format"] == softwareConfig {
			entry[polledBox] = uuidOf(call.Self)
		}
		return result, signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
			boxes.Put(id, entry)
			introduce(boxes, id)
			return nil
		})
	}
}

// unpollable voids a server's URL before remove deletes it.
func unpollable(remove plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		signals, ok := call.Engine.(plugins.Signals)
		if ok && call.Memo[polledBox] == nil {
			id := value.Text(call.Self.Runtime[plan.ResourceID])
			err := signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
				for deployment := range boxes.Get(uuidOf(call.Self)) {
					unlistFormat1(boxes, id, deployment)
				}
				boxes.Put(uuidOf(call.Self), nil)
				boxes.Put(id, nil)
				return nil
			})
			if err != nil {
				return nil, err
			}
			call.Memo[polledBox] = false
		}
		return remove(ctx, call)
	}
}
