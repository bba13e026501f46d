package heat

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

// A handle's mailbox holds each signal's status, reason and data by its id, so
// one may come before anything waits, and a repeat replaces it.
const maxHandleSize = 4 << 20

func createHandle(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	url, err := openOwn(ctx, call, signals, handleReceiver)
	if err != nil {
		return err
	}
	made, token := call.Self.Runtime, path.Base(url)
	made[plan.ResourceID], made["signal"] = uuidOf(call.Self), map[string]any{"alarm_url": url}
	if call.Self.Properties["signal_transport"] == "TOKEN_SIGNAL" {
		made["token"], made["endpoint"] = token, url
		made["curl_cli"] = fmt.Sprintf("curl -i -X POST -H 'X-Auth-Token: %s' -H 'Content-Type: "+
			"application/json' -H 'Accept: application/json' %s", token, url)
	}
	return nil
}

func createAWSHandle(ctx context.Context, call *plugins.Call, signals plugins.Signals) (err error) {
	call.Self.Runtime[plan.ResourceID], err = openOwn(ctx, call, signals, awsHandleReceiver)
	return err
}

func receiveAtHandle(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	body, err := readSignal(signal)
	if err != nil {
		return plugins.Answer{}, err
	}
	number := int64(len(boxes.Get(signal.Mailbox)) + 1)
	full := map[string]any{
		"id": number, "status": "SUCCESS", "reason": fmt.Sprintf("Signal %d received", number), "data": nil,
	}
	maps.Copy(full, body)
	return keepSignal(signal.Mailbox, boxes, full, [4]string{"id", "status", "reason", "data"})
}

func receiveAtAWSHandle(signal plugins.Signal, boxes plugins.Mailboxes) (plugins.Answer, error) {
	body, err := readSignal(signal)
	if err != nil {
		return plugins.Answer{}, err
	}
	return keepSignal(signal.Mailbox, boxes, body, [4]string{"UniqueId", "Status", "Reason", "Data"})
}

// keepSignal takes the names of the id, the status, the reason and the data.
func keepSignal(handle string, boxes plugins.Mailboxes, body map[string]any, keys [4]string) (plugins.Answer, error) {
	if !slices.Equal(slices.Sorted(maps.Keys(body)), slices.Sorted(slices.Values(keys[:]))) {
		return plugins.Answer{}, fmt.Errorf("the keys of a signal are %s", strings.Join(keys[:], ", "))
	}
	id, status := value.Text(body[keys[0]]), body[keys[1]]
	if status != "SUCCESS" && status != "FAILURE" {
		return plugins.Answer{}, fmt.Errorf("%s must be SUCCESS or FAILURE", keys[1])
	}
	received := boxes.Get(handle)
	received[id] = map[string]any{"status": status, "reason": body[keys[2]], "data": body[keys[3]]}
	if len(value.SpacedJSON(received)) > maxHandleSize {
		return plugins.Answer{}, fmt.Errorf("the handle's signals pass the limit of %d MiB", maxHandleSize>>20)
	}
	boxes.Put(handle, received)
	return plugins.Answer{Body: map[string]any{keys[0]: id, keys[1]: status}}, nil
}

// waitCondition holds the names that a kind of wait condition gives to things.
type waitCondition struct{ handle, count, timeout, data string }

var (
	nativeCondition = waitCondition{"handle", "count", "timeout", "data"}
	awsCondition    = waitCondition{"Handle", "Count", "Timeout", "Data"}
)

// mailbox names that of the handle, which is given by its id or its URL.
func (w waitCondition) mailbox(call *plugins.Call) string {
	handle := value.Text(call.Self.Properties[w.handle])
	if strings.Contains(handle, "/") {
		return path.Base(path.Dir(handle))
	}
	return handle
}

func (w waitCondition) create(ctx context.Context, call *plugins.Call, signals plugins.Signals) error {
	properties := call.Self.Properties
	received, err := signals.ReadMailbox(ctx, w.mailbox(call))
	if err != nil {
		return err
	} else if received == nil {
		return plugins.Fatalf("resource %q: its %s is no wait condition handle of this deployment", call.Self.Node, w.handle)
	}
	data := map[string]any{}
	var reasons []string
	for _, id := range slices.Sorted(maps.Keys(received)) {
		signal := mappingOf(received[id])
		data[id] = signal["data"]
		if signal["status"] == "FAILURE" {
			reasons = append(reasons, cmp.Or(value.Text(signal["reason"]), "no reason given"))
		}
	}
	if reasons != nil {
		return plugins.Fatalf("the guest signalled a failure: %s", strings.Join(reasons, "; "))
	}
	if count, _ := properties[w.count].(int64); int64(len(received)) < count {
		return plugins.Wait(secondsOf(properties[w.timeout]), "signals (%d of %d have come)", len(received), count)
	}
	call.Self.Runtime[plan.ResourceID], call.Self.Runtime[w.data] = call.Inputs["name"], value.SpacedJSON(data)
	return nil
}

// floatOf returns zero for what is no number.
func floatOf(v any) float64 {
	if whole, ok := v.(int64); ok {
		return float64(whole)
	}
	number, _ := v.(float64)
	return number
}

func secondsOf(v any) time.Duration {
	const longest = 1e9
	return time.Duration(min(floatOf(v), longest) * float64(time.Second))
}
