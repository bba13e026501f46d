package heat

import (
	"context"
	"maps"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// boardsKey is the private property that lists the boards on which an instance has an entry.
const boardsKey = "heat.boards"

// board names a mailbox in which resources leave something for receivers to look
// up. Each instance has an entry of its own, and the latest counts. So a
// successor's hides that of the generation before it only until it is withdrawn.
type board string

func boardOf(subject, name string) board { return board(uuidFrom(subject + " " + name)) }

// latest returns nil for a board with no entry.
func (b board) latest(boxes plugins.Mailboxes) (content map[string]any, serial int64) {
	for _, item := range boxes.Get(string(b)) {
		entry := mappingOf(item)
		if posted, _ := entry["serial"].(int64); posted > serial {
			content, serial = mappingOf(entry["content"]), posted
		}
	}
	return content, serial
}

// put sets an instance's entry, or with nil withdraws it.
func (b board) put(boxes plugins.Mailboxes, author string, content map[string]any) {
	_, serial := b.latest(boxes)
	entries := value.Map{}
	maps.Copy(entries, boxes.Get(string(b)))
	entries[author] = (map[string]any{"serial": serial + 1, "content": content})
	if content == nil {
		delete(entries, author)
	}
	if len(entries) == 0 {
		entries = nil
	}
	boxes.Put(string(b), entries)
}

// postings holds all that one instance has on boards.
type postings map[board]map[string]any

// post makes these the instance's only entries. It writes once in an operation, however often that polls.
func (p postings) post(ctx context.Context, call *plugins.Call) error {
	before := value.Strings(call.Self.Private[boardsKey])
	signals, takesSignals := call.Engine.(plugins.Signals)
	if !takesSignals || len(p)+len(before) == 0 || call.Memo[boardsKey] != nil {
		return nil
	}
	var names []any
	for _, b := range slices.Sorted(maps.Keys(p)) {
		if p[b] != nil {
			names = append(names, string(b))
		}
	}
	err := signals.ChangeMailboxes(ctx, func(boxes plugins.Mailboxes) error {
		for _, name := range before {
			board(name).put(boxes, uuidOf(call.Self), nil)
		}
		for b, content := range p {
			b.put(boxes, uuidOf(call.Self), content)
		}
		return nil
	})
	if err != nil {
		return err
	}
	call.Memo[boardsKey], call.Self.Private[boardsKey] = false, names
	if len(names) == 0 {
		delete(call.Self.Private, boardsKey)
	}
	return nil
}

// poster returns what an instance has to post.
type poster func(*plugins.Call) postings

// before posts ahead of an operation, so that a guest finds its entries when it boots.
func (entries poster) before(operation plugins.Operation) plugins.Operation {
	return func(ctx context.Context, call *plugins.Call) (any, error) {
		if err := entries(call).post(ctx, call); err != nil {
			return nil, err
		}
		return operation(ctx, call)
	}
}

// withdrawnBefore takes an instance's entries back ahead of its delete. It names
// the boards again, as a create that was cut off may not have recorded them.
func (entries poster) withdrawnBefore(remove plugins.Operation) plugins.Operation {
	return poster(func(call *plugins.Call) postings {
		withdrawn := entries(call)
		for b := range withdrawn {
			withdrawn[b] = nil
		}
		return withdrawn
	}).before(remove)
}
