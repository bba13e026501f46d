package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins/keystone"
)

// heatAdoption is one run of the command "adopt heat".
type heatAdoption struct {
	*app
	run              runFlags
	request          client.NewHeatAdoption
	inputs           []string
	all, allProjects bool
	// asStacks tells that the user's own tokens go to the daemon.
	asStacks bool
}

// adoptedStack is what the command prints as JSON for each.
type adoptedStack struct {
	client.HeatAdoption
	Outputs value.Map `json:"outputs,omitzero"`
	Error   string    `json:"error,omitempty"`
}

func adoptHeatCommand(a *app) *cobra.Command {
	h := &heatAdoption{app: a}
	command := a.online("heat [STACK]", "Take over a running stack from Heat; repeat it to continue",
		cobra.MaximumNArgs(1), h.adopt)
	flags := command.Flags()
	flags.StringVarP(&h.request.Deployment, "deployment-id", "d", "", "the deployment's `id` (default: the stack's name)")
	flags.StringArrayVarP(&h.inputs, "inputs", "i", nil, "the hidden parameters, as `K=V`, JSON or a YAML file")
	flags.BoolVar(&h.all, "all", false, "every stack of the project")
	flags.BoolVar(&h.allProjects, "all-projects", false, "every stack of the cloud, as its administrator")
	flags.StringVar(&h.request.URL, "heat-url", "", "the old Heat's `URL`, once the catalog points at cfy-go")
	flags.BoolVar(&h.request.Preview, "preview", false, "print what would be taken and what would not, and change nothing")
	flags.BoolVar(&h.request.RecoverHidden, "recover-hidden", false, "have Heat tell the hidden parameters")
	flags.BoolVar(&h.request.AcceptSignalLoss, "accept-signal-loss", false,
		"adopt a stack though its guests can then no longer poll or signal Heat")
	h.run.registerPatience(a, command)
	return command
}

func (h *heatAdoption) adopt(ctx context.Context, args []string) error {
	many := h.all || h.allProjects
	if many == (len(args) > 0) || !many && args[0] == "" {
		return usagef("give either a stack, or --all or --all-projects")
	} else if many && (h.request.Deployment != "" || len(h.inputs) > 0) {
		return usagef("-d and -i are for a single stack")
	}
	inputs, badInputs := dsl.ParseArguments(h.inputs)
	terms, err := h.api.HeatAdoptionTerms(ctx)
	if err = cmp.Or(badInputs, err); err != nil {
		return err
	}
	h.asStacks = terms.AsStacks && h.tenant == ""
	h.request.Inputs, h.request.TextInputs, h.request.Patience = inputs.Values, inputs.Text, h.run.patience()
	if many {
		return h.adoptAll(ctx)
	}
	result, err := h.adoptOne(ctx, args[0], "")
	if result != nil && h.json && (err == nil || h.request.Preview) {
		return cmp.Or(printJSON(h.app, result), err)
	}
	return err
}

// oldHeat takes "" for the project of the user's own credentials.
func (h *heatAdoption) oldHeat(ctx context.Context, project string) (old client.OldHeat, err error) {
	if old = h.request.OldHeat; !h.asStacks {
		return old, nil
	}
	if old.KeystoneToken, err = keystone.OwnToken(ctx, project); err != nil && project != "" {
		return old, fmt.Errorf("%w\nWhoever adopts a stack grants its trust, and so needs the role member in project %s",
			err, project)
	} else if err != nil {
		return old, fmt.Errorf("%w\nThe daemon serves Heat's API, so a stack is adopted with the OS_* of a member of "+
			"its project. For a plain deployment, name a tenant with -t", err)
	}
	return old, nil
}

// adoptAll goes on past a stack that fails.
func (h *heatAdoption) adoptAll(ctx context.Context) error {
	old, err := h.oldHeat(ctx, "")
	if err != nil {
		return err
	}
	candidates, err := h.api.HeatCandidates(ctx, client.HeatCandidateQuery{OldHeat: old, AllProjects: h.allProjects})
	if err != nil {
		return err
	}
	results, left := []adoptedStack{}, []string{}
	for _, stack := range candidates.Items {
		if !h.allProjects { // not all credentials can be given a project
			stack.Project = ""
		}
		result, err := h.adoptOne(ctx, stack.ID, stack.Project)
		if ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
		result = cmp.Or(result, &adoptedStack{HeatAdoption: client.HeatAdoption{StackName: stack.Name, StackID: stack.ID}})
		if err != nil {
			result.Error, left = err.Error(), append(left, stack.Name)
			h.warn("%s: %v", stack.Name, err)
		}
		results = append(results, *result)
	}
	verb := "Adopted"
	if h.request.Preview {
		verb = "Would adopt"
	}
	err = conclude(h.app, results, "%s %d of %s", verb, len(results)-len(left), plural(len(results), "stack"))
	if len(left) > 0 {
		return fmt.Errorf("these are left: %.500s", strings.Join(left, ", "))
	}
	return err
}

