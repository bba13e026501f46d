package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cfy-go/cfy-go/dsl/value"
)

// Plugin is an uploaded version of a Python plugin.
type Plugin struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	Package string `json:"package_name"`
	Version string `json:"package_version"`
	Source  string `json:"package_source"`
	// Platform and Pythons are tags such as linux_x86_64 and py311.
	Platform string   `json:"supported_platform"`
	Pythons  []string `json:"supported_py_versions"`
	// The distribution is the one that its wagon was built on, if that says.
	Distribution        string   `json:"distribution"`
	DistributionVersion string   `json:"distribution_version"`
	DistributionRelease string   `json:"distribution_release"`
	ArchiveName         string   `json:"archive_name"`
	SHA256              string   `json:"sha256"`
	Wheels              []string `json:"wheels"`
	// TypeFiles names its plugin.yaml files.
	TypeFiles []string `json:"yaml_files_paths"`
	// Import is how a blueprint asks for just this version.
	Import string `json:"yaml_url_path"`
	// AllowConfined tells that confined tenants may run it on the manager.
	AllowConfined bool `json:"allow_confined"`
	UploadedAt    Time `json:"uploaded_at"`
	Origin
	// These are as its latest plugin.yaml has them. They are null in a listing, and in the reply to a change.
	BlueprintLabels map[string][]string `json:"blueprint_labels"`
	Labels          map[string][]string `json:"labels"`
	ResourceTags    value.Map           `json:"resource_tags"`

	// InstallationState is always empty, and FileServerPath "". Cloudify's command line reads the keys.
	InstallationState []struct{} `json:"installation_state"`
	FileServerPath    string     `json:"file_server_path"`
}

// PluginUpload is a zip archive of one wagon and its plugin.yaml files.
type PluginUpload struct {
	Content *io.SectionReader
	Title   string
	// Visibility is "private", "global", or by default "tenant".
	Visibility    string
	AllowConfined bool
}

// PluginChange leaves as it is whatever is zero in it.
type PluginChange struct {
	Visibility    string `json:"visibility,omitempty"`
	AllowConfined *Flag  `json:"allow_confined,omitempty"`
	// Creator names the user who is to own it.
	Creator string `json:"creator,omitempty"`
}

// UploadPlugin stores a plugin. It takes an administrator.
func (c *Client) UploadPlugin(ctx context.Context, upload PluginUpload) (*Plugin, error) {
	r := request{method: http.MethodPost, path: "/plugins", contentType: "application/zip", query: url.Values{
		"title": {upload.Title}, "visibility": {upload.Visibility},
		"allow_confined": {strconv.FormatBool(upload.AllowConfined)},
	}}
	if upload.Content != nil {
		r.body, r.length = io.NewSectionReader(upload.Content, 0, upload.Content.Size()), upload.Content.Size()
	}
	return receive[Plugin](ctx, c, r)
}

// Plugin returns one plugin.
func (c *Client) Plugin(ctx context.Context, id string) (*Plugin, error) {
	return get[Plugin](ctx, c, route("plugins", id), nil)
}

// Plugins lists plugins. Its _search looks in the names of their packages.
func (c *Client) Plugins(ctx context.Context, query url.Values) (*List[Plugin], error) {
	return get[List[Plugin]](ctx, c, "/plugins", query)
}

// OpenWagon returns a plugin's wagon as it was uploaded. The caller closes it.
func (c *Client) OpenWagon(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("plugins", id, "archive")})
}

// PluginYAML returns a plugin's plugin.yaml for a version of the language, such as "1_4", or with "" for the latest.
func (c *Client) PluginYAML(ctx context.Context, id, language string) ([]byte, error) {
	query := url.Values{"dsl_version": {language}}
	return c.send(ctx, request{method: http.MethodGet, path: route("plugins", id, "yaml"), query: query})
}

// ChangePlugin sets who sees a plugin, or whether confined tenants may run it on the manager.
func (c *Client) ChangePlugin(ctx context.Context, id string, change PluginChange) (*Plugin, error) {
	return submit[Plugin](ctx, c, http.MethodPatch, route("plugins", id), change)
}

// DeletePlugin removes a plugin that no blueprint or deployment uses.
func (c *Client) DeletePlugin(ctx context.Context, id string) error {
	return c.remove(ctx, route("plugins", id), false)
}

// NewPluginUpdate says which packages move, and how far. With nothing set, each goes to the
// newest version that the blueprint allows.
type NewPluginUpdate struct {
	// Only, unless empty, names those that move at all.
	Only []string `json:"plugin_names,omitempty"`
	// ToMinor names those that keep their major version. AllToMinor has all keep it but for ToLatest.
	ToMinor    []string `json:"to_minor,omitempty"`
	ToLatest   []string `json:"to_latest,omitempty"`
	AllToMinor Flag     `json:"all_to_minor,omitempty"`
	// Preview plans, and changes nothing.
	Preview Flag `json:"preview,omitempty"`
	// AllTenants and Mapping are refused unless they are zero.
	AllTenants Flag      `json:"all_tenants,omitempty"`
	Mapping    value.Map `json:"mapping,omitempty"`
	Patience
}

// PluginUpdate is a move of a blueprint and its deployments to newer versions of their plugins.
type PluginUpdate struct {
	// ID is "" for a preview. Execution is the same, and reads as one execution that ends when all the updates have.
	ID        string `json:"id"`
	Execution string `json:"execution_id"`
	Blueprint string `json:"blueprint_id"`
	// State is "preview", "updating", "successful" or "failed".
	State       string   `json:"state"`
	Error       string   `json:"error"`
	Deployments []string `json:"deployments_to_update"`
	Origin
	// TemporaryBlueprint is always null, and Forced false. Cloudify's command line reads the keys.
	TemporaryBlueprint *string `json:"temp_blueprint_id"`
	Forced             bool    `json:"forced"`

	// The fields below are set in the reply that starts it.
	Moves   []PluginMove `json:"moves,omitempty"`
	Updates []Update     `json:"updates,omitempty"`
}

// PluginMove is a change of version, for a deployment, or with none for the blueprint.
type PluginMove struct {
	Deployment string `json:"deployment_id,omitempty"`
	Package    string `json:"package_name"`
	// From is "" for a package that had not been uploaded.
	From string `json:"old_version"`
	To   string `json:"new_version"`
}

// StartPluginUpdate starts an update of each deployment of a blueprint that is to move, and returns at once.
func (c *Client) StartPluginUpdate(ctx context.Context, blueprint string, u NewPluginUpdate) (*PluginUpdate, error) {
	return submit[PluginUpdate](ctx, c, http.MethodPost, route("plugins-updates", blueprint, "update", "initiate"), u)
}

// PluginUpdate returns one move, unless its blueprint has had a later one.
func (c *Client) PluginUpdate(ctx context.Context, id string) (*PluginUpdate, error) {
	return get[PluginUpdate](ctx, c, route("plugins-updates", id), nil)
}
