package estatetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// Password is that of the user admin, and Token stands for both.
const (
	Password = "open sesame"
	Token    = "ctok-1"
)

// pageSize is small, so that each list has pages.
const pageSize = 2

// ServeHTTP answers the GET requests that reading a manager takes, and no others.
func (m *Manager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, password, _ := r.BasicAuth()
	tenant, path := r.Header.Get("Tenant"), strings.TrimPrefix(r.URL.Path, "/api/v3.1/")
	kind, rest, _ := strings.Cut(strings.ReplaceAll(path, "-", "_"), "/")
	switch {
	case (name != "admin" || password != Password) && r.Header.Get("Authentication-Token") != Token:
		refuse(w, http.StatusUnauthorized, "unauthorized_error", "User unauthorized: Authentication failed")
	case r.Method != http.MethodGet:
		refuse(w, http.StatusMethodNotAllowed, "method_not_allowed_error", "the source is only to be read")
	case m.Maintenance && (m.before("5.1") || r.Header.Get("X-Bypass-Maintenance") == ""):
		refuse(w, http.StatusServiceUnavailable, "maintenance_mode_active", "Your request was rejected")
	case m.serveOlder(w, r, tenant, path):
	case path == "user":
		answer(w, Record{"username": "admin", "role": "sys_admin"})
	case path == "version":
		answer(w, Record{"version": cmp.Or(m.Version, "7.1.0"), "edition": "premium"})
	case path == "tenants":
		page(w, r, m.tenants())
	case path == "users" && m.Users == nil:
		refuse(w, http.StatusNotFound, "missing_premium_package_error", "This feature exists only in the premium edition")
	case path == "users" && r.URL.Query().Has("_include_hash"):
		page(w, r, m.Users)
	case path == "secrets/share/export":
		answer(w, append([]Record{}, m.visible(tenant, "secrets")...))
	case rest == "inter_deployment_dependencies":
		page(w, r, m.visible(tenant, rest))
	case path == "blueprints" && !r.URL.Query().Has("is_hidden"):
		isHidden := func(record Record) bool { return record["is_hidden"] == true }
		page(w, r, without(slices.DeleteFunc(m.visible(tenant, kind), isHidden), "folder"))
	case kind == "filters":
		page(w, r, m.visible(tenant, rest+"_filters"))
	case rest == "":
		page(w, r, without(m.visible(tenant, kind), "folder"))
	default:
		m.serveArchive(w, tenant, kind, strings.Split(path, "/")[1])
	}
}

func (m *Manager) serveArchive(w http.ResponseWriter, tenant, kind, id string) {
	records := m.visible(tenant, kind)
	i := slices.IndexFunc(records, func(record Record) bool { return record["id"] == id })
	if i < 0 || kind != "deployments" && records[i]["folder"] == nil {
		refuse(w, http.StatusNotFound, "not_found_error", "Requested resource was not found")
		return
	}
	switch content, err := m.archiveOf(kind, records[i]); {
	case err != nil:
		refuse(w, http.StatusInternalServerError, "internal_server_error", err.Error())
	case kind == "deployments":
		answer(w, Record{"workdir_zip": string(content)})
	default:
		_, _ = w.Write(content) // it fails only if the client has gone
	}
}

func page(w http.ResponseWriter, r *http.Request, records []Record) {
	for field, wanted := range r.URL.Query() {
		records = slices.DeleteFunc(slices.Clone(records), func(record Record) bool {
			return field[0] != '_' && !slices.Contains(wanted, fmt.Sprint(record[field]))
		})
	}
	offset, _ := strconv.Atoi(r.URL.Query().Get("_offset"))
	answer(w, Record{
		"items":    append([]Record{}, records[min(offset, len(records)):min(offset+pageSize, len(records))]...),
		"metadata": Record{"pagination": Record{"total": len(records), "size": pageSize, "offset": offset}},
	})
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	answer(w, Record{"error_code": code, "message": message})
}

func answer[T Record | []Record](w http.ResponseWriter, body T) {
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has gone
}
