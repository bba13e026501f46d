package heat

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	// keyKey is the private property that keeps a generated key, which is committed with the intent to create.
	keyKey = "heat.private_key"
	// keptKeys is how many of a key pair's former keys a rollback can bring back.
	keptKeys = 8
)

func keyPairType() *cloudType {
	return &cloudType{
		kind: cloud.KeyPair, names: names{"save_private_key": ""}, refused: []string{"user"},
		check: func(p cloud.Object) error {
			if p["type"] == "x509" {
				return errors.New("cfy-go does not support a key pair of the type x509")
			}
			return nil
		},
		prepare: prepareKeyPair, publish: publishKeyPair,
	}
}

func prepareKeyPair(ctx context.Context, s *step, body cloud.Object) error {
	if value.Truthy(body["public_key"]) || s.Adopting() {
		return nil
	}
	former, err := formerKey(ctx, s.Call, body.Text("name"))
	if err != nil {
		return err
	}
	private := cloud.Object(s.Instance.Private)
	if former != nil {
		private.Set(keyKey, former.Text("private"))
		body["public_key"] = former["public"]
		return nil
	}
	if private[keyKey] == nil {
		key, err := cloud.GenerateKey()
		if err != nil {
			return err
		}
		s.Call.Engine.Conceal(key)
		private[keyKey] = key
	}
	body["public_key"] = cloud.PublicKeyOf(private.Text(keyKey))
	return nil
}

func publishKeyPair(_ context.Context, s *step, found cloud.Object) error {
	s.runtime[plan.ResourceID], s.runtime["private_key"] = found["name"], ""
	s.runtime["public_key"] = cloud.Unmarked(found.Text("public_key"))
	if s.Properties.Flag("save_private_key") {
		s.runtime.Set("private_key", cloud.Object(s.Instance.Private).Text(keyKey))
	} else if s.Instance.Private[keyKey] != nil {
		s.Call.Engine.Log(slog.LevelWarn, "the key pair's private key is not kept, as save_private_key is false")
		delete(s.Instance.Private, keyKey)
	}
	return nil
}

// formerKeysOf names a mailbox with no URL. It lists the generated keys that
// updates have deleted, oldest first, each with the revision that had it.
func formerKeysOf(instance *plugins.Instance) string {
	return uuidFrom("former keys " + string(instance.Node))
}

// keepKeysForRollback makes up for a key pair that keeps its name being deleted
// before its successor is made, which leaves no generation for a rollback to restore.
func keepKeysForRollback(operations map[string]plugins.Operation) {
	const function = "OS::Nova::KeyPair.delete"
	operations[function] = inTurn(noteKey, operations[function])
}

func noteKey(ctx context.Context, call *plugins.Call) (any, error) {
	signals, hasMailboxes := call.Engine.(plugins.Signals)
	runtime, box := cloud.Object(call.Self.Runtime), formerKeysOf(call.Self)
	generated := runtime["public_key"] != nil && !value.Truthy(call.Self.Properties["public_key"])
	if !hasMailboxes || call.Workflow != "uninstall" && (call.Update == nil || !generated) {
		return nil, nil
	}
	return nil, signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
		if call.Workflow == "uninstall" {
			boxes.Put(box, nil)
			return nil
		}
		keys := listOf(boxes.Get(box)["keys"])
		key := map[string]any{
			revisionKey: int64(call.Update.From), "name": runtime[plan.ResourceID],
			"public": runtime["public_key"], "private": runtime.Text("private_key"),
		}
		if !slices.ContainsFunc(keys, func(noted any) bool { return value.Equal(noted, key) }) {
			keys = append(keys, key)
		}
		boxes.Put(box, value.Map{"keys": keys[max(len(keys)-keptKeys, 0):]})
		return nil
	})
}

// formerKey returns the key that the revision had to which a rollback returns, or nil.
func formerKey(ctx context.Context, call *plugins.Call, name string) (cloud.Object, error) {
	signals, hasMailboxes := call.Engine.(plugins.Signals)
	if !hasMailboxes || call.Update == nil || call.Update.Returns == 0 {
		return nil, nil
	}
	box, err := signals.ReadMailbox(ctx, formerKeysOf(call.Self))
	for _, key := range cloud.Object(box).Objects("keys") {
		if key.Number(revisionKey) >= int64(call.Update.Returns) && key["name"] == name {
			return key, nil
		}
	}
	return nil, err
}
