package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

// eventFlags say which events are printed, and how.
type eventFlags struct {
	noLogs, asJSON bool
}

func (f *eventFlags) register(command *cobra.Command) {
	command.Flags().BoolVar(&f.noLogs, "no-logs", false, "leave out what operations log")
	command.Flags().BoolVar(&f.asJSON, "json-output", false, "print each event as a line of JSON")
}

func (c *console) formatEvents(events []client.Event, flags eventFlags) string {
	var text strings.Builder
	for _, e := range events {
		kind := "CFY"
		if e.Type == client.TypeLog {
			kind = "LOG"
		}
		if e.Deployment != "" { // a group's own events have none
			kind += " <" + e.Deployment + ">"
		}
		switch {
		case e.Type == client.TypeLog && (flags.noLogs || (e.Level == "debug" && c.verbosity == 0)):
		case flags.asJSON:
			_ = json.NewEncoder(&text).Encode(e) // an event is plain text and times
		default:
			fmt.Fprintf(&text, "%s  %s %s\n", e.Timestamp.UTC().Format("2006-01-02 15:04:05.000"), kind, inert(e.Text()))
		}
	}
	return text.String()
}

func eventsCommand(a *app) *cobra.Command {
	var flags eventFlags
	var id, node, operation, from, to string
	var tail bool
	runList := func(ctx context.Context, args []string) error {
		if id = cmp.Or(cmp.Or(args...), id); id == "" {
			return usagef("name an execution")
		}
		query := url.Values{"execution_id": {id}}
		for name, text := range map[string]string{"node_id": node, "operation": operation} {
			if text != "" {
				query.Set(name, text)
			}
		}
		if from+to != "" {
			query.Set("_range", "timestamp,"+from+","+to)
		}
		if flags.noLogs {
			query.Set("type", client.TypeEvent)
		}
		return listEvents(ctx, a, query, flags, tail && !a.inProcess())
	}
	list := a.online("list EXECUTION", "Print an execution's events and logs", cobra.MaximumNArgs(1), runList)
	flags.register(list)
	list.Flags().StringVarP(&id, "execution-id", "e", "", "the execution's `id`")
	list.Flags().StringVar(&node, "node", "", "keep those of this `node`")
	list.Flags().StringVar(&operation, "operation", "", "keep those of the `operation` with this full name")
	list.Flags().StringVar(&from, "from", "", "keep those from this UTC `time` on, such as 2030-01-31 12:00")
	list.Flags().StringVar(&to, "to", "", "keep those before this UTC `time`")
	list.Flags().BoolVar(&tail, "tail", false, "go on until the execution ends")
	return group("events", "Read what executions did", list, deleteEventsCommand(a))
}

func listEvents(ctx context.Context, a *app, query url.Values, flags eventFlags, tail bool) error {
	all := []client.Event{}
	if tail {
		query.Set("_wait", "20")
	}
	for offset := 0; ; {
		// The status is read first, as all events are stored before a final one is.
		execution, err := a.api.Execution(ctx, query.Get("execution_id"))
		if err != nil {
			return err
		}
		query.Set("_offset", strconv.Itoa(offset))
		page, err := a.api.Events(ctx, query)
		if err != nil {
			return err
		}
		if a.json {
			all = append(all, page.Items...)
		} else if _, err := io.WriteString(a.Out, a.formatEvents(page.Items, flags)); err != nil {
			return err
		}
		if offset += len(page.Items); offset >= page.Metadata.Pagination.Total && (!tail || execution.Status.Final()) {
			break
		}
	}
	if a.json {
		return printJSON(a, all)
	}
	return nil
}
