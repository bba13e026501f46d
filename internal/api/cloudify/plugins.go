package cloudify

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/cfy-go/cfy-go/client"
	"github.com/cfy-go/cfy-go/dsl/value"
	"github.com/cfy-go/cfy-go/internal/archive"
	"github.com/cfy-go/cfy-go/internal/auth"
	"github.com/cfy-go/cfy-go/internal/fault"
	"github.com/cfy-go/cfy-go/internal/manager"
	"github.com/cfy-go/cfy-go/internal/store"
)

func addPlugins(r *router, m *manager.Manager) {
	const one = "/plugins/{id}"
	routes := pluginRoutes{m}
	r.routeRaw(auth.Administer, "POST /plugins", http.StatusCreated,
		"Upload a zip archive of a wagon and its plugin.yaml files", r.refusing(routes.upload))
	r.routeRaw(auth.View, "GET "+one+"/archive", http.StatusOK,
		"Download a plugin's wagon, or with full_archive all that was uploaded", r.refusing(routes.sendWagon))
	r.routeRaw(auth.View, "GET "+one+"/yaml", http.StatusOK,
		"Download a plugin's plugin.yaml for a dsl_version such as 1_4", r.refusing(routes.sendTypes))
	r.takes("POST /plugins", "plugin_archive_url", "title", "visibility", "allow_confined")
	r.takes("GET "+one+"/archive", "full_archive")
	r.takes("GET "+one+"/yaml", "dsl_version")
	route(r, auth.View, "GET "+one, http.StatusOK, routes.get)
	addListing(r, auth.View, "/plugins", routes.list)
	for _, pattern := range []string{"PATCH " + one, "PATCH " + one + "/set-visibility"} {
		route(r, auth.Administer, pattern, http.StatusOK, routes.change)
	}
	routeEmpty(r, auth.Administer, "DELETE "+one, routes.remove)
}

// pluginDeletion is what Cloudify's client sends.
type pluginDeletion struct {
	Force client.Flag `json:"force"`
}

type pluginRoutes struct{ *manager.Manager }

func (m pluginRoutes) upload(w http.ResponseWriter, r *http.Request) error {
	c := callerOf(r.Context())
	allow, err := strconv.ParseBool(cmp.Or(c.query.Get("allow_confined"), "false"))
	if err != nil {
		return fault.New(fault.Invalid, "allow_confined must be true or false")
	}
	spool, err := receive(m.Manager, w, r, func(to io.Writer) error {
		_, err := io.Copy(to, r.Body)
		return err
	})
	if err != nil {
		return err
	}
	defer spool.Close()
	p, err := m.Plugins.Upload(r.Context(), c.principal, manager.PluginUpload{
		Content: spool.Content(), URL: c.query.Get("plugin_archive_url"), Title: c.query.Get("title"),
		Visibility: store.Visibility(c.query.Get("visibility")), AllowConfined: allow,
	})
	if err == nil {
		c.note("%s %s, sha256 %s, allow_confined %t", p.Package, p.Version, p.SHA256, p.AllowConfined)
		writeJSON(w, http.StatusCreated, describePlugin(p))
	}
	return err
}

func (m pluginRoutes) sendWagon(w http.ResponseWriter, r *http.Request) error {
	c, id := callerOf(r.Context()), r.PathValue("id")
	if whole, _ := strconv.ParseBool(c.query.Get("full_archive")); whole {
		bundle, err := m.Plugins.Bundle(r.Context(), c.principal, id)
		if err == nil {
			defer bundle.Close()
			sendFile(w, id+".zip", "application/zip", bundle.Content())
		}
		return err
	}
	name, content, err := m.Plugins.Wagon(r.Context(), c.principal, id)
	if err == nil {
		sendFile(w, name, "application/octet-stream", content)
	}
	return err
}

func (m pluginRoutes) sendTypes(w http.ResponseWriter, r *http.Request) error {
	c := callerOf(r.Context())
	name, text, err := m.Plugins.TypeFile(r.Context(), c.principal, r.PathValue("id"), c.query.Get("dsl_version"))
	if err == nil {
		sendFile(w, name, "application/yaml", archive.Bytes([]byte(text)))
	}
	return err
}

