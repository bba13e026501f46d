package planner

import "strings"

// ImmutableError names the parameters that an update may not change, and would.
type ImmutableError []string

// Error has Heat's words.
func (names ImmutableError) Error() string {
	return "The following parameters are immutable and may not be updated: " + strings.Join(names, ", ")
}

// UnchangeableError tells of a change that no update of a resource can make.
type UnchangeableError string

func (e UnchangeableError) Error() string { return string(e) }
