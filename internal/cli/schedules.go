package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/manager/schedule"
)

var twoArguments = cobra.ExactArgs(2)

func schedulesCommand(a *app) *cobra.Command {
	list := listing[client.Schedule]{
		noun: "schedules", sortBy: "next_occurrence", filters: []filter{byDeployment}, fetch: (*client.Client).Schedules,
		columns: "id deployment_id workflow_id next_occurrence enabled latest_execution_status last_skipped",
		row: func(s client.Schedule) []string {
			return []string{
				s.ID, s.Deployment, s.Workflow, s.Next.String(), strconv.FormatBool(s.Enabled), s.LatestExecutionStatus,
				clip(s.Skipped, 70),
			}
		},
	}.command(a)
	takeDeployment(list, "list [DEPLOYMENT]", cobra.MaximumNArgs(1))
	runRemove := func(ctx context.Context, args []string) error {
		if err := a.api.DeleteSchedule(ctx, args[0], args[1]); err != nil {
			return err
		}
		return conclude(a, map[string]string{"id": args[1]}, "Deleted schedule %s", args[1])
	}
	remove := a.online("delete DEPLOYMENT ID", "Delete a schedule", twoArguments, runRemove)
	return group("schedule", "Run workflows at set times",
		createScheduleCommand(a),
		list,
		getScheduleCommand(a),
		summaryCommand(a, "execution_schedules", "deployment_id or recurrence"),
		updateScheduleCommand(a),
		switchScheduleCommand(a, "enable", "Let a schedule run again", true),
		switchScheduleCommand(a, "disable", "Pause a schedule", false),
		remove)
}

// takeDeployment lets a listing's argument stand for its --deployment-id.
func takeDeployment(list *cobra.Command, use string, count cobra.PositionalArgs) {
	list.Use, list.Args = use, counted(count)
	list.PreRunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return list.Flags().Set(byDeployment.flag, args[0])
	}
}

// timingFlags say when a schedule runs.
type timingFlags struct {
	flags      *pflag.FlagSet
	change     client.ScheduleChange
	slip       int
	stopOnFail bool
}

func (f *timingFlags) register(command *cobra.Command) {
	f.flags = command.Flags()
	f.flags.StringVarP(&f.change.Since, "since", "s", "",
		"the `time` of the first run: \"2030-01-31 18:30\", \"18:30\" or \"+1d+10min\"")
	f.flags.StringVarP(&f.change.Until, "until", "u", "", "the `time` after which there are no runs")
	f.flags.StringVar(&f.change.Zone, "tz", "", "the `zone` of these times and of the rule (default: this machine's)")
	f.flags.StringVarP(&f.change.Recurrence, "recurrence", "r", "",
		"the `interval`: a number with sec, min, h, d, w, mo or y")
	f.flags.IntVarP(&f.change.Count, "count", "c", 0, "how many runs there are at most")
	f.flags.StringSliceVar(&f.change.Weekdays, "weekdays", nil,
		"the `days` on which to run: mo,tu or, each month, 1su,l-fr")
	f.flags.StringVar(&f.change.RRule, "rrule", "", "an iCalendar `rule`, in place of recurrence, count and weekdays")
	f.flags.IntVar(&f.slip, "slip", 0, "how many `minutes` late a run may be, beyond the first")
	f.flags.BoolVar(&f.stopOnFail, "stop-on-fail", false, "disable the schedule when a run fails")
}

func (f *timingFlags) read() (client.ScheduleChange, error) {
	change := f.change
	change.Slip = ifGiven(f.flags, "slip", f.slip)
	change.StopOnFail = ifGiven(f.flags, "stop-on-fail", client.Flag(f.stopOnFail))
	if change.Zone != "" {
		return change, nil
	}
	if err := pinLocalTime(&change.Since); err != nil {
		return change, err
	}
	err := pinLocalTime(&change.Until)
	return change, err
}

// pinLocalTime rewrites a time in this machine's zone, which the manager does not know.
func pinLocalTime(text *string) error {
	if *text == "" {
		return nil
	}
	t, err := schedule.ParseTime(*text, time.Now())
	if err != nil {
		return usageError{err}
	}
	*text = t.Format(time.RFC3339)
	return nil
}