// list searches the names of packages, as a plugin's id says nothing.
func (m pluginRoutes) list(ctx context.Context, c caller) (page client.List[client.Plugin], err error) {
	principals, err := c.principals(ctx)
	if err != nil {
		return page, err
	}
	all, err := m.Plugins.List(ctx, principals)
	if err != nil {
		return page, err
	}
	search := strings.ToLower(c.query.Get("_search"))
	c.query.Del("_search")
	all = slices.DeleteFunc(all, func(p manager.Plugin) bool {
		return !strings.Contains(strings.ToLower(p.Package), search)
	})
	return selectPage(describeAll(all, describePlugin), c.query)
}

func (m pluginRoutes) get(ctx context.Context, c caller, in *byID) (client.Plugin, error) {
	p, err := m.Plugins.Get(ctx, c.principal, in.ID)
	if err != nil {
		return client.Plugin{}, err
	}
	described := describePlugin(p)
	labels, err := m.Plugins.Labels(ctx, c.principal, in.ID)
	described.BlueprintLabels, described.Labels = labels.Blueprint, labels.Deployment
	described.ResourceTags = labels.ResourceTags
	return described, err
}

// pluginChange has the fields that Cloudify can change too, to tell where they come from here.
type pluginChange struct {
	client.PluginChange
	BlueprintLabels value.Map `json:"blueprint_labels" hidden:"true"`
	Labels          value.Map `json:"labels" hidden:"true"`
	ResourceTags    value.Map `json:"resource_tags" hidden:"true"`
}

func (m pluginRoutes) change(ctx context.Context, c caller, in *withBody[pluginChange]) (client.Plugin, error) {
	if in.Body.BlueprintLabels != nil || in.Body.Labels != nil || in.Body.ResourceTags != nil {
		return client.Plugin{}, fault.New(fault.Invalid,
			"a plugin's labels and resource_tags are those of its plugin.yaml: change that, and upload it again")
	} else if in.Body.PluginChange == (client.PluginChange{}) {
		return client.Plugin{}, fault.New(fault.Invalid, "give visibility, creator or allow_confined")
	}
	p, err := m.Plugins.Change(ctx, c.principal, in.ID, manager.PluginChange{
		Visibility: store.Visibility(in.Body.Visibility), AllowConfined: (*bool)(in.Body.AllowConfined),
		Owner: in.Body.Creator,
	})
	if err == nil {
		c.note("%s %s, visibility %s, allow_confined %t, owner %s",
			p.Package, p.Version, p.Visibility, p.AllowConfined, p.CreatedBy)
	}
	return describePlugin(p), err
}

func (m pluginRoutes) remove(ctx context.Context, c caller, in *withBody[*pluginDeletion]) error {
	err := m.Plugins.Delete(ctx, c.principal, in.ID)
	if fault.PluginUsed.Is(err) && in.Body != nil && bool(in.Body.Force) {
		return fault.New(fault.PluginUsed, "force does not delete a plugin that is in use. %v", err)
	}
	return err
}

func describePlugin(p manager.Plugin) client.Plugin {
	return client.Plugin{
		ID: p.ID, Title: p.Title, Package: p.Package, Version: p.Version, Source: p.Source,
		Platform: p.Platform, Pythons: append([]string{}, p.Pythons...), Distribution: p.BuiltOn.Distribution,
		DistributionVersion: p.BuiltOn.Version, DistributionRelease: p.BuiltOn.Release,
		ArchiveName: p.FileName(), SHA256: p.SHA256, Wheels: p.Wheels, TypeFiles: p.TypeFiles,
		Import: "plugin:" + p.Package + "?version=" + p.Version, AllowConfined: p.AllowConfined,
		UploadedAt: timeOf(p.CreatedAt), Origin: describeOrigin(p.Origin), InstallationState: []struct{}{},
	}
}
