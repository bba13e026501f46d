package estate

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

const metadataFile = "metadata.json"

// olderForm refuses a snapshot that no manager since 7.0.1 makes by default.
func olderForm(form string) error {
	return fmt.Errorf("it is of an older kind, %s. Give the manager's URL instead. If that manager is gone, restore "+
		"the snapshot on a spare one and give the URL of that", form)
}

// Open reads a snapshot, which must last as long as the estate.
func Open(ctx context.Context, raw *io.SectionReader) (*Estate, error) {
	zipped, err := openZip(raw)
	if err != nil {
		return nil, err
	}
	r := &reader{Estate: newEstate()}
	var dumps []*zip.File
	for _, file := range zipped.File {
		parts := strings.Split(file.Name, "/")
		switch isJSON := path.Ext(file.Name) == ".json"; {
		case file.Name == "pg_data" || file.Name == "es_data":
			return nil, olderForm("a dump of the database (" + file.Name + ")")
		case isJSON && parts[0] == "mgmt" && len(parts) == 3:
			return nil, olderForm("with a folder for each type of record, as 7.0.0 makes it")
		case isJSON && (parts[0] == "mgmt" && len(parts) == 2 || parts[0] == "tenants" && len(parts) == 3):
			dumps = append(dumps, file)
		case isJSON && (parts[0] == "stage" || parts[0] == "composer"):
			r.leave("", "console_settings")
		default:
			r.files[file.Name] = file
		}
	}
	if err := r.readMetadata(); err != nil {
		return nil, err
	}
	// A later file holds a later state of the same record. The first tenant to list a global one is its home.
	slices.SortFunc(dumps, func(a, b *zip.File) int {
		return cmp.Or(CompareTenants(folderOf(a), folderOf(b)), cmp.Compare(a.Name, b.Name))
	})
	for _, file := range dumps {
		r.folder, r.file = folderOf(file), file
		if err := cmp.Or(ctx.Err(), readDump(file, r.read)); err != nil {
			return nil, err
		}
	}
	if len(r.Tenants) == 0 {
		return nil, errors.New("it lists no tenant, so it is incomplete, or of a kind that is not known here")
	}
	r.joinGroups()
	return r.Estate, nil
}

func newEstate() *Estate {
	return &Estate{
		Tenants: map[string]bool{}, Users: map[string]*User{}, Secrets: map[Key]*Secret{}, Plugins: map[Key]*Plugin{},
		Blueprints: map[Key]*Blueprint{}, Deployments: map[Key]*Deployment{}, Unread: map[string]map[string]bool{},
		UserGroups: map[string]*UserGroup{}, Fleets: newFleets(),
		Joined: map[string]Time{}, globals: map[[2]string]string{}, files: map[string]*zip.File{},
	}
}

// CompareTenants puts the default tenant first, and the others in order of name.
func CompareTenants(a, b string) int {
	rank := func(tenant string) string { return strings.TrimSuffix("/"+tenant, "/"+DefaultTenant) }
	return cmp.Compare(rank(a), rank(b))
}

// folderOf returns the tenant that a numbered file is filed under, or "".
func folderOf(file *zip.File) string {
	if folder, ofTenant := strings.CutPrefix(path.Dir(file.Name), "tenants/"); ofTenant {
		return folder
	}
	return ""
}

// reader fills an estate.
type reader struct {
	*Estate
	// file is being read, in the folder of a tenant.
	file   *zip.File
	folder string
	kept   int
}

func (r *reader) readMetadata() error {
	if r.files[metadataFile] == nil {
		return errors.New("it has no " + metadataFile + ", so it is no snapshot of Cloudify")
	}
	content, err := r.files[metadataFile].Open()
	if err != nil {
		return err
	}
	defer content.Close()
	var metadata struct {
		Version string `json:"snapshot_version"`
	}
	if err := json.NewDecoder(&budgeted{content, maxRecord}).Decode(&metadata); err != nil {
		return fmt.Errorf("%s: %w", metadataFile, err)
	}
	r.Version = metadata.Version
	return nil
}

func (r *reader) read(d *dump) error {
	if r.folder != "" {
		r.Tenants[r.folder] = true
		return r.readOfTenant(d)
	}
	switch d.Kind {
	case "tenants":
		return keepEach(r, d, func(t *struct{ Name string }) { r.Tenants[t.Name] = true })
	case "users":
		return keepEach(r, d, func(u *User) { r.Users[u.Name], r.Joined[u.Name] = u, u.CreatedAt })
	case "user_groups":
		return keepEach(r, d, r.addListedGroup)
	}
	r.leave("", d.Kind)
	return nil
}

