package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/cfy-go/cfy-go/dsl/diag"
	"github.com/cfy-go/cfy-go/dsl/plan"
	"github.com/cfy-go/cfy-go/dsl/value"
)

// Blueprint is an upload that compiled.
type Blueprint struct {
	ID          string        `json:"id"`
	MainFile    string        `json:"main_file_name"`
	Description string        `json:"description"`
	Plan        BlueprintPlan `json:"plan"`
	// State is always "uploaded": an upload that fails is not stored.
	State string `json:"state"`
	// Error is always "", and UploadExecution names none. Cloudify's client reads them.
	Error           string `json:"error"`
	UploadExecution struct {
		ID string `json:"id"`
	} `json:"upload_execution"`
	Labels    []Label `json:"labels"`
	UpdatedAt Time    `json:"updated_at"`
	Origin
	// Warnings is set in the reply to an upload.
	Warnings diag.List `json:"warnings,omitempty"`
}

// BlueprintPlan is what is known of a blueprint before it has inputs.
type BlueprintPlan struct {
	Inputs map[string]plan.ParameterDocument `json:"inputs"`
	// Metadata is always null. Cloudify's command line reads the key.
	Metadata *value.Map `json:"metadata"`
}

// Upload is a blueprint's files, as Archive, as Content or at URL, and how to read them.
type Upload struct {
	// Archive is a zip, tar, tar.gz or tar.bz2 file.
	Archive []byte `json:"-"`
	// Content is the same for an archive that is not to be held in memory. It may be sent more than once.
	Content *io.SectionReader `json:"-"`
	// URL is fetched by the manager.
	URL string `json:"blueprint_archive_url,omitempty"`
	// MainFile, if it is empty, is blueprint.yaml, or else the one template that no other file uses.
	MainFile string `json:"application_file_name,omitempty"`
	// Environments are files of the archive that apply to each deployment.
	Environments []string `json:"environments,omitempty"`
	Labels       []Label  `json:"labels,omitempty"`
	// Visibility is "private", "global", or by default "tenant".
	Visibility string `json:"visibility,omitempty"`
	// For names the deployment that the upload is meant for. With it, a
	// blueprint of the same id is no conflict if it has the same files, and is
	// replaced if For is its only user and keeps the same plan.
	For string `json:"for_deployment,omitempty"`
}

// UploadBlueprint compiles and stores a blueprint.
func (c *Client) UploadBlueprint(ctx context.Context, id string, upload Upload) (*Blueprint, error) {
	upload.MainFile = url.PathEscape(upload.MainFile)
	if upload.Content == nil && upload.Archive != nil {
		upload.Content = io.NewSectionReader(bytes.NewReader(upload.Archive), 0, int64(len(upload.Archive)))
	}
	return submitForm[Blueprint](ctx, c, http.MethodPut, route("blueprints", id), upload, upload.Content)
}

// submitForm sends params, and an archive unless that is nil, which it does not hold in memory.
func submitForm[T, P any](
	ctx context.Context, c *Client, method, path string, params P, archive *io.SectionReader,
) (*T, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	err = form.WriteField("params", string(encoded))
	if archive == nil {
		archive = io.NewSectionReader(bytes.NewReader(nil), 0, 0)
	} else if err == nil {
		_, err = form.CreateFormFile("blueprint_archive", "blueprint_archive")
	}
	head := int64(frame.Len())
	if err = errors.Join(err, form.Close()); err != nil {
		return nil, err
	}
	return receive[T](ctx, c, request{
		method: method, path: path, contentType: form.FormDataContentType(), length: int64(frame.Len()) + archive.Size(),
		body: io.MultiReader(io.LimitReader(&frame, head), io.NewSectionReader(archive, 0, archive.Size()), &frame),
	})
}

// Blueprint returns one blueprint.
func (c *Client) Blueprint(ctx context.Context, id string) (*Blueprint, error) {
	return get[Blueprint](ctx, c, route("blueprints", id), nil)
}

// Blueprints lists blueprints.
func (c *Client) Blueprints(ctx context.Context, query url.Values) (*List[Blueprint], error) {
	return get[List[Blueprint]](ctx, c, "/blueprints", query)
}

// BlueprintArchive returns a blueprint's files as a zip archive with one top folder.
func (c *Client) BlueprintArchive(ctx context.Context, id string) ([]byte, error) {
	return c.send(ctx, request{method: http.MethodGet, path: route("blueprints", id, "archive")})
}

// OpenBlueprintArchive is BlueprintArchive for one that is not to be held in memory. The caller closes it.
func (c *Client) OpenBlueprintArchive(ctx context.Context, id string) (io.ReadCloser, error) {
	return c.open(ctx, request{method: http.MethodGet, path: route("blueprints", id, "archive")})
}

// SetBlueprintIcon gives a blueprint a PNG, JPEG, GIF or WebP picture, or none if that is empty.
func (c *Client) SetBlueprintIcon(ctx context.Context, id string, picture []byte) (*Blueprint, error) {
	return receive[Blueprint](ctx, c, request{
		method: http.MethodPatch, path: route("blueprints", id, "icon"), contentType: "application/octet-stream",
		body: bytes.NewReader(picture),
	})
}

// DeleteBlueprint removes a blueprint that has no deployments. With force it
// does so even if other blueprints import it.
func (c *Client) DeleteBlueprint(ctx context.Context, id string, force bool) error {
	return c.remove(ctx, route("blueprints", id), force)
}
