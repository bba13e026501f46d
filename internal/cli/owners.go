package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func setOwnerCommand[Record any](
	a *app, noun string, set func(ctx context.Context, id, user string) (*Record, error),
) *cobra.Command {
	var user string
	run := func(ctx context.Context, args []string) error {
		if user == "" {
			return usagef("name the new owner with -s")
		}
		changed, err := set(ctx, args[0], user)
		if err != nil {
			return err
		}
		return conclude(a, changed, "The owner of %s %s is %s", noun, args[0], user)
	}
	command := a.online("set-owner ID", "Give a "+noun+" to another user", oneArgument, run)
	command.Flags().StringVarP(&user, "username", "s", "", "the new owner's `name`")
	require(command, "username")
	return command
}
