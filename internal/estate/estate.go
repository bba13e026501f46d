// Package estate reads what a Cloudify manager holds, for adoption.
//
// Open reads a snapshot, which it does not trust: it unpacks nothing, and keeps to the limits in limits.go.
// Copy writes a snapshot of a live manager, so that both kinds of source have one reader.
package estate

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// DefaultTenant is the one that each manager has.
const DefaultTenant = "default_tenant"

const adminRole = "sys_admin"

// Key names a record within the estate.
type Key struct{ Tenant, ID string }

// Estate is the small records of a snapshot. Instances, archives and working folders are read when they are wanted.
type Estate struct {
	// Version is the manager's.
	Version     string
	Tenants     map[string]bool
	Users       map[string]*User
	UserGroups  map[string]*UserGroup
	Secrets     map[Key]*Secret
	Plugins     map[Key]*Plugin
	Blueprints  map[Key]*Blueprint
	Deployments map[Key]*Deployment
	Fleets
	// Joined tells when each user was made, and is not narrowed.
	Joined map[string]Time
	// Unread has the kinds of record that no adoption brings, by tenant, or under "" for the whole manager.
	Unread map[string]map[string]bool

	// globals has the home of each global record, by its kind and id.
	globals map[[2]string]string
	// scope is what it has been narrowed to.
	scope Scope
	// files has the archives by their paths.
	files map[string]*zip.File
}

// Origin is what each record of a tenant has.
type Origin struct {
	// Tenant is the record's home. A snapshot has a global record in the folder of each tenant.
	Tenant     string `json:"tenant_name"`
	Visibility string `json:"visibility"`
	CreatedBy  string `json:"created_by"`
	CreatedAt  Time   `json:"created_at"`
	// folder is the tenant in whose folder its files are.
	folder string
}

// Global tells whether all tenants see the record.
func (o Origin) Global() bool { return o.Visibility == "global" }

// User is someone who may sign in.
type User struct {
	Name string `json:"username"`
	Role string `json:"role"`
	// Active is nil in a snapshot, which does not say.
	Active       *bool  `json:"active"`
	PasswordHash string `json:"password_hash"`
	CreatedAt    Time   `json:"created_at"`
	TenantRoles  struct {
		Direct map[string]string `json:"direct"`
		// Groups has the groups that give each role, by tenant.
		Groups map[string]map[string][]string `json:"groups"`
	} `json:"tenant_roles"`
	GroupSystemRoles map[string][]string `json:"group_system_roles"`
}

// Admin tells whether the user administers the manager, directly or through a group.
func (u *User) Admin() bool { return u.Role == adminRole || len(u.GroupSystemRoles[adminRole]) > 0 }

// RolesIn lists the user's roles in a tenant, with those that groups give.
func (u *User) RolesIn(tenant string) (roles []string) {
	if role := u.TenantRoles.Direct[tenant]; role != "" {
		roles = append(roles, role)
	}
	for role := range u.TenantRoles.Groups[tenant] {
		roles = append(roles, role)
	}
	return roles
}

// Secret is a named secret.
type Secret struct {
	Origin
	Key       string `json:"key"`
	Value     string `json:"value"`
	Hidden    bool   `json:"is_hidden_value"`
	Encrypted bool   `json:"encrypted"`
	Creator   string `json:"creator"`
	// Provider names the service that holds the value, if the manager does not.
	Provider string `json:"provider"`
}

// Plugin is an uploaded wagon.
type Plugin struct {
	Origin
	ID    string `json:"id"`
	Title string `json:"title"`
	// TypeFile is the path of its plugin.yaml on the file server, which only the API tells.
	TypeFile string `json:"file_server_path"`
}

// Label is one value of a key.
type Label struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// Blueprint is an upload.
type Blueprint struct {
	Origin
	ID     string  `json:"id"`
	Main   string  `json:"main_file_name"`
	State  string  `json:"state"`
	Labels []Label `json:"labels"`
	Plan   struct {
		Imported []string `json:"imported_blueprints"`
	} `json:"plan"`
}

// Usable tells whether the upload had succeeded.
func (b *Blueprint) Usable() bool { return b.State == "uploaded" || b.State == "" }

