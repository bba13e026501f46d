package cloudify

import (
	"context"
	"net/http"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
)

type pluginKey struct{}

// ForPlugin returns the context of a request that a running plugin makes within this process.
func ForPlugin(ctx context.Context, who auth.Identity) context.Context {
	return context.WithValue(ctx, pluginKey{}, who)
}

func pluginOf(r *http.Request) (who auth.Identity, isPlugin bool) {
	who, isPlugin = r.Context().Value(pluginKey{}).(auth.Identity)
	return who, isPlugin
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