func createScheduleCommand(a *app) *cobra.Command {
	var timing timingFlags
	var name string
	var parameters []string
	var request client.NewSchedule
	var waitAfterFail float64
	var deadline deadlineFlag
	run := func(ctx context.Context, args []string) (err error) {
		if request.ScheduleChange, err = timing.read(); err != nil {
			return err
		}
		request.Zone = cmp.Or(request.Zone, localZone())
		if request.Parameters, err = readParameters(parameters); err != nil {
			return err
		}
		request.Workflow, request.Arguments.WaitAfterFail = args[1], ifGiven(timing.flags, "wait-after-fail", waitAfterFail)
		request.Arguments.Deadline = deadline.seconds
		s, err := a.api.CreateSchedule(ctx, args[0], cmp.Or(name, args[1]), request)
		return concludeSchedule(a, s, err)
	}
	command := a.online("create DEPLOYMENT WORKFLOW", "Add a schedule", twoArguments, run)
	timing.register(command)
	require(command, "since")
	flags := command.Flags()
	deadline.register(flags)
	flags.StringVarP(&name, "schedule-name", "n", "", "the schedule's `id` (default: the workflow's)")
	flags.StringArrayVarP(&parameters, "parameters", "p", nil, "the workflow's parameters, as `K=V`, JSON or a YAML file")
	flags.BoolVar((*bool)(&request.Arguments.AllowCustomParameters), "allow-custom-parameters", false,
		"accept parameters that the workflow does not declare")
	flags.BoolVarP((*bool)(&request.Arguments.Force), "force", "f", false, "ignore the workflow's availability rules")
	flags.BoolVar((*bool)(&request.Arguments.DryRun), "dry-run", false, "make each run a dry one")
	flags.Float64Var(&waitAfterFail, "wait-after-fail", 0,
		"`seconds` for which other branches go on after a failure (default 600)")
	return command
}

func updateScheduleCommand(a *app) *cobra.Command {
	var timing timingFlags
	var continueOnFail bool
	run := func(ctx context.Context, args []string) error {
		change, err := timing.read()
		if err != nil {
			return err
		}
		if continueOnFail {
			change.StopOnFail = new(client.Flag)
		}
		s, err := a.api.UpdateSchedule(ctx, args[0], args[1], change)
		return concludeSchedule(a, s, err)
	}
	command := a.online("update DEPLOYMENT ID", "Change when a schedule runs", twoArguments, run)
	timing.register(command)
	command.Flags().BoolVar(&continueOnFail, "continue-on-fail", false, "undo --stop-on-fail")
	command.MarkFlagsMutuallyExclusive("stop-on-fail", "continue-on-fail")
	return command
}

func switchScheduleCommand(a *app, verb, summary string, enabled client.Flag) *cobra.Command {
	return a.online(verb+" DEPLOYMENT ID", summary, twoArguments, func(ctx context.Context, args []string) error {
		s, err := a.api.UpdateSchedule(ctx, args[0], args[1], client.ScheduleChange{Enabled: &enabled})
		return concludeSchedule(a, s, err)
	})
}

func concludeSchedule(a *app, s *client.Schedule, err error) error {
	switch {
	case err != nil:
		return err
	case !s.Enabled:
		return conclude(a, s, "Schedule %s is disabled", s.ID)
	case s.Next.IsZero():
		return conclude(a, s, "Schedule %s has no run left", s.ID)
	}
	return concludeScheduled(a, s, s.ID, s.Next)
}

func concludeScheduled[T any](a *app, result T, id string, next client.Time) error {
	if a.inProcess() {
		a.warn("schedules run only while a daemon does: start \"cfy-go serve\"")
	}
	return conclude(a, result, "Schedule %s runs next at %s", id, next)
}

func getScheduleCommand(a *app) *cobra.Command {
	var preview uint
	run := func(ctx context.Context, args []string) error {
		s, err := a.api.Schedule(ctx, args[0], args[1])
		if err == nil {
			s.Upcoming = s.Upcoming[:min(uint(len(s.Upcoming)), preview)]
		}
		return show(a, s, err)
	}
	command := a.online("get DEPLOYMENT ID", "Show one schedule", twoArguments, run)
	command.Flags().UintVar(&preview, "preview", 3, "show this `number` of the next runs, up to 100")
	return command
}

func policiesCommand(a *app) *cobra.Command {
	list := listing[client.Policy]{
		noun: "policies", sortBy: "group", filters: []filter{byDeployment}, fetch: (*client.Client).Policies,
		columns: "group id type state instances fired_at reason",
		row: func(p client.Policy) []string {
			return []string{p.Group, p.ID, p.Type, p.State, fmt.Sprint(p.Instances), p.FiredAt.String(), p.Reason}
		},
	}.command(a)
	list.Short = "Show what a deployment's policies watch, and when they fired"
	takeDeployment(list, "policies ID", oneArgument)
	return list
}
