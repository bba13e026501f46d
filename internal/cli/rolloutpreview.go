package cli

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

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
	for _, unfit := range r.Unfit {
		fmt.Fprintf(&text, "Cannot take the update: %s: %s\n", name(unfit.Deployments), unfit.Text)
	}
	text.WriteString(describeLosses(losses, risks))
	if len(r.ChangeSets) == 0 {
		return text.String() + "No deployment changes."
	}
	if len(r.CanaryIDs) > 0 {
		fmt.Fprintf(&text, "Canary first: %s. Then ", name(r.CanaryIDs))
	}
	fmt.Fprintf(&text, "%d at a time", r.Concurrency)
	if r.MaxFailures < 0 {
		return text.String() + ", however many fail."
	}
	return text.String() + fmt.Sprintf(", stopping at %s.", plural(r.MaxFailures+1, "failure"))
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
	if len(set.Changes) == 0 {
		text.WriteString(indent + "No instance changes.\n")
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
