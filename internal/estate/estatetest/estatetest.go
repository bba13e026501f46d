// Package estatetest stands in for a Cloudify manager: it gives the same records as a snapshot and through the API.
// The forms are those of cloudify-manager 7.1.
package estatetest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Record is one as the API gives it. A blueprint, a plugin or a deployment may also have "folder", which names the
// files of its archive or its working folder.
type Record = map[string]any

// Manager is what a manager holds.
type Manager struct {
	// Users is nil for the community edition.
	Users []Record `json:"users"`
	// Tenants has each one's records by their type in a snapshot.
	Tenants map[string]map[string][]Record `json:"tenants"`
	// Version is "" for 7.1. For an older one, the API lacks what that of the version does.
	Version string `json:"version"`
	// Maintenance tells that it is in maintenance mode.
	Maintenance bool `json:"maintenance"`
	// Dir is where the folders are.
	Dir string `json:"-"`
}

// kinds are in the order in which a snapshot has them.
var kinds = []string{
	"sites", "plugins", "secrets", "blueprints", "deployments", "nodes", "node_instances", "agents",
	"inter_deployment_dependencies", "executions", "events", "execution_schedules",
	"deployment_groups", "deployments_filters", "blueprints_filters",
}

// visible lists a tenant's records and others' global ones.
func (m *Manager) visible(tenant, kind string) (records []Record) {
	for _, home := range slices.Sorted(maps.Keys(m.Tenants)) {
		for _, record := range m.Tenants[home][kind] {
			if home == tenant || record["visibility"] == "global" {
				whole := Record{
					"tenant_name": home, "visibility": "tenant", "created_by": "admin", "created_at": "2024-03-01T09:30:00.000Z",
				}
				maps.Copy(whole, record)
				records = append(records, whole)
			}
		}
	}
	return records
}

func (m *Manager) tenants() (records []Record) {
	for _, name := range slices.Sorted(maps.Keys(m.Tenants)) {
		records = append(records, Record{"name": name})
	}
	return records
}

// archiveOf returns a blueprint's tar.gz, a plugin's zip, or a working folder's zip in base64.
func (m *Manager) archiveOf(kind string, record Record) ([]byte, error) {
	var out bytes.Buffer
	folder, given := record["folder"].(string)
	files := os.DirFS(filepath.Join(m.Dir, folder))
	if kind == "blueprints" {
		compressed := gzip.NewWriter(&out)
		tarred := tar.NewWriter(compressed)
		err := errors.Join(tarred.AddFS(files), tarred.Close(), compressed.Close())
		return out.Bytes(), err
	}
	zipped := zip.NewWriter(&out)
	var err error
	if given {
		err = zipped.AddFS(files)
	}
	if err = cmp.Or(err, zipped.Close()); kind == "plugins" {
		return out.Bytes(), err
	}
	return base64.StdEncoding.AppendEncode(nil, out.Bytes()), err
}

// WriteSnapshot writes the manager's snapshot.
func (m *Manager) WriteSnapshot(to io.Writer) error {
	w := &snapshotWriter{out: zip.NewWriter(to)}
	w.file("metadata.json", []byte(`{"snapshot_version": "7.1.0", "execution_id": "0d2b"}`))
	w.dump("mgmt", "tenants", "", m.tenants())
	w.dump("mgmt", "users", "", without(m.Users, "active"))
	for tenant := range m.Tenants {
		for _, kind := range kinds {
			m.writeKind(w, tenant, kind)
		}
	}
	return cmp.Or(w.err, w.out.Close())
}

func (m *Manager) writeKind(w *snapshotWriter, tenant, kind string) {
	folder, records := "tenants/"+tenant, m.visible(tenant, kind)
	suffix := map[string]string{"blueprints": ".tar.gz", "plugins": ".zip", "deployments": ".b64zip"}[kind]
	for _, record := range records {
		if suffix != "" && record["folder"] != nil {
			content, err := m.archiveOf(kind, record)
			w.err = cmp.Or(w.err, err)
			w.file(fmt.Sprintf("%s/%s/%s%s", folder, kind, record["id"], suffix), content)
		}
	}
	switch kind {
	case "secrets":
		w.dump(folder, kind, "", records)
	case "nodes", "node_instances", "agents":
		byDeployment := map[string][]Record{}
		for _, record := range records {
			id, _ := record["deployment_id"].(string)
			byDeployment[id] = append(byDeployment[id], record)
		}
		for _, id := range slices.Sorted(maps.Keys(byDeployment)) {
			w.dump(folder, kind, id, without(byDeployment[id], "tenant_name", "deployment_id"))
		}
	default:
		w.dump(folder, kind, "", without(records, "tenant_name", "folder"))
	}
}

func without(records []Record, keys ...string) (rest []Record) {
	for _, record := range records {
		record = maps.Clone(record)
		maps.DeleteFunc(record, func(key string, _ any) bool { return slices.Contains(keys, key) })
		rest = append(rest, record)
	}
	return rest
}

type snapshotWriter struct {
	out   *zip.Writer
	dumps int
	err   error
}

func (w *snapshotWriter) file(name string, content []byte) {
	file, err := w.out.Create(name)
	if err == nil {
		_, err = file.Write(content)
	}
	w.err = cmp.Or(w.err, err)
}

func (w *snapshotWriter) dump(folder, kind, source string, records []Record) {
	for batch := range slices.Chunk(records, 500) {
		text, err := json.Marshal(struct {
			Type   string   `json:"type"`
			Source string   `json:"source_id,omitempty"`
			Items  []Record `json:"items"`
		}{kind, source, batch})
		w.dumps, w.err = w.dumps+1, cmp.Or(w.err, err)
		w.file(fmt.Sprintf("%s/%08d.json", folder, w.dumps), text)
	}
}
