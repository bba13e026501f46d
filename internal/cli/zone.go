package cli

import (
	"os"
	"strings"

	"github.com/cfy-go/cfy-go/internal/manager/schedule"
)

// localZone names this machine's time zone, or is "" for UTC and for one that has no name.
func localZone() string {
	name, given := os.LookupEnv("TZ")
	if !given {
		name, _ = os.Readlink("/etc/localtime") // a copy does not tell its name
	}
	if _, inFolder, isPath := strings.Cut(name, "zoneinfo/"); isPath {
		name = inFolder
	}
	name = strings.TrimPrefix(name, ":")
	if _, err := schedule.Zone(name); err != nil || strings.HasSuffix(name, "UTC") {
		return ""
	}
	return name
}
