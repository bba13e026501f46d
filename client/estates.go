package client

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
)

// CloudifyAdoption says what to take from a Cloudify manager's snapshot.
type CloudifyAdoption struct {
	// Tenant and Deployment narrow it. A Deployment with no Tenant is in the default one.
	Tenant     string `json:"tenant_name,omitempty"`
	Deployment string `json:"deployment_id,omitempty"`
	// HashSalt is hash_salt of that manager's rest-security.conf. Without it, users come with no password.
	HashSalt string `json:"hash_salt,omitempty"`
	// Preview changes nothing.
	Preview bool `json:"preview,omitempty"`
	// SkipRefused takes the rest where a refusal would stop all.
	SkipRefused bool `json:"skip_refused,omitempty"`
}

// CloudifyReport tells what an adoption has done, or unless it was Applied, what it would do.
type CloudifyReport struct {
	SourceVersion string            `json:"source_version"`
	Applied       bool              `json:"applied"`
	Findings      []CloudifyFinding `json:"findings"`
}

// CloudifyFinding is one thing that an adoption has to say of a record.
type CloudifyFinding struct {
	// Outcome is "taken", "refreshed", "kept", "left" or "refused", or beside that "noted", "drifted" or "blocked".
	Outcome string `json:"outcome"`
	Kind    string `json:"kind"`
	Tenant  string `json:"tenant_name,omitempty"`
	ID      string `json:"id"`
	Reason  string `json:"reason,omitempty"`
}

// Confirmation has the execution whose success ends a deployment's hold, or nil if that has ended.
type Confirmation struct {
	Execution *Execution `json:"execution"`
}

// AdoptCloudify brings a snapshot's records, with the deployments held. What is refused is in the report.
func (c *Client) AdoptCloudify(ctx context.Context, a CloudifyAdoption, snapshot io.Reader) (*CloudifyReport, error) {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	options, _ := json.Marshal(a) // it has only texts and flags
	_ = form.WriteField("options", string(options))
	_, _ = form.CreateFormFile("snapshot", "snapshot.zip")
	head := frame.Len()
	_ = form.Close() // no write to a buffer fails
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), snapshot, bytes.NewReader(frame.Bytes()[head:]))
	return receive[CloudifyReport](ctx, c, request{
		method: http.MethodPost, path: "/adoptions/cloudify", contentType: form.FormDataContentType(), body: body,
	})
}

// ConfirmDeployment tells that a held deployment's source will not act on it again.
func (c *Client) ConfirmDeployment(ctx context.Context, id string) (*Confirmation, error) {
	return receive[Confirmation](ctx, c, request{method: http.MethodPost, path: route("adoptions", id, "confirm")})
}

// DropDeployment forgets a held deployment that has not been confirmed, and touches nothing else.
func (c *Client) DropDeployment(ctx context.Context, id string) error {
	_, err := c.send(ctx, request{method: http.MethodDelete, path: route("adoptions", id)})
	return err
}
