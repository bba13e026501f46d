package heat

import (
	"context"
	_ "embed"
	"regexp"
	"strings"

	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/plugins"
)

const softwareConfig = "SOFTWARE_CONFIG"

var (
	//go:embed guest/boothook.sh
	boothook string
	//go:embed guest/part-handler.py
	partHandler string
	//go:embed guest/run-userdata.sh
	userDataRunner string
	//go:embed guest/install-deployer.sh
	deployerInstaller string
	//go:embed guest/deployer.py
	deployer string
)

var loopbackSignalURL = regexp.MustCompile(`://127\.0\.0\.1:\d+/signals/`)

// userData returns what a server boots with, not yet in base64. Format is a
// user_data_format. Equal calls give equal results.
func userData(ctx context.Context, call *plugins.Call, format, text string) (_ string, err error) {
	signals, takesSignals := call.Engine.(plugins.Signals)
	advertised := false
	if takesSignals {
		if advertised, err = signals.Advertised(ctx); err != nil {
			return "", err
		}
	}
	if format == "RAW" || format == softwareConfig {
		if text, err = textNamed(ctx, call, text); err != nil {
			return "", err
		}
	}
	if !advertised && loopbackSignalURL.MatchString(text) {
		return "", plugins.Fatalf("resource %q could not reach the signal URL in its user data: uninstall, and %s",
			call.Self.Node, advertiseHint)
	}
	if format == "RAW" {
		return text, nil
	}
	metadata := value.CloneMap(mappingOf(call.Inputs["metadata"]))
	parts := []part{{"cloud-boothook", "boothook.sh", boothook}, {"part-handler", "part-handler.py", partHandler}}
	switch {
	case format != softwareConfig:
		parts = append(parts, cfnFile("cfn-userdata", text), part{"x-shellscript", "run-userdata.sh", userDataRunner})
		if advertised {
			files, err := endpointFiles(ctx, signals)
			if err != nil {
				return "", err
			}
			parts = append(parts, files...)
		}
	case advertised:
		metadata["deployments"] = []any{}
		if metadata["os-collect-config"], err = collectorConfig(ctx, call, format); err != nil {
			return "", err
		}
		// Cloud-init runs scripts in the order of their names.
		parts = append(parts, cfnFile("cfy-deployer", deployer), part{
			"x-shellscript", "zz-install-deployer.sh", deployerInstaller,
		})
		fallthrough
	default:
		parts = append(parts, ownParts(text)...)
	}
	if ignition := parseIgnition(text); format == softwareConfig && ignition != nil {
		if len(metadata) > 0 {
			text, err = withInitData(ignition, metadata)
		}
		return text, plugins.Fatal(err)
	}
	if len(metadata) > 0 {
		parts = append(parts, cfnFile("cfn-init-data", value.SpacedJSON(metadata)))
	}
	message, err := joinParts(parts)
	return message, plugins.Fatal(err)
}

// collectorConfig returns the part of a server's metadata that tells os-collect-config what to poll.
func collectorConfig(ctx context.Context, call *plugins.Call, format string) (map[string]any, error) {
	collector := value.CloneMap(mappingOf(mappingOf(call.Inputs["metadata"])["os-collect-config"]))
	signals, takesSignals := call.Engine.(plugins.Signals)
	if !takesSignals || format != softwareConfig {
		return collector, nil
	}
	if advertised, err := signals.Advertised(ctx); !advertised {
		return collector, err
	}
	url, err := signals.OpenMailbox(ctx, uuidOf(call.Self), serverReceiver)
	collector["collectors"], collector["request"] = []any{"request", "local"}, map[string]any{"metadata_url": url}
	return collector, err
}

// cfnFile is a part that the part handler writes to /var/lib/heat-cfntools.
func cfnFile(name, text string) part { return part{"x-cfninitdata", name, text} }

// ownParts leaves it to cloud-init to tell what a lone text is.
func ownParts(text string) []part {
	if parts, err := splitParts(text); err == nil {
		return parts
	}
	if strings.HasPrefix(text, "#") {
		return []part{{"plain", "userdata", text}}
	}
	return []part{{"x-shellscript", "userdata", text}}
}
