package estate

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cfy-go/cfy-go/internal/archive"
)

// requestsAtOnce is gentle with a manager that is still in use.
const requestsAtOnce = 4

var unended = url.Values{"status": {
	"pending", "started", "cancelling", "force_cancelling", "kill_cancelling", "queued", "scheduled",
}}

// unbrought has the lists of what no adoption brings, by their names in a snapshot.
var unbrought = map[string]string{
	"secrets_providers": "/secrets-providers", "deployment_updates": "/deployment-updates",
}

// Copy writes a snapshot of what a scope holds and needs.
func (m *Manager) Copy(ctx context.Context, scope Scope, to io.Writer) error {
	c := &copier{Manager: m, out: zip.NewWriter(to)}
	tenants, err := c.copyManagement(ctx)
	if err != nil {
		return err
	}
	if scope.Tenant != "" {
		if !slices.Contains(tenants, scope.Tenant) {
			return fmt.Errorf("the source has no tenant %q", scope.Tenant)
		}
		tenants = []string{scope.Tenant}
	}
	for _, tenant := range tenants {
		if err := c.copyTenant(ctx, Scope{tenant, scope.Deployment}); err != nil {
			return fmt.Errorf("tenant %q: %w", tenant, err)
		}
	}
	return c.out.Close()
}

// copier writes a manager's replies as the files of a snapshot.
type copier struct {
	*Manager
	// older is as isOlder says of its version, and oldest tells that it is a 4.x.
	older, oldest bool

	mu    sync.Mutex // guards the fields below
	out   *zip.Writer
	dumps int
}

func (c *copier) write(name string, content io.Reader) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	file, err := c.out.Create(name)
	if err == nil {
		_, err = io.Copy(file, content)
	}
	return err
}

// heading says what a numbered file holds.
type heading struct {
	tenant string
	Kind   string `json:"type"`
	Source string `json:"source_id,omitempty"`
}

func (c *copier) writeDump(h heading, items []json.RawMessage) error {
	text, err := json.Marshal(struct {
		heading
		Items []json.RawMessage `json:"items"`
	}{h, append([]json.RawMessage{}, items...)})
	if err != nil {
		return err
	}
	folder := "mgmt"
	if h.tenant != "" {
		folder = "tenants/" + h.tenant
	}
	c.mu.Lock()
	c.dumps++
	name := fmt.Sprintf("%s/%08d.json", folder, c.dumps)
	c.mu.Unlock()
	return c.write(name, archive.Bytes(text))
}

// copyList also has keep, unless it is nil, see each record.
func copyList[T any](ctx context.Context, c *copier, h heading, path string, filter url.Values, keep func(*T)) error {
	return c.list(ctx, h.tenant, path, filter, func(items []json.RawMessage) error {
		for i := 0; keep != nil && i < len(items); i++ {
			record := new(T)
			if err := json.Unmarshal(items[i], record); err != nil {
				return fmt.Errorf("GET %s: %w", path, err)
			}
			keep(record)
		}
		if len(items) == 0 {
			return nil
		}
		return c.writeDump(h, items)
	})
}

// copyManagement returns the tenants.
func (c *copier) copyManagement(ctx context.Context) (tenants []string, err error) {
	var self User
	if err := c.get(ctx, "", "/user", nil, decode(&self)); err != nil {
		return nil, err
	} else if !self.Admin() {
		return nil, fmt.Errorf("user %q is no administrator of the manager, and would not see all of it", self.Name)
	}
	var version struct{ Version string }
	if err := c.get(ctx, "", "/version", nil, decode(&version)); err != nil {
		return nil, err
	}
	c.older = isOlder(version.Version)
	metadata, _ := json.Marshal(map[string]string{"snapshot_version": version.Version}) // it has only texts
	if err := c.write(metadataFile, archive.Bytes(metadata)); err != nil {
		return nil, err
	}
	err = copyList(ctx, c, heading{Kind: "tenants"}, "/tenants", url.Values{"_include": {"name"}},
		func(t *struct{ Name string }) { tenants = append(tenants, t.Name) })
	if err != nil {
		return nil, err
	}
	err = copyList[User](ctx, c, heading{Kind: "users"}, "/users", url.Values{"_include_hash": {"true"}}, nil)
	if hasCode(err, "missing_premium_package_error") {
		return tenants, nil // the community edition has its administrator alone
	} else if err != nil {
		return nil, err
	}
	if err = copyList[listedGroup](ctx, c, heading{Kind: "user_groups"}, "/user-groups", nil, nil); isAbsent(err) {
		err = nil
	}
	return tenants, err
}

// mention writes a file with no records if the manager has any of a kind.
func (c *copier) mention(ctx context.Context, h heading, path string) error {
	var page struct{ Items []json.RawMessage }
	err := c.get(ctx, h.tenant, path, url.Values{"_size": {"1"}}, decode(&page))
	if isAbsent(err) || err == nil && len(page.Items) == 0 {
		return nil
	} else if err != nil {
		return err
	}
	return c.writeDump(h, nil)
}

func isAbsent(err error) bool {
	failure, ok := errors.AsType[*replyError](err)
	return ok && failure.status == http.StatusNotFound
}

