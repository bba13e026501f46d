package wire

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/cfy-go/cfy-go/plugins"
)

// MaxBody bounds that of a plugin's request or of its answer, which grows by a third in a message.
const MaxBody = MaxMessage / 2

// Refusal is an answer in the form of Cloudify's API.
func Refusal(message string) plugins.Response {
	body, _ := json.Marshal(map[string]string{"message": message})
	return plugins.Response{Status: http.StatusBadRequest, Body: body}
}

// TooLarge refuses a body that is past MaxBody.
func TooLarge() plugins.Response {
	return Refusal(fmt.Sprintf("a plugin on an agent sends and gets at most %d MiB at once", MaxBody>>20))
}
