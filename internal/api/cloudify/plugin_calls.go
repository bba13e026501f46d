package cloudify

import (
	"context"
	"net/http"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

type pluginKey struct{}

// Plugin is a running one that makes requests.
type Plugin struct {
	Who auth.Identity
	// Taint marks its deployment's secrets in what it sends, so that they stay secrets in another deployment.
	Taint func(value.Map) value.Map
}

// ForPlugin returns the context of a request that a running plugin makes within this process.
func ForPlugin(ctx context.Context, plugin Plugin) context.Context {
	return context.WithValue(ctx, pluginKey{}, plugin)
}

func pluginOf(r *http.Request) (who auth.Identity, isPlugin bool) {
	plugin, isPlugin := r.Context().Value(pluginKey{}).(Plugin)
	return plugin.Who, isPlugin
}

// tainted returns values as they are, unless a plugin has sent them.
func tainted(ctx context.Context, values value.Map) value.Map {
	if plugin, isPlugin := ctx.Value(pluginKey{}).(Plugin); isPlugin {
		return plugin.Taint(values)
	}
	return values
}

// checkPluginMay keeps a plugin from its user's account, where it could make a credential that outlasts it.
func checkPluginMay(r *http.Request, need auth.Need) error {
	path := strings.TrimPrefix(r.URL.Path, client.BasePath)
	if need == auth.SignedIn && (r.Method != http.MethodGet || strings.HasPrefix(path, "/tokens")) {
		return fault.New(fault.Invalid, "%s %s is not available to a plugin", r.Method, path)
	}
	return nil
}

// Refuse answers an error as this API does.
func Refuse(w http.ResponseWriter, err error) {
	f := failureOf(err)
	writeJSON(w, f.Status, f)
}
