package heat

import (
	"errors"
	"net/url"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// initDataPaths are where heat-cfntools and os-collect-config look for a server's first metadata.
var initDataPaths = []string{"/var/lib/heat-cfntools/cfn-init-data", "/var/lib/cloud/data/cfn-init-data"}

// parseIgnition returns nil for a text that is no config of Ignition's.
func parseIgnition(text string) map[string]any {
	parsed, _ := value.ParseJSON([]byte(text))
	if config := mappingOf(parsed); config["ignition"] != nil {
		return config
	}
	return nil
}

// withInitData returns the text of an Ignition config that also writes a server's metadata.
func withInitData(config, metadata map[string]any) (string, error) {
	storage, isMapping := config["storage"].(map[string]any)
	files, isList := storage["files"].([]any)
	if !isMapping && config["storage"] != nil || !isList && storage["files"] != nil {
		return "", errors.New("in Ignition's user data, storage must be a mapping, and its files a list")
	}
	// A data URL takes a plus sign for itself.
	source := "data:," + strings.ReplaceAll(url.QueryEscape(value.SpacedJSON(metadata)), "+", "%20")
	root := map[string]any{"name": "root"}
	for _, path := range initDataPaths {
		file := map[string]any{
			"path": path, "user": root, "group": root, "mode": int64(0o640), "contents": map[string]any{"source": source},
		}
		if strings.HasPrefix(value.Text(mappingOf(config["ignition"])["version"]), "2.") {
			file["filesystem"] = "root" // which version 3 no longer knows
		}
		files = append(files, file)
	}
	storage = mappingOf(config["storage"])
	storage["files"], config["storage"] = files, storage
	return value.SpacedJSON(config), nil
}
