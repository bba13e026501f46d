package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func registerDigest(command *cobra.Command, digest *string) {
	const usage = "run only if the plan still has this `digest`, from a preview"
	command.Flags().Func("digest", usage, func(text string) error {
		// An unset shell variable must not turn the check off.
		*digest = text
		if text == "" {
			return errors.New("give the digest that a preview printed")
		}
		return nil
	})
}

func describeDigest(digest string) string { return "\nDigest: " + digest }
