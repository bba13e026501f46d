package cli

import "github.com/spf13/cobra"

func adoptCommand(a *app) *cobra.Command {
	return group("adopt", "Take over what another manager runs, without touching a server",
		a.adopting(adoptHeatCommand(a)), a.adopting(adoptCloudifyCommand(a)), confirmCommand(a), dropCommand(a))
}

// adopting is founding for a command whose preview is what a new user runs first.
func (a *app) adopting(command *cobra.Command) *cobra.Command {
	command.PreRun = func(command *cobra.Command, _ []string) {
		a.needsNoStore, _ = command.Flags().GetBool("preview") // each has the flag
		a.founds = !a.needsNoStore
	}
	return command
}
