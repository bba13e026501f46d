package heat

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
	"github.com/cfy-go/cfy-go/plugins/internal/cloud"
)

const (
	swiftHandleType = "OS::Heat::SwiftSignalHandle"
	// signalObject is what guests write. The names of its earlier versions sort before it, oldest first.
	signalObject = "signal"
)

// notInURL matches what would need escaping in a URL, or in the command that quotes it.
var notInURL = regexp.MustCompile(`[^\w.-]`)

// swiftHandle is a container that keeps each version of one object, and has a key of its own for that object's URL.
func swiftHandle() *cloudType {
	return &cloudType{
		kind: cloud.Container,
		prepare: func(_ context.Context, s *step, body cloud.Object) error {
			key := rand.Text()
			s.Call.Engine.Conceal(key)
			body["name"] = notInURL.ReplaceAllString(body.Text("name"), "-")
			body[cloud.Archive], body["metadata"] = body["name"], map[string]any{cloud.TempURLKey: key}
			return nil
		},
		publish: func(ctx context.Context, s *step, found cloud.Object) error {
			signed, err := s.Objects(found.ID()).UploadURL(ctx, signalObject, found.Object("metadata").Text(cloud.TempURLKey))
			if err != nil {
				return err
			}
			_, signature, _ := strings.Cut(signed, "temp_url_sig=")
			signature, _, _ = strings.Cut(signature, "&")
			s.Call.Engine.Conceal(signature)
			s.runtime["show"] = map[string]any{"id": found.ID()}
			s.runtime[plan.ResourceID], s.runtime["endpoint"], s.runtime["token"] = signed, signed, ""
			s.runtime["curl_cli"] = fmt.Sprintf("curl -i -X PUT '%s'", signed)
			return nil
		},
		vacate: func(ctx context.Context, s *step, container cloud.Object) error {
			return s.Objects(container.ID()).Purge(ctx)
		},
	}
}

func awaitSwiftSignals(ctx context.Context, s *step) error {
	if err := refuseExternal(s.Call); err != nil {
		return err
	}
	handle, err := url.Parse(s.Properties.Text("handle"))
	if err != nil || path.Base(handle.Path) != signalObject || !handle.Query().Has("temp_url_sig") {
		return plugins.Fatalf("resource %q: its handle is not that of an %s", s.Instance.Node, swiftHandleType)
	}
	bodies, err := s.Objects(path.Base(path.Dir(handle.Path))).ReadAll(ctx, maxHandleSize)
	if err != nil {
		return err
	}
	signals, err := latestSignals(bodies)
	if err != nil {
		return plugins.Fatal(err)
	}
	data := map[string]any{}
	for id, signal := range signals {
		data[id] = signal["data"]
		switch cmp.Or(signal.Text("status"), "SUCCESS") {
		case "SUCCESS":
		case "FAILURE":
			return plugins.Fatalf("the guest signalled a failure: %s", cmp.Or(signal.Text("reason"), "no reason given"))
		default:
			return plugins.Fatalf("the status of signal %s is neither SUCCESS nor FAILURE", id)
		}
	}
	if count := s.Properties.Number("count"); int64(len(signals)) < count {
		return plugins.Wait(secondsOf(s.Properties["timeout"]), "signals (%d of %d have come)", len(signals), count)
	}
	s.runtime[plan.ResourceID], s.runtime["data"] = s.Call.Inputs["name"], value.SpacedJSON(data)
	return nil
}

// latestSignals returns the last of each id. One that states none has its number.
func latestSignals(bodies []string) (map[string]cloud.Object, error) {
	signals := map[string]cloud.Object{}
	for i, body := range bodies {
		signal, err := readSignal(plugins.Signal{Body: []byte(body)})
		if err != nil {
			return nil, fmt.Errorf("signal %d: %w", i+1, err)
		}
		signals[cmp.Or(cloud.Object(signal).Text("id"), fmt.Sprint(i+1))] = signal
	}
	return signals, nil
}
