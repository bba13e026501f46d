package cli

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/pflag"
)

// deadlineFlag is --deadline, in the seconds that the API takes. It is nil unless given.
type deadlineFlag struct{ seconds *float64 }

func (f *deadlineFlag) register(flags *pflag.FlagSet) {
	const usage = "fail the execution if it has not ended after this `duration`, such as 90s or 1h30m (default: never)"
	flags.Func("deadline", usage, func(text string) error {
		if _, err := strconv.ParseUint(text, 10, 64); err == nil {
			text += "s" // as --timeout reads it
		}
		allowed, err := time.ParseDuration(text)
		if err != nil || allowed <= 0 {
			return errors.New("give a duration above zero in h, m or s, such as 90s or 1h30m")
		}
		f.seconds = new(allowed.Seconds())
		return nil
	})
}
