// Package self starts this program again under another name, by which an init function
// knows that it is to do one job and exit.
package self

import (
	"os"
	"os/exec"
)

// Command returns a command with an empty environment. On Linux it runs this very
// program, even if an upgrade has replaced its file.
func Command(name string, args ...string) *exec.Cmd {
	command := &exec.Cmd{Path: "/proc/self/exe", Args: append([]string{name}, args...), Env: []string{}}
	if _, err := os.Stat(command.Path); err != nil {
		command.Path, command.Err = os.Executable()
	}
	return command
}
