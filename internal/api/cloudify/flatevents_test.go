package cloudify

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/cfy-go/cfy-go/client"
)

func TestFlatEventsHaveTheClientsJSON(t *testing.T) {
	at := client.Time{Time: time.Date(2030, 1, 31, 12, 0, 0, 5e6, time.UTC)}
	page := newList([]client.Event{{}, {
		Type: client.TypeLog, Timestamp: at, ReportedAt: at, Message: "<up>", Level: "info", Node: "web",
		Instance: "web_a1b2c3", Target: "db_d4e5f6", Operation: "establish", Task: 3,
	}}, client.Pagination{Total: 2})
	decoded := func(body any) (v any) {
		text, err := json.Marshal(body)
		if err != nil || json.Unmarshal(text, &v) != nil {
			t.Fatalf("%s: %v", text, err)
		}
		return v
	}
	flat, _ := flattenEvents(nil, "200", page)
	if got, want := decoded(flat), decoded(page); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