func (c *copier) copyTenant(ctx context.Context, scope Scope) error {
	tenant := scope.Tenant
	listed, err := c.copyLists(ctx, tenant)
	if err == nil {
		err = listed.Narrow(scope)
	}
	if err != nil {
		return err
	}
	// An execution that runs before or after the instances are read may have changed them meanwhile.
	copyExecutions := func() error {
		return copyList[Execution](ctx, c, heading{tenant: tenant, Kind: "executions"}, "/executions", unended, nil)
	}
	if err := copyExecutions(); err != nil {
		return err
	}
	if err := c.copyFiles(ctx, tenant, listed); err != nil {
		return err
	}
	for _, kind := range slices.Sorted(maps.Keys(fleetLists)) {
		err := copyList[struct{}](ctx, c, heading{tenant: tenant, Kind: kind}, fleetLists[kind], nil, nil)
		if err != nil && !isAbsent(err) { // an older manager has no such route
			return err
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(unbrought)) {
		if err := c.mention(ctx, heading{tenant: tenant, Kind: kind}, unbrought[kind]); err != nil {
			return err
		}
	}
	return cmp.Or(copyExecutions(), c.mention(ctx, heading{tenant: tenant, Kind: "executions"}, "/executions"))
}

// copyLists returns enough of a tenant's records to tell which files are wanted.
func (c *copier) copyLists(ctx context.Context, tenant string) (*Estate, error) {
	r := &reader{Estate: newEstate(), folder: tenant}
	r.Tenants[tenant] = true
	of := func(kind string) heading { return heading{tenant: tenant, Kind: kind} }
	addPlugin := func(p *Plugin) { r.Plugins[r.place("plugins", p.ID, &p.Origin)] = p }
	addBlueprint := func(b *Blueprint) { r.Blueprints[r.place("blueprints", b.ID, &b.Origin)] = b }
	err := c.copySecrets(ctx, tenant)
	if err == nil {
		err = copyList(ctx, c, of("plugins"), "/plugins", nil, addPlugin)
	}
	if err == nil {
		err = copyList(ctx, c, of("blueprints"), "/blueprints", nil, addBlueprint)
	}
	if err == nil { // the list has left out the hidden ones
		hidden := url.Values{"is_hidden": {"true"}}
		err = c.unlessTooOld(copyList(ctx, c, of("blueprints"), "/blueprints", hidden, addBlueprint))
	}
	if err == nil {
		err = copyList(ctx, c, of("deployments"), "/deployments", nil, r.addDeployment)
	}
	if err == nil {
		err = c.unlessTooOld(copyList(ctx, c, of("inter_deployment_dependencies"),
			"/deployments/inter-deployment-dependencies", nil, r.addDependency))
	}
	if err == nil {
		err = c.unlessTooOld(copyList[Schedule](ctx, c, of("execution_schedules"), "/execution-schedules", nil, nil))
	}
	return r.Estate, err
}

func (c *copier) copySecrets(ctx context.Context, tenant string) error {
	var secrets []json.RawMessage
	err := c.get(ctx, tenant, "/secrets/share/export", url.Values{"_include_metadata": {"true"}}, decode(&secrets))
	if c.older && isAbsent(err) {
		c.oldest = true
		secrets, err = c.secretsOneByOne(ctx, tenant)
	}
	if err != nil {
		return err
	}
	return c.writeDump(heading{tenant: tenant, Kind: "secrets"}, secrets)
}

func (c *copier) copyFiles(ctx context.Context, tenant string, listed *Estate) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(requestsAtOnce)
	for _, p := range listed.Plugins {
		requests.Go(func() error {
			if c.older {
				return c.bundlePlugin(ctx, tenant, p)
			}
			whole := url.Values{"full_archive": {"true"}}
			return c.copyArchive(ctx, tenant, "/plugins/"+url.PathEscape(p.ID)+"/archive", whole, pluginPath(tenant, p.ID))
		})
	}
	for _, b := range listed.Blueprints {
		if !b.Usable() { // an older manager answers 500 for its archive
			continue
		}
		requests.Go(func() error {
			return c.copyArchive(ctx, tenant, "/blueprints/"+url.PathEscape(b.ID)+"/archive", nil, blueprintPath(tenant, b.ID))
		})
	}
	for _, d := range listed.Deployments {
		requests.Go(func() error { return c.copyDeployment(ctx, d) })
	}
	return requests.Wait()
}

// copyArchive leaves it to the snapshot's reader to name one that is missing or too large.
func (c *copier) copyArchive(ctx context.Context, tenant, path string, query url.Values, name string) error {
	var spool archive.Spool
	defer spool.Close()
	err := c.get(ctx, tenant, path, query, spoolInto(&spool))
	if isAbsent(err) {
		return nil
	} else if err != nil {
		return err
	}
	return c.write(name, spool.Content())
}

func (c *copier) copyDeployment(ctx context.Context, d *Deployment) error {
	own := url.Values{"deployment_id": {d.ID}}
	err := copyList[Instance](ctx, c, heading{d.Tenant, "node_instances", d.ID}, "/node-instances", own, nil)
	if err == nil && !c.oldest { // whose list of agents only repeats the instances
		err = copyList[Agent](ctx, c, heading{d.Tenant, "agents", d.ID}, "/agents", own, nil)
	}
	if err != nil {
		return err
	}
	var folder struct {
		Zip string `json:"workdir_zip"`
	}
	query := url.Values{"include_workdir": {"true"}, "_include": {"workdir_zip"}}
	err = c.get(ctx, d.Tenant, "/deployments/"+url.PathEscape(d.ID), query, decode(&folder))
	if c.older && hasCode(err, "no_such_include_field_error") {
		return c.writeDump(heading{tenant: d.Tenant, Kind: UnreadWorkdirs}, nil)
	} else if err != nil || folder.Zip == "" {
		return err
	}
	return c.write(workdirPath(d.Tenant, d.ID), archive.Bytes([]byte(folder.Zip)))
}
