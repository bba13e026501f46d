package cli

import "github.com/spf13/cobra"

func adoptCommand(a *app) *cobra.Command {
	return group("adopt", "Take over what another manager runs, without touching a server",
		a.founding(adoptHeatCommand(a)), a.founding(adoptCloudifyCommand(a)), confirmCommand(a), dropCommand(a))
}
