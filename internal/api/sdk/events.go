package sdk

import (
	"log/slog"
	"net/http"
	"slices"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/workflow"
)

type entries struct {
	Events []entry `json:"events"`
	Logs   []entry `json:"logs"`
}

// entry is a line of a log, or with no level an event.
type entry struct {
	Level   string `json:"level"`
	Message struct {
		Text value.Box `json:"text"`
	} `json:"message"`
	Context subject `json:"context"`
}

var levels = map[string]slog.Level{
	"debug": slog.LevelDebug, "warning": slog.LevelWarn, "error": slog.LevelError, "critical": slog.LevelError,
}

// addEvents gives each entry to the caller's own task, whatever it says of itself. A workflow may name an instance.
func addEvents(w http.ResponseWriter, r *http.Request, c workflow.Caller) error {
	sent, err := read[entries](r.Body)
	if err != nil {
		return err
	}
	steps, isWorkflow := workflow.StepsOf(c.Call())
	for _, e := range slices.Concat(sent.Events, sent.Logs) {
		switch text := value.Text(e.Message.Text.V); {
		case !isWorkflow:
			c.Call().Engine.Log(levels[e.Level], text)
		case e.Level == "":
			steps.Announce(e.Context.Instance, text)
		default:
			steps.Log(e.Context.Instance, levels[e.Level], text)
		}
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
