package plan

import "regexp"

var uuidForm = regexp.MustCompile(`^([0-9a-f]{8}-[0-9a-f]{4})-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$`)

// StackFamily returns the beginning of a UUID, or "" for any other text. If a deployment's UID is a UUID, that
// is its stack's id, and the ids of its nested stacks begin alike. So each leads to the deployment.
func StackFamily(id string) string {
	if match := uuidForm.FindStringSubmatch(id); match != nil {
		return match[1]
	}
	return ""
}

// ProjectPrefix and the id of an OpenStack project are the name of its tenant. No other tenant's name can hold an "@".
const ProjectPrefix = "project@"