// Deployment is a blueprint with its inputs, and the records that belong to it.
type Deployment struct {
	Origin
	ID          string          `json:"id"`
	Blueprint   string          `json:"blueprint_id"`
	DisplayName string          `json:"display_name"`
	Site        string          `json:"site_name"`
	Inputs      json.RawMessage `json:"inputs"`
	Labels      []Label         `json:"labels"`

	// These are by id. Executions has only those that have not ended, and Dependencies those on other deployments.
	Executions   map[string]*Execution  `json:"-"`
	Schedules    map[string]*Schedule   `json:"-"`
	Agents       map[string]*Agent      `json:"-"`
	Dependencies map[string]*Dependency `json:"-"`

	instances []*zip.File
}

// Key names the deployment.
func (d *Deployment) Key() Key { return Key{d.Tenant, d.ID} }

// Essence is what a deployment is made from, without its instances. It is the same from a snapshot as from the API.
func (d *Deployment) Essence() any {
	bare := *d
	bare.Labels = slices.SortedFunc(slices.Values(d.Labels), func(a, b Label) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
	schedules := map[string]Schedule{}
	for id, s := range d.Schedules {
		same := *s
		same.Tenant, same.Visibility = "", ""
		schedules[id] = same
	}
	return []any{bare, schedules, d.Dependencies, d.Agents}
}

// Instance is a node instance.
type Instance struct {
	ID            string `json:"id"`
	Node          string `json:"node_id"`
	Host          string `json:"host_id"`
	Index         int    `json:"index"`
	State         string `json:"state"`
	Relationships []struct {
		Target string `json:"target_id"`
		Type   string `json:"type"`
	} `json:"relationships"`
	Groups []struct {
		Name string `json:"name"`
		ID   string `json:"id"`
	} `json:"scaling_groups"`
	Runtime json.RawMessage `json:"runtime_properties"`
	System  json.RawMessage `json:"system_properties"`
}

// Execution is a run of a workflow.
type Execution struct {
	ID         string `json:"id"`
	Deployment string `json:"deployment_id"`
	Workflow   string `json:"workflow_id"`
	Status     string `json:"status"`
}

// Schedule starts a workflow at set times.
type Schedule struct {
	Origin
	ID         string `json:"id"`
	Deployment string `json:"deployment_id"`
	Workflow   string `json:"workflow_id"`
	Since      Time   `json:"since"`
	Until      Time   `json:"until"`
	Rule       struct {
		RRule      string   `json:"rrule"`
		Recurrence string   `json:"recurrence"`
		Count      int      `json:"count"`
		Weekdays   []string `json:"weekdays"`
		// Frequency is what 5.2 calls Recurrence.
		Frequency string `json:"frequency"`
	} `json:"rule"`
	Slip       int             `json:"slip"`
	StopOnFail bool            `json:"stop_on_fail"`
	Enabled    bool            `json:"enabled"`
	Parameters json.RawMessage `json:"parameters"`
	Arguments  struct {
		AllowUndeclared bool     `json:"allow_custom_parameters"`
		Force           bool     `json:"force"`
		DryRun          bool     `json:"is_dry_run"`
		WaitAfterFail   *float64 `json:"wait_after_fail"`
	} `json:"execution_arguments"`
}

// Agent is the manager's record of an agent. Its credentials for the broker are not read.
type Agent struct {
	ID            string `json:"id"`
	Instance      string `json:"node_instance_id"`
	State         string `json:"state"`
	IP            string `json:"ip"`
	Version       string `json:"version"`
	InstallMethod string `json:"install_method"`
}

// Dependency tells that one deployment needs another.
type Dependency struct {
	ID       string `json:"id"`
	Consumer string `json:"source_deployment_id"`
	Provider string `json:"target_deployment_id"`
	// One of these is set if that end is on another manager.
	RemoteConsumer map[string]json.RawMessage `json:"external_source"`
	RemoteProvider map[string]json.RawMessage `json:"external_target"`
}

// Time is in UTC unless it names a zone. Null is the zero time.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) (err error) {
	var text string
	if err := json.Unmarshal(data, &text); err != nil || text == "" {
		return err
	}
	text = strings.Replace(text, " ", "T", 1)
	if t.Time, err = time.Parse(time.RFC3339, text); err != nil {
		t.Time, err = time.Parse(time.RFC3339, text+"Z")
	}
	return err
}
