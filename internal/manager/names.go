package manager

import (
	"fmt"
	"strings"

	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/lazy"
)

var validID = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9._-]{0,255}$`)

func checkID(noun, id string) error {
	if !validID().MatchString(id) {
		return fault.New(fault.Invalid,
			"%q cannot name a %s: use up to 256 letters a to z, digits and \"_\", and after the first also \"-\" and \".\"",
			id, noun)
	}
	return nil
}

func abridge(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
