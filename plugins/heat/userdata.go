package heat

import (
	"context"

	"github.com/cfy-go/cfy-go/plugins"
)

// userData returns what a server boots with, not yet in base64. Format is a
// user_data_format. Equal calls give equal results.
func userData(_ context.Context, _ *plugins.Call, format, text string) (string, error) {
	if format != "RAW" {
		return "", plugins.Fatalf("the user_data_format %s is not supported", format)
	}
	return text, nil
}
