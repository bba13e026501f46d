package estatetest

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (m *Manager) before(version string) bool { return m.Version != "" && m.Version < version }

// serveOlder answers what a manager before 7.0 answers in another way, and tells whether it has.
// A plugin's folder must have plugin.wgn.
func (m *Manager) serveOlder(w http.ResponseWriter, r *http.Request, tenant, path string) bool {
	parts, query := strings.Split(strings.TrimPrefix(path, "/resources/"), "/"), r.URL.Query()
	switch {
	case m.before("5.0") && path == "secrets/share/export",
		m.before("5.1") && path == "deployments/inter-deployment-dependencies",
		m.before("5.2") && path == "execution-schedules":
		refuse(w, http.StatusNotFound, "not_found_error", "Requested resource was not found")
	case m.before("5.0") && query.Has("is_hidden"):
		refuse(w, http.StatusBadRequest, "bad_parameters_error", "is_hidden is no field")
	case m.before("5.0") && path == "secrets":
		page(w, r, without(m.visible(tenant, "secrets"), "value"))
	case m.before("5.0") && parts[0] == "secrets":
		secrets := m.visible(tenant, "secrets")
		answer(w, secrets[slices.IndexFunc(secrets, func(secret Record) bool { return secret["key"] == parts[1] })])
	case m.before("6.3") && query.Has("include_workdir"):
		refuse(w, http.StatusBadRequest, "no_such_include_field_error", "Illegal include fields: [workdir_zip]")
	case m.before("7.0") && parts[0] == "plugins" && len(parts) == 3:
		m.servePluginFile(w, tenant, parts[1], strings.Replace(parts[2], "archive", "plugin.wgn", 1))
	default:
		return false
	}
	return true
}

func (m *Manager) servePluginFile(w http.ResponseWriter, tenant, id, name string) {
	for _, plugin := range m.visible(tenant, "plugins") {
		folder, _ := plugin["folder"].(string)
		if content, err := os.ReadFile(filepath.Join(m.Dir, folder, name)); plugin["id"] == id && err == nil {
			_, _ = w.Write(content) // it fails only if the client has gone
			return
		}
	}
	w.WriteHeader(http.StatusNotFound)
}
