package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cfy-go/cfy-go/dsl/diag"
)

// withHint adds the name that was probably meant, or the valid ones if they are few.
func withHint(err error, name string, valid []string) error {
	if hint := diag.Suggest(name, slices.Values(valid)); hint != "" {
		return fmt.Errorf("%w\n  %s", err, hint)
	}
	return err
}

func refuseCommand(parent *cobra.Command, name string) error {
	var valid []string
	for _, command := range parent.Commands() {
		if command.IsAvailableCommand() {
			valid = append(valid, command.Name())
		}
	}
	return withHint(fmt.Errorf("there is no command %q", name), name, valid)
}

func refuseFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	if unknown.GetSpecifiedShortnames() != "" { // a letter is as near to one flag as to any other
		return withUsage(command, err)
	}
	var valid []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			valid = append(valid, "--"+flag.Name)
		}
	})
	return withHint(err, "--"+unknown.GetSpecifiedName(), valid)
}

func withUsage(command *cobra.Command, err error) error {
	return fmt.Errorf("%w\n  usage: %s", err, command.UseLine())
}

// counted words the refusal of a check that only counts arguments.
func counted(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if check(command, args) == nil {
			return nil
		}
		return withUsage(command, fmt.Errorf("%s cannot run with %s", command.Name(), plural(len(args), "argument")))
	}
}
