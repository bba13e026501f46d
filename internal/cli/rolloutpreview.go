package cli

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// concludeGroupPreview gives advice if some are unfit, unless that is "".
func concludeGroupPreview(a *app, r *client.Rollout, advice string) error {
	warnOfRollout(a, r)
	text := describeRollout(r, a.verbosity > 0)
	if len(r.Unfit) > 0 && advice != "" {
		text += "\nIt would be refused: " + advice + "."
	}
	return conclude(a, r, "%s\nPreview: nothing was changed.%s", text, describeDigest(r.Digest))
}

func warnOfRollout(a *app, r *client.Rollout) {
	for _, warning := range r.Warnings {
		a.warn("%s", describeRemark(warning))
	}
}

// describeRollout names each deployment only if whole.
func describeRollout(r *client.Rollout, whole bool) string {
	name := nameSome
	if whole {
		name = func(ids []string) string { return strings.Join(ids, ", ") }
	}
	var text strings.Builder
	var losses, risks int
	for _, set := range r.ChangeSets {
		fmt.Fprintf(&text, "%s (%s):\n", plural(len(set.Deployments), "deployment"), name(set.Deployments))
		text.WriteString(describeChangeSet(set))
		if !isRollout(&r.ExecutionGroup) {
			fmt.Fprintf(&text, "  %s in all.\n", plural(set.Operations, "operation"))
		} else if len(set.Changes) == 0 {
			text.WriteString("  No instance changes.\n")
		}
		for _, change := range set.Changes {
			if change.Destroys != "" && change.Action == "perhaps" {
				risks += change.Instances
			} else if change.Destroys != "" {
				losses += change.Instances
			}
		}
	}
	if len(r.Unchanged) > 0 {
		fmt.Fprintf(&text, "Up to date: %s (%s).\n", plural(len(r.Unchanged), "deployment"), name(r.Unchanged))
	}
	work := "run " + r.Workflow
	if isRollout(&r.ExecutionGroup) {
		work = "take the update"
	}
	for _, unfit := range r.Unfit {
		fmt.Fprintf(&text, "Cannot %s: %s: %s\n", work, name(unfit.Deployments), unfit.Text)
	}
	text.WriteString(describeLosses(losses, risks))
	if len(r.ChangeSets) == 0 {
		return text.String() + "No deployment changes."
	}
	return text.String() + describePace(r, name(r.CanaryIDs))
}

func describePace(r *client.Rollout, canaries string) string {
	pace, bound := fmt.Sprintf("%d at a time", r.Concurrency), "however many fail"
	if r.Concurrency == 0 {
		pace = "none until its concurrency is set"
	}
	if r.MaxFailures >= 0 {
		bound = "stopping at " + plural(r.MaxFailures+1, "failure")
	}
	if canaries == "" {
		return fmt.Sprintf("It runs %s, %s.", pace, bound)
	}
	return fmt.Sprintf("Canary first: %s. Then %s, %s.", canaries, pace, bound)
}

func describeChangeSet(set client.ChangeSet) string {
	const indent = "  "
	var text strings.Builder
	if set.NewBlueprint != set.OldBlueprint {
		fmt.Fprintf(&text, "%sblueprint: %s -> %s\n", indent, set.OldBlueprint, set.NewBlueprint)
	}
	for _, cause := range plainCauses(set.Inputs) {
		text.WriteString(describeCause(cause, indent))
	}
	for _, verb := range verbs {
		for _, c := range set.Changes {
			if c.Action == verb.action {
				details := describeDetails(client.Change{
					Action: c.Action, Causes: plainCauses(c.Causes), Destroys: c.Destroys, Unexpanded: c.Unexpanded,
				})
				fmt.Fprintf(&text, "%3s %s %s (%s in all)\n%s", verb.sign, c.Node, verb.phrase,
					plural(c.Instances, "instance"), details)
			}
		}
	}
	return text.String()
}

// plainCauses words as a note each cause whose values differ among the deployments.
func plainCauses(shared []client.SharedCause) []client.Cause {
	show := func(v value.Box, varies bool) string {
		if varies {
			return "(each its own)"
		}
		return value.Legible(v.V)
	}
	causes := make([]client.Cause, len(shared))
	for i, c := range shared {
		if c.Note == "" && (c.OldVaries || c.NewVaries) {
			c.Note = show(c.Old, c.OldVaries) + " -> " + show(c.New, c.NewVaries)
		}
		causes[i] = c.Cause
	}
	return causes
}

func describeRemark(r client.Remark) string {
	if len(r.Deployments) == 0 {
		return r.Text
	}
	return nameSome(r.Deployments) + ": " + r.Text
}

func nameSome(ids []string) string {
	const shown = 4
	if len(ids) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(ids[:shown-1], ", "), len(ids)-shown+1)
	}
	return strings.Join(ids, ", ")
}
