package cli

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// verbs is in the order of the summary.
var verbs = []struct{ action, sign, phrase, summary string }{
	{"add", "+", "is added", "to add"},
	{"update", "~", "is updated in place", "to update"},
	{"relink", "~", "has its relationships changed", "to relink"},
	{"replace", "-/+", "is replaced", "to replace"},
	{"restore", "<-", "returns to the resource that it had", "to restore"},
	{"remove", "-", "is removed", "to remove"},
	{"perhaps", "?", "may change", "that may change"},
}

func describeUpdate(u *client.Update) string {
	var text strings.Builder
	if u.Returns != 0 {
		fmt.Fprintf(&text, "Back to revision %d\n", u.Returns)
	}
	if u.NewBlueprint != u.OldBlueprint {
		fmt.Fprintf(&text, "blueprint: %s -> %s\n", u.OldBlueprint, u.NewBlueprint)
	}
	for _, cause := range u.Inputs {
		text.WriteString(describeCause(cause, ""))
	}
	if len(u.Graph.Changes) == 0 {
		return text.String() + "No instance changes."
	}
	text.WriteString(describeChanges(u.Graph.Changes))
	if u.Execution == "" {
		fmt.Fprintf(&text, "Preview: %s would run. Nothing was changed.", plural(len(u.Graph.Steps), "operation"))
	}
	return strings.TrimSpace(text.String())
}

// describeChanges gives the instances of a node that change alike one entry.
func describeChanges(changes []client.Change) string {
	type entry struct {
		node, action, details string
		destroys              bool
	}
	var order []entry
	var losses, risks int
	instances, counts := map[entry][]string{}, map[string]int{}
	for _, change := range changes {
		e := entry{change.Node, change.Action, describeDetails(change), change.Destroys != ""}
		if instances[e] == nil {
			order = append(order, e)
		}
		instances[e] = append(instances[e], change.Instance)
		counts[change.Action]++
		if change.Destroys != "" && change.Action == "perhaps" {
			risks++
		} else if change.Destroys != "" {
			losses++
		}
	}
	var text strings.Builder
	var summary []string
	for _, verb := range verbs {
		for _, e := range order {
			if e.action == verb.action {
				names := nameInstances(e.node, instances[e], e.destroys)
				fmt.Fprintf(&text, "%3s %s %s\n%s", verb.sign, names, verb.phrase, e.details)
			}
		}
		if counts[verb.action] > 0 {
			summary = append(summary, fmt.Sprint(counts[verb.action], " ", verb.summary))
		}
	}
	if len(summary) > 0 {
		fmt.Fprintf(&text, "Instances: %s.\n", strings.Join(summary, ", "))
	}
	return text.String() + describeLosses(losses, risks)
}

// describeLosses counts the instances whose data is destroyed, and those whose data may be.
func describeLosses(losses, risks int) string {
	var text strings.Builder
	if losses > 0 {
		fmt.Fprintf(&text, "WARNING: data of %s is destroyed.\n", plural(losses, "instance"))
	}
	if risks > 0 {
		fmt.Fprintf(&text, "WARNING: data of %s may be destroyed.\n", plural(risks, "instance"))
	}
	return text.String()
}

// nameInstances leaves out none whose data is at stake.
func nameInstances(node string, ids []string, destroys bool) string {
	const shown = 8
	switch {
	case len(ids) == 1:
		return ids[0]
	case len(ids) > shown && !destroys:
		ids = append(ids[:shown:shown], fmt.Sprint("and ", len(ids)-shown, " more"))
	}
	return fmt.Sprintf("each of these instances of %s (%s)", node, strings.Join(ids, ", "))
}

func describeDetails(change client.Change) string {
	const indent = "      "
	var text strings.Builder
	for _, cause := range change.Causes {
		text.WriteString(describeCause(cause, indent))
	}
	if change.Unexpanded {
		text.WriteString(indent + "what it holds is planned when it is reached\n")
	}
	if change.Destroys != "" && change.Action == "perhaps" {
		text.WriteString(indent + "! may destroy " + change.Destroys + "\n")
	} else if change.Destroys != "" {
		text.WriteString(indent + "! destroys " + change.Destroys + "\n")
	}
	return text.String()
}

func describeCause(cause client.Cause, indent string) string {
	var remarks string
	if cause.Later {
		remarks += " (known only later)"
	}
	if cause.Forces {
		remarks += " (forces replacement)"
	}
	head := indent + cause.Path + ":"
	if cause.Note != "" {
		return head + " " + cause.Note + remarks + "\n"
	}
	old, oldIsText := cause.Old.V.(string)
	wanted, newIsText := cause.New.V.(string)
	if oldIsText && newIsText && strings.Contains(old+wanted, "\n") {
		return head + remarks + "\n" + changedLines(old, wanted, indent+"  ")
	}
	return fmt.Sprintf("%s %s -> %s%s\n", head, value.Legible(cause.Old.V), value.Legible(cause.New.V), remarks)
}

// changedLines leaves out the lines with which both texts begin and end.
func changedLines(old, wanted, indent string) (text string) {
	a, b := strings.Split(old, "\n"), strings.Split(wanted, "\n")
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	for i, lines := range [][]string{a, b} {
		prefix := indent + []string{"- ", "+ "}[i]
		if len(lines) > 0 {
			text += prefix + strings.Join(lines, "\n"+prefix) + "\n"
		}
	}
	return text
}