func (h *heatAdoption) adoptOne(ctx context.Context, stack, project string) (_ *adoptedStack, err error) {
	request := h.request
	if request.OldHeat, err = h.oldHeat(ctx, project); err != nil {
		return nil, err
	}
	request.Stack = stack
	adoption, err := h.api.AdoptHeat(ctx, request)
	if err != nil {
		return nil, err
	}
	result := &adoptedStack{HeatAdoption: *adoption}
	if request.Preview {
		h.say(describeHeatAdoption(adoption, request))
		if len(adoption.Refusals) > 0 {
			return result, errors.New("the adoption would be refused")
		}
		return result, nil
	}
	defer func(own string) { h.api.Tenant = own }(h.api.Tenant)
	h.api.Tenant = adoption.Tenant
	if err := h.await(ctx, adoption); err != nil {
		return result, err
	}
	outputs, err := fetchOutputs(ctx, h.app, adoption.Deployment)
	if err != nil {
		return result, err
	}
	result.Finished, result.Outputs = true, outputs.Outputs
	h.say(describeDifferences(adoption) + fmt.Sprintf("Adopted stack %s as deployment %s of tenant %s",
		adoption.StackName, adoption.Deployment, adoption.Tenant))
	return result, nil
}

func (h *heatAdoption) say(text string) {
	if !h.json {
		fmt.Fprintln(h.Out, inert(text))
	}
}

func (h *heatAdoption) await(ctx context.Context, adoption *client.HeatAdoption) error {
	if adoption.Finished {
		h.tell("Stack %s has been adopted already", adoption.StackName)
		return nil
	}
	execution := &client.Execution{ID: adoption.Execution}
	if execution.ID == "" {
		deployment, err := h.api.Deployment(ctx, adoption.Deployment)
		if err != nil {
			return err
		}
		request := client.NewExecution{Deployment: deployment.ID, Workflow: "adopt", Patience: h.request.Patience}
		if execution, err = startOrContinue(ctx, h.app, deployment, request); err != nil {
			return err
		}
	}
	ended, err := follow(ctx, h.app, execution, execution.Events, h.run.followFlags)
	return withAdvice(ended, err, "No resource has been touched. Repeat the command to go on from there")
}

func describeHeatAdoption(adoption *client.HeatAdoption, request client.NewHeatAdoption) string {
	text := fmt.Sprintf("Stack %s (%s) ", adoption.StackName, adoption.StackID)
	place := fmt.Sprintf("deployment %s of tenant %s", adoption.Deployment, adoption.Tenant)
	switch {
	case adoption.Finished:
		return text + "has been adopted already, as " + place
	case len(adoption.Losses) == 0:
		return text + "is being adopted as " + place + ": repeat the command without --preview to go on"
	}
	var resources []string
	for _, r := range adoption.Resources {
		resources = append(resources, strings.TrimSpace(fmt.Sprintf("%s  %s  %s", r.Node, r.Type, r.ID)))
	}
	text += "would become " + place + "\n" + section("Taken", resources) + describeDifferences(adoption) +
		section("Refused", adoption.Refusals)
	if len(adoption.SignalLosses) > 0 && !request.AcceptSignalLoss {
		text += "The adoption needs --accept-signal-loss.\n"
	}
	return text + "Nothing was changed."
}

func describeDifferences(adoption *client.HeatAdoption) string {
	var drift []string
	for _, d := range adoption.Drift {
		drift = append(drift, fmt.Sprintf("%s: %s is %s, and not %s", d.Node, d.Field, d.Actual, d.Wanted))
	}
	return section("Drifted from the template", drift) + section("Left behind", adoption.Losses) +
		section("Cut off from Heat", adoption.SignalLosses)
}

// section is "" if it has no lines.
func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return title + ":\n  " + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ") + "\n"
}
