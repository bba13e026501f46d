package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/cfy-go/cfy-go/internal/manager"
)

func setIconCommand(a *app) *cobra.Command {
	var name string
	run := func(ctx context.Context, args []string) error {
		var picture []byte
		done := "Removed the icon of blueprint %s"
		if name != "" {
			info, err := os.Stat(name)
			if err != nil {
				return err
			} else if info.Size() == 0 || info.Size() > manager.MaxIconSize {
				return fmt.Errorf("%s is not a picture of at most %d MiB", name, manager.MaxIconSize>>20)
			}
			if picture, err = os.ReadFile(name); err != nil {
				return err
			}
			done = "Set the icon of blueprint %s"
		}
		blueprint, err := a.api.SetBlueprintIcon(ctx, args[0], picture)
		if err != nil {
			return err
		}
		return conclude(a, blueprint, done, blueprint.ID)
	}
	command := a.online("set-icon ID", "Give a blueprint an icon, or with no file none", oneArgument, run)
	command.Flags().StringVarP(&name, "icon-path", "i", "", "a PNG, JPEG, GIF or WebP `file`")
	return command
}