func (r *reader) readOfTenant(d *dump) error {
	if fleetLists[d.Kind] != "" {
		return r.readFleets(d)
	}
	switch d.Kind {
	case "secrets":
		return keepEach(r, d, func(s *Secret) {
			s.CreatedBy = cmp.Or(s.CreatedBy, s.Creator)
			r.Secrets[r.place(d.Kind, s.Key, &s.Origin)] = s
		})
	case "plugins":
		return keepEach(r, d, func(p *Plugin) { r.Plugins[r.place(d.Kind, p.ID, &p.Origin)] = p })
	case "blueprints":
		return keepEach(r, d, func(b *Blueprint) { r.Blueprints[r.place(d.Kind, b.ID, &b.Origin)] = b })
	case "deployments":
		return keepEach(r, d, r.addDeployment)
	case "nodes": // which the blueprint and the inputs give again
		return nil
	case "node_instances":
		if d.Source == "" {
			return errors.New("its instances name no deployment")
		}
		owner := r.deployment(d.Source)
		owner.instances = append(owner.instances, r.file)
		return nil
	case "agents":
		return keepEach(r, d, func(a *Agent) { put(&r.deployment(d.Source).Agents, a.ID, a) })
	case "execution_schedules":
		return keepEach(r, d, func(s *Schedule) { put(&r.deployment(s.Deployment).Schedules, s.ID, s) })
	case "inter_deployment_dependencies":
		return keepEach(r, d, r.addDependency)
	case "executions":
		r.leave(r.folder, d.Kind)
		return each(d, r.addExecution)
	}
	r.leave(r.folder, d.Kind)
	return nil
}

// keepEach is each for records that stay in memory.
func keepEach[T any](r *reader, d *dump, keep func(*T)) error {
	return each(d, func(record *T) error {
		keep(record)
		return r.weigh(record)
	})
}

func (r *reader) weigh(record any) error {
	text, err := json.Marshal(record)
	if r.kept += len(text) + recordWeight; r.kept > maxKept {
		return fmt.Errorf("the records come to more than %d GiB, without their instances", maxKept>>30)
	}
	return err
}

func put[T any](records *map[string]*T, id string, record *T) {
	if *records == nil {
		*records = map[string]*T{}
	}
	(*records)[id] = record
}

// place gives a record its home.
func (r *reader) place(kind, id string, o *Origin) Key {
	o.folder = r.folder
	if !o.Global() {
		o.Tenant = r.folder
		return Key{o.Tenant, id}
	}
	o.Tenant = cmp.Or(r.globals[[2]string{kind, id}], o.Tenant, r.folder)
	r.globals[[2]string{kind, id}], r.Tenants[o.Tenant] = o.Tenant, true
	return Key{o.Tenant, id}
}

// addDeployment keeps what has been filed under an earlier state of it.
func (r *reader) addDeployment(d *Deployment) {
	key := r.place("deployments", d.ID, &d.Origin)
	if key.Tenant != r.folder {
		return
	}
	if old := r.Deployments[key]; old != nil {
		d.Executions, d.Schedules, d.Agents, d.Dependencies = old.Executions, old.Schedules, old.Agents, old.Dependencies
		d.instances = old.instances
	}
	r.Deployments[key] = d
}

// deployment returns a stand-in for one that the tenant does not list, such as one that was deleted meanwhile.
func (r *reader) deployment(id string) *Deployment {
	return cmp.Or(r.Deployments[Key{r.folder, id}], &Deployment{})
}

// addDependency files one whose consumer is on another manager under its provider.
func (r *reader) addDependency(d *Dependency) {
	put(&r.deployment(cmp.Or(d.Consumer, d.Provider)).Dependencies, d.ID, d)
}

func (r *reader) addExecution(e *Execution) error {
	if slices.Contains([]string{"terminated", "failed", "cancelled"}, e.Status) {
		delete(r.deployment(e.Deployment).Executions, e.ID)
		return nil
	}
	put(&r.deployment(e.Deployment).Executions, e.ID, e)
	return r.weigh(e)
}

func (r *reader) leave(tenant, kind string) {
	if r.Unread[tenant] == nil {
		r.Unread[tenant] = map[string]bool{}
	}
	r.Unread[tenant][fmt.Sprintf("%.60s", kind)] = true
}
