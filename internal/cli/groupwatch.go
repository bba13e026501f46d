package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
)

const (
	groupPoll = 100 * time.Millisecond
	// countsEvery is the least time between two lines of counts.
	countsEvery = 2 * time.Second
)

// groupWatch follows an execution group.
type groupWatch struct {
	followFlags
	detach bool
}

func (w *groupWatch) registerDetach(command *cobra.Command) {
	command.Flags().BoolVar(&w.detach, "detach", false, "leave it to the daemon, and do not follow it")
}

func followGroupCommand(a *app) *cobra.Command {
	var watch groupWatch
	run := func(ctx context.Context, args []string) error {
		g, err := a.api.ExecutionGroup(ctx, args[0])
		if err != nil {
			return err
		} else if a.inProcess() && !g.Status.Final() {
			return leftUnfinishedGroup(a, errors.New("it was interrupted"), g)
		}
		return watch.see(ctx, a, g, 0)
	}
	command := a.online("follow ID", "Print what it has done, and go on until it ends", oneArgument, run)
	watch.register(command)
	return command
}

// see follows a group from the event at offset, and returns an error unless it completed.
func (w *groupWatch) see(ctx context.Context, a *app, g *client.ExecutionGroup, offset int) error {
	if w.detach && !a.inProcess() {
		return conclude(a, g, "Started %s", nameOf(g))
	} else if w.detach {
		a.warn("there is no daemon to leave it to, so it is followed")
	}
	a.tell("Following %s", nameOf(g))
	g, err := w.await(ctx, a, g, offset)
	if err != nil {
		return err
	} else if g.Status == client.Terminated {
		return conclude(a, g, "Completed %s of group %s: %s", workOf(g), g.Group, describeCounts(g.Members))
	}
	if a.json {
		err = printJSON(a, g)
	}
	return errors.Join(err, groupVerdict(ctx, a, g))
}

// await waits out a daemon's restart.
func (w *groupWatch) await(
	ctx context.Context, a *app, g *client.ExecutionGroup, offset int,
) (*client.ExecutionGroup, error) {
	ctx, cancel := w.limit(ctx)
	defer cancel()
	if a.quiet {
		offset = pastAllEvents
	}
	told, toldAt, wasAway := g.Members, time.Now(), false
	for lastSeen := time.Now(); ; time.Sleep(groupPoll) {
		now, err := w.look(ctx, a, g.ID, &offset)
		switch away := absence(err); {
		case err == nil:
			g, lastSeen, wasAway = now, time.Now(), false
		case ctx.Err() != nil:
			return nil, leftUnfinishedGroup(a, context.Cause(ctx), g)
		case away == "":
			return nil, err
		case time.Since(lastSeen) > restartPatience:
			return nil, leftUnfinishedGroup(a, err, g)
		case !wasAway:
			wasAway = true
			a.tell("%s", strings.TrimSpace(away))
		}
		switch {
		case g.Status.Final() && err == nil:
			return g, nil
		case a.inProcess() && g.Concurrency == 0 && g.Members.Running == 0:
			return nil, leftUnfinishedGroup(a, errors.New("it is paused"), g)
		case g.Members != told && time.Since(toldAt) > countsEvery && !w.asJSON:
			told, toldAt = g.Members, time.Now()
			a.tell("%s", describeCounts(told))
		}
	}
}

// look reads the group before its events, as all of those are stored before it ends.
func (w *groupWatch) look(ctx context.Context, a *app, id string, offset *int) (*client.ExecutionGroup, error) {
	groups, err := a.api.ExecutionGroups(ctx, url.Values{"id": {id}}) // which leaves out the ids of its executions
	if err != nil {
		return nil, err
	} else if len(groups.Items) == 0 {
		return nil, fmt.Errorf("execution group %s has been deleted", id)
	}
	for more := *offset != pastAllEvents; more; {
		page, err := a.api.Events(ctx, url.Values{"execution_group_id": {id}, "_offset": {strconv.Itoa(*offset)}})
		if err != nil {
			return nil, err
		}
		*offset += len(page.Items)
		more = len(page.Items) > 0 && *offset < page.Metadata.Pagination.Total
		if a.verbosity == 0 {
			page.Items = slices.DeleteFunc(page.Items, isOfOneMembersWork)
		}
		if _, err := io.WriteString(a.progress(), a.formatEvents(page.Items, w.eventFlags)); err != nil {
			return nil, err
		}
	}
	return &groups.Items[0], nil
}

// isOfOneMembersWork leaves only the group's own events, and the end of each member.
func isOfOneMembersWork(e client.Event) bool {
	ends := []string{"workflow_succeeded", "workflow_failed", "workflow_cancelled"}
	return e.Execution != "" && !slices.Contains(ends, e.EventType)
}

func commandsFor(g *client.ExecutionGroup) string {
	if isRollout(g) {
		return "cfy-go rollouts"
	}
	return "cfy-go executions groups"
}

func leftUnfinishedGroup(a *app, cause error, g *client.ExecutionGroup) error {
	if a.inProcess() {
		return fmt.Errorf("%w. Nothing is lost: \"%s resume %s\" continues", cause, commandsFor(g), g.ID)
	}
	return fmt.Errorf("%w. The daemon goes on: \"%s follow %s\" follows, and \"%[2]s stop %[3]s\" stops it",
		cause, commandsFor(g), g.ID)
}

// groupVerdict tells why a group did not complete, and the ways on.
func groupVerdict(ctx context.Context, a *app, g *client.ExecutionGroup) error {
	const shown = 10
	failed, err := a.api.ExecutionGroupMembers(ctx, g.ID, url.Values{"state": {"failed"}, "_size": {strconv.Itoa(shown)}})
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("%s of group %s: %s (%s)",
		workOf(g), g.Group, cmp.Or(g.Error, standingOf(g)), describeCounts(g.Members))}
	for _, m := range failed.Items {
		lines = append(lines, "  "+m.Deployment+": "+clip(strings.Join(strings.Fields(m.Reason), " "), 300))
	}
	if g.Members.Failed > shown {
		lines = append(lines, fmt.Sprintf("  and more, which \"%s members %s --state failed\" lists", commandsFor(g), g.ID))
	}
	if g.RevertedBy == "" {
		lines = append(lines, fmt.Sprintf("To go on: %s resume %s [--skip-failed]", commandsFor(g), g.ID))
	}
	if isRollout(g) && g.Reverts == "" {
		lines = append(lines, "To go back: cfy-go rollouts rollback "+g.ID)
	}
	return errors.New(strings.Join(lines, "\n"))
}
