package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// oneLine is a flag that takes a list with commas. The library would drop all that follows a line break.
type oneLine struct{ listFlag }

type listFlag interface {
	pflag.Value
	pflag.SliceValue
}

func (f oneLine) Set(text string) error {
	if strings.ContainsAny(strings.TrimRight(text, "\r\n"), "\r\n") {
		return errors.New("it has a line break: separate the items with commas")
	}
	return f.listFlag.Set(text)
}

func keepListsToOneLine(command *cobra.Command) {
	wrap := func(flag *pflag.Flag) {
		if flag.Value.Type() == "stringSlice" {
			flag.Value = oneLine{flag.Value.(listFlag)}
		}
	}
	command.Flags().VisitAll(wrap)
	command.PersistentFlags().VisitAll(wrap)
	for _, child := range command.Commands() {
		keepListsToOneLine(child)
	}
}
